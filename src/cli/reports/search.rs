//! `argos search`.

use std::io::{self, Write};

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
use crate::report::Filter;
use crate::report::search::{Excerpt, TextPart};

/// Find text in prompts, replies and tool calls
#[derive(clap::Args)]
#[command(
    after_help = "The words are one phrase. It matches in any case, and inside words and identifiers.

Examples:
  argos search connection refused
  argos search 장바구니 --in prompt --since 30d
  argos search -- --force-with-lease"
)]
pub struct Arguments {
    #[arg(required = true)]
    text: Vec<String>,
    /// Where to look; input and output are those of tools, and notices are command output, summaries and the like [default: everywhere]
    #[arg(long = "in", value_name = "PLACE", value_delimiter = ',', value_parser = values::one_of::<TextPart>())]
    parts: Vec<TextPart>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    /// Print at most this many of the latest matches; 0 for all
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub fn run(
    app: &App,
    Arguments {
        text,
        parts,
        filters,
        format,
        limit,
    }: Arguments,
) -> Result<()> {
    let (reports, filter) = filters.open(app)?;
    let phrase = text.join(" ");
    let limit = if limit == 0 { usize::MAX } else { limit };
    let hits = reports.search(&filter, &phrase, &parts, limit)?;
    if hits.rows.is_empty() && app.config()?.store.content == Content::None {
        note(format_args!(
            "No text is kept to search, as {} says content = \"none\".",
            app.home.config_file().display()
        ));
    } else if hits.rows.is_empty() {
        let has_rows = |filter: &Filter| Ok(reports.search(filter, &phrase, &parts, 0)?.has_more);
        filters.explain_empty(
            app,
            &reports,
            &filter,
            &format!("matches for {phrase:?}"),
            has_rows,
        )?;
    }
    format.print(&hits, &hits.rows, |out| {
        for hit in &hits.rows {
            let turn = line(&turn_name(&hit.turn, &reports));
            let facts = [
                Some(moment(hit.time, &reports.now)),
                hit.project.clone(),
                Some(hit.place()),
            ];
            let facts = line(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
            let facts = cut_end(&facts, style::width().saturating_sub(turn.width() + 2));
            writeln!(out, "{ACCENT}{turn}{ACCENT:#}  {DIM}{facts}{DIM:#}")?;
            write_excerpt(out, &hit.excerpt)?;
        }
        let more = if hits.has_more {
            "There are older matches; `--limit 0` prints all. "
        } else {
            ""
        };
        paragraph(
            out,
            &format!("\n{more}`argos show ID#TURN` prints a turn."),
            "",
            DIM,
        )
    })
}

/// One line, with the match about a third of the way in.
fn write_excerpt(
    out: &mut Out,
    Excerpt {
        before,
        matched,
        after,
    }: &Excerpt,
) -> io::Result<()> {
    // A mark at each end keeps the space there from being trimmed.
    let [before, matched, after] = [
        format!("{before}|"),
        format!("|{matched}|"),
        format!("|{after}"),
    ]
    .map(|text| line(&text));
    let before = &before[..before.len() - 1];
    let after = &after[1..];
    let matched = cut_end(&matched[1..matched.len() - 1], style::width() - 4);
    let room = style::width() - 2 - matched.width();
    let before = cut_start(
        before,
        (room / 3).max(room.saturating_sub(after.width())).max(1),
    );
    let mark = WARNING.bold();
    writeln!(
        out,
        "  {before}{mark}{matched}{mark:#}{}",
        cut_end(after, room - before.width())
    )
}
