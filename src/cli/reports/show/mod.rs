//! `argos show`.

mod markdown;
mod terminal;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::filters::Filters;
use super::output::{Format, for_people};
use crate::cli::App;
use crate::present::format::{compact, counted, dollars, duration, formatted};
use crate::report::call::Call;
use crate::report::conversation::{Conversation, Turn};
use crate::report::steps::{Step, Subagent};
use crate::report::{Part, Reports};

/// What stands for text that the store does not keep.
const NOT_KEPT: &str = "(text not kept)";

/// Print one session's conversation, turn by turn
#[derive(clap::Args)]
#[command(
    after_help = "Filters choose which session `last` is; --since and --until also choose turns.

Examples:
  argos show last
  argos show last --project .
  argos show 1a2b#3 --full               turn 3, with tool output and diffs
  argos show 1a2b --format markdown > session.md"
)]
pub struct Arguments {
    /// The start of a session's id, or `last`; add `#3` for its third turn
    #[arg(default_value = "last", value_name = "ID")]
    id: String,
    /// Only this turn, counted from 1
    #[arg(long, value_name = "N")]
    turn: Option<usize>,
    /// Unfold tool calls and sub-agents
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    output: Format,
    /// The form for people
    #[arg(long, default_value = "text", conflicts_with_all = ["json", "csv"])]
    format: Form,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Text,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Serialize)]
struct Whole<'a> {
    #[serde(flatten)]
    conversation: &'a Conversation,
    rows: Vec<WholeTurn<'a>>,
}

#[derive(Serialize)]
struct WholeTurn<'a> {
    #[serde(flatten)]
    turn: &'a Turn,
    steps: Vec<Step>,
}

pub fn run(
    app: &App,
    Arguments {
        id,
        turn,
        full,
        filters,
        output,
        format,
    }: Arguments,
) -> Result<()> {
    let (start, number) = match id.split_once('#') {
        Some((start, number)) => (
            start,
            Some(
                number
                    .parse()
                    .ok()
                    .context("a turn's number must follow `#`, as in 1a2b#3")?,
            ),
        ),
        None => (id.as_str(), turn),
    };
    let (reports, filter) = filters.open(app)?;
    let conversation = if start == "last" && (filter.is_set() || reports.ids.latest().is_none()) {
        let Some(latest) = reports.sessions(&filter)?.into_iter().next() else {
            filters.explain_empty(app, (&reports, &filter), "sessions", |filter| {
                Ok(!reports.sessions(filter)?.is_empty())
            })?;
            return output
                .print::<Turn>(&super::output::Rows::<Turn> { rows: &[] }, &[], |_| Ok(()));
        };
        reports.conversation(&latest.session_id)?
    } else {
        reports.conversation(start)?
    };
    let turns = &conversation.turns;
    let wanted = match number {
        Some(number) => {
            let count = counted(turns.len() as u64, "turn");
            ensure!(
                (1..=turns.len()).contains(&number),
                "that session has {count}, so none is number {number}"
            );
            number - 1..number
        }
        None => {
            let before = |time| turns.partition_point(|turn| turn.started < time);
            filter.since.map_or(0, before)..filter.until.map_or(turns.len(), before)
        }
    };
    if output.csv {
        return output.print(&conversation, &turns[wanted], |_| Ok(()));
    }
    let each_turn = |each: &mut dyn FnMut(usize, Vec<Step>) -> Result<()>| {
        // Neighbouring pages share blocks, so several are read at once.
        for pages in conversation.pages().chunks(8) {
            let range =
                pages[0].start.max(wanted.start)..pages[pages.len() - 1].end.min(wanted.end);
            if !range.is_empty() {
                range
                    .clone()
                    .zip(reports.steps(&conversation, range)?)
                    .try_for_each(|(turn, steps)| each(turn, steps))?;
            }
        }
        anyhow::Ok(())
    };
    if output.json {
        let mut rows = Vec::new();
        each_turn(&mut |turn, steps| {
            rows.push(WholeTurn {
                turn: &turns[turn],
                steps,
            });
            Ok(())
        })?;
        return output.print::<Turn>(
            &Whole {
                conversation: &conversation,
                rows,
            },
            &[],
            |_| Ok(()),
        );
    }
    for_people(|out| match format {
        Form::Text => {
            terminal::header(out, &reports, &conversation)?;
            each_turn(&mut |turn, steps| {
                Ok(terminal::turn(out, &reports, &turns[turn], &steps, full)?)
            })?;
            super::usage_table::unpriced(out, &conversation.unpriced, &app.home.config_file())?;
            Ok(terminal::footer(out, &conversation)?)
        }
        Form::Markdown => {
            markdown::header(out, &reports, &conversation)?;
            each_turn(&mut |turn, steps| {
                Ok(markdown::turn(out, &reports, &turns[turn], &steps, full)?)
            })
        }
    })
}

/// Where a session ran, and when and for how much.
fn facts(reports: &Reports, Conversation { session, .. }: &Conversation) -> [String; 2] {
    let place = session
        .project
        .iter()
        .chain(&session.branch)
        .chain(&session.models)
        .map(String::as_str);
    let mut figures = vec![
        formatted(session.started, &reports.now, "%Y-%m-%d %H:%M"),
        if session.running {
            "running".into()
        } else {
            duration(session.last_active.since(session.started))
        },
        counted(session.turns as u64, "turn"),
    ];
    figures.extend((session.subagents > 0).then(|| counted(session.subagents as u64, "sub-agent")));
    figures.push(format!(
        "{} at API prices",
        session.spend.totals.cost_text()
    ));
    [
        [session.agent.as_str()]
            .into_iter()
            .chain(place)
            .collect::<Vec<_>>()
            .join(" · "),
        figures.join(" · "),
    ]
}

fn turn_facts(reports: &Reports, turn: &Turn) -> String {
    let mut facts = vec![crate::present::format::moment(turn.started, &reports.now)];
    facts.extend(turn.duration_ms.map(duration));
    facts.extend(turn.trouble().map(str::to_owned));
    facts.extend(
        (turn.context_tokens > 0).then(|| format!("{} context", compact(turn.context_tokens))),
    );
    facts.push(turn.spend.totals.cost_text());
    facts.join(" · ")
}

fn turn_split(turn: &Turn) -> String {
    let describe = |(part, cost): (Part, f64)| {
        let cause = turn
            .spend
            .rebuilds
            .main_cause()
            .filter(|_| part == Part::CacheRebuilds);
        format!(
            "{} {}{}",
            part.label(),
            dollars(cost),
            cause
                .map(|cause| format!(" ({})", cause.label()))
                .unwrap_or_default()
        )
    };
    turn.spend
        .split
        .parts()
        .map(describe)
        .collect::<Vec<_>>()
        .join(", ")
}

/// How a call ended, in a few characters.
fn call_facts(call: &Call) -> String {
    let lines = call
        .lines_changed()
        .map(|(added, removed)| format!("+{added} -{removed}"));
    let slow = call
        .duration_ms
        .filter(|&milliseconds| milliseconds >= 1000)
        .map(duration);
    [lines, call.failure(), slow]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}

fn subagent_facts(subagent: &Subagent) -> String {
    format!("Sub-agent {}", subagent.summary())
}
