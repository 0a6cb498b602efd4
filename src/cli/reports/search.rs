//! `argos search`.

use std::io::{self, Write};

use anstyle::Style;
use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use super::filters::Filters;
use super::output::{Format, Out};
use super::style::{self, ACCENT, DIM, WARNING, cut_end, cut_start, line, paragraph};
use super::usage_output::turn_name;
use crate::cli::app::App;
use crate::cli::text::note;
use crate::cli::values;
use crate::config::Content;
use crate::present::format::moment;
use crate::report::search::{Excerpt, Hit, Matching, Search, Span, TextPart};
use crate::report::{Filter, Reports};

/// Find past work by a few words
#[derive(clap::Args)]
#[command(
    after_help = "It finds the turns that hold all the words, in any order, in any case, with other endings and inside \
identifiers. The best come first. A phrase in quotes is exact.

Examples:
  argos search webhook retry invoices
  argos search \"connection refused\" postgres
  argos search 장바구니 --in prompt --since 30d
  argos search --phrase -- --force-with-lease"
)]
pub struct Arguments {
    #[arg(required = true, value_name = "WORD")]
    words: Vec<String>,
    /// Take the words as one exact phrase, and list every match, the latest first
    #[arg(long)]
    phrase: bool,
    /// Where to look; input and output are those of tools, and notices are command output, summaries and the like [default: everywhere]
    #[arg(long = "in", value_name = "PLACE", value_delimiter = ',', value_parser = values::one_of::<TextPart>())]
    parts: Vec<TextPart>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    /// Print at most this many rows; 0 for all
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
}

impl Arguments {
    fn search(&self) -> Search {
        let mut search = if self.phrase {
            Search {
                matching: Matching::Phrase,
                ..Search::words(&self.words.join(" "))
            }
        } else {
            let words: Vec<_> = self.words.iter().map(|word| quoted_again(word)).collect();
            Search::words(&words.join(" "))
        };
        search.parts.clone_from(&self.parts);
        search
    }
}

/// An argument with a space in it stood in quotes, which the shell has taken off.
fn quoted_again(argument: &str) -> String {
    if argument.trim().contains(char::is_whitespace) && !argument.contains('"') {
        format!("\"{argument}\"")
    } else {
        argument.into()
    }
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let search = arguments.search();
    // A mistake should not wait for a backlog to be read.
    search.check()?;
    let Arguments {
        filters,
        format,
        limit,
        ..
    } = arguments;
    let (reports, filter) = filters.open(app)?;
    let limit = if limit == 0 { usize::MAX } else { limit };
    let hits = reports.search(&filter, &search, limit)?;
    if hits.rows.is_empty() && app.config()?.store.content == Content::None {
        note(format_args!(
            "No text is kept to search, as {} says content = \"none\".",
            app.home.config_file().display()
        ));
    } else if hits.rows.is_empty() {
        let has_rows = |filter: &Filter| Ok(reports.search(filter, &search, 0)?.has_more);
        let things = if search.text.contains('"') {
            format!("matches for {}", line(&search.text))
        } else {
            format!("matches for {:?}", search.text)
        };
        filters.explain_empty(app, &reports, &filter, &things, has_rows)?;
    }
    format.print(&hits, &hits.rows, |out| {
        let whole = hits
            .rows
            .partition_point(|hit| hit.missing_words.is_empty());
        for (index, hit) in hits.rows.iter().enumerate() {
            if index == whole {
                let start = if whole == 0 { "No" } else { "\nNo other" };
                let heading = format!("{start} turn holds all the words. These hold most of them:");
                paragraph(out, &heading, "", WARNING)?;
            }
            write_heading(out, hit, &reports)?;
            write_excerpt(out, &hit.excerpt)?;
        }
        let more = match search.matching {
            _ if !hits.has_more => "",
            Matching::Words => "There are more turns; `--limit 0` prints all. ",
            Matching::Phrase => "There are older matches; `--limit 0` prints all. ",
        };
        paragraph(
            out,
            &format!("\n{more}`argos show ID#TURN` prints a turn."),
            "",
            DIM,
        )
    })
}

fn write_heading(out: &mut Out, hit: &Hit, reports: &Reports) -> io::Result<()> {
    let turn = line(&turn_name(&hit.turn, reports));
    let mut facts = vec![moment(hit.time, &reports.now)];
    facts.extend(hit.project.clone());
    facts.push(hit.place());
    if !hit.missing_words.is_empty() {
        facts.push(format!("without {}", hit.missing_words.join(", ")));
    }
    let facts = line(&facts.join(" · "));
    let facts = cut_end(&facts, style::width().saturating_sub(turn.width() + 2));
    writeln!(out, "{ACCENT}{turn}{ACCENT:#}  {DIM}{facts}{DIM:#}")
}

/// One line, with the match about a third of the way in, or sooner if others are to fit.
fn write_excerpt(out: &mut Out, excerpt: &Excerpt) -> io::Result<()> {
    // A mark at each end keeps the space there from being trimmed.
    let before = line(&format!("{}|", excerpt.before));
    let before = &before[..before.len() - 1];
    let after = line(&format!("|{}", excerpt.after));
    let after = &after[1..];
    let matched = line(&format!("|{}|", excerpt.matched));
    let matched = cut_end(&matched[1..matched.len() - 1], style::width() - 4);
    let room = style::width() - 2 - matched.width();
    let lead = if excerpt.others.is_empty() {
        room / 3
    } else {
        room / 6
    };
    let before = cut_start(before, lead.max(room.saturating_sub(after.width())).max(1));
    let after = cut_end(after, room - before.width());

    let mut spans = excerpt.spans(&before);
    spans.push(Span {
        text: &matched,
        is_match: true,
    });
    spans.extend(excerpt.spans(&after));
    write!(out, "  ")?;
    for Span { text, is_match } in spans {
        let style = if is_match {
            WARNING.bold()
        } else {
            Style::new()
        };
        write!(out, "{style}{text}{style:#}")?;
    }
    writeln!(out)
}
