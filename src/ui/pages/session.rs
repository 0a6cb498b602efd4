//! `/sessions/ID`: one conversation, and the calls that it unfolds.

use std::ops::Range;
use std::slice::Chunks;

use anyhow::Result;
use askama::Template;

use crate::event::NoticeSource;
use crate::report::call::Call;
use crate::report::conversation::{Conversation, TurnRow};
use crate::report::steps::{Action, Step};
use crate::report::{Cost, CostKind};
use crate::ui::chart::{Chart, Column, Slice, SplitBar, Unit};
use crate::ui::filters::{Amount, Count};
use crate::ui::http_error::HttpError;
use crate::ui::markdown;
use crate::ui::page_context::PageContext;
use crate::ui::page_url::PageUrl;

/// With more turns than this, a column stands for several.
const MAX_COLUMNS: usize = 72;
/// How much of a diff and of a failure shows while its call is folded.
const DIFF_LINES: usize = 14;
const FAILURE_LINES: usize = 5;

#[derive(Template)]
#[template(path = "session.html")]
struct Session<'a> {
    page: &'a PageContext,
    conversation: &'a Conversation,
    context_chart: Chart,
    cost_chart: Chart,
    turns_in_a_column: usize,
    shown: Range<usize>,
    turns: Vec<(&'a TurnRow, Steps<'a>)>,
}

impl Session<'_> {
    /// It leads to the turn where the fork left its parent.
    fn parent_link(&self, parent: &str) -> PageUrl {
        let link = self.page.here.session(parent);
        match self.conversation.forked_after_turn {
            Some(number) => link.at_turn(number),
            None => link,
        }
    }
}

#[derive(Template)]
#[template(path = "steps.html")]
struct Steps<'a> {
    session_id: &'a str,
    steps: &'a [Step],
}

impl askama::filters::HtmlSafe for Steps<'_> {}

impl<'a> Steps<'a> {
    fn new(session_id: &'a str, steps: &'a [Step]) -> Self {
        Steps { session_id, steps }
    }

    /// It changes once the call has a result, so that a live page fetches it again.
    fn source(&self, seq: &u64, call: &Call) -> PageUrl {
        PageUrl::default()
            .under("/calls", self.session_id)
            .with("seq", seq)
            .with("ended", call.failed.is_some())
    }
}

#[derive(Template)]
#[template(path = "call.html")]
struct Unfolded {
    call: Call,
}

fn line_class(line: &str) -> &'static str {
    match line.as_bytes() {
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        [b'*' | b'@', ..] => "hunk",
        _ => "same",
    }
}

pub fn session(page: &PageContext) -> Result<String> {
    let conversation = &page
        .reports
        .conversation(&page.id)
        .map_err(HttpError::not_found_unless_failed)?;
    let pages = conversation.pages();
    let number: Option<usize> = page.here.get("turn").and_then(|number| number.parse().ok());
    // The last page may have only just begun, so it comes with the one before.
    let latest = pages.len().saturating_sub(2);
    let earlier = number
        .and_then(|number| pages.iter().position(|page| number <= page.end))
        .filter(|&page| page < latest);
    let shown = earlier.map_or(pages[latest].start..conversation.turns.len(), |page| {
        pages[page].clone()
    });
    let steps = page.reports.steps(conversation, shown.clone())?;
    let turns = conversation.turns[shown.clone()].iter().zip(&steps);
    let turns = turns
        .map(|(turn, steps)| (turn, Steps::new(&conversation.session.session_id, steps)))
        .collect();
    let turns_in_a_column = conversation.turns.len().div_ceil(MAX_COLUMNS);
    let columns = |measure| columns(page, conversation.turns.chunks(turns_in_a_column), measure);
    let context_chart = Chart::new("Context size by turn", Unit::Tokens, columns(context_of));
    let cost_chart = Chart::new("Cost by turn", Unit::Dollars, columns(cost_of));
    Ok(Session {
        page,
        conversation,
        context_chart,
        cost_chart,
        turns_in_a_column,
        shown,
        turns,
    }
    .render()?)
}

pub fn call(page: &PageContext) -> Result<String> {
    let seq = page
        .here
        .get("seq")
        .and_then(|seq| seq.parse().ok())
        .unwrap_or_default();
    let call = page
        .reports
        .call(&page.id, seq)?
        .ok_or_else(|| HttpError::not_found("that call is not stored"))?;
    Ok(Unfolded { call }.render()?)
}

/// A column's slices, and its mark.
type Measure = (Vec<Slice>, Option<String>);

fn columns(
    page: &PageContext,
    runs: Chunks<TurnRow>,
    measure: fn(&[TurnRow]) -> Measure,
) -> Vec<Column> {
    let columns = runs.map(|turns| {
        let number = turns[0].turn_number;
        let title = match turns {
            [turn] => format!("Turn {number}: {}", turn.name()),
            _ => format!("Turns {number}–{}", number + turns.len() - 1),
        };
        let (slices, mark) = measure(turns);
        Column {
            label: number.to_string(),
            title,
            link: page.here.at_turn(number),
            slices,
            mark,
        }
    });
    columns.collect()
}

fn context_of(turns: &[TurnRow]) -> Measure {
    let value = turns
        .iter()
        .map(|turn| turn.context_tokens)
        .max()
        .unwrap_or_default() as f64;
    let compactions: usize = turns.iter().map(|turn| turn.compactions).sum();
    (
        vec![Slice {
            class: "soft",
            name: "largest context".into(),
            value,
        }],
        (compactions > 0).then(|| compactions.counted("compaction")),
    )
}

fn cost_of(turns: &[TurnRow]) -> Measure {
    let cost: Cost = turns.iter().map(|turn| &turn.cost).sum();
    (
        Slice::all_of(&cost.breakdown.split),
        cost.breakdown
            .costly_rebuilds()
            .map(|cause| format!("Cache rebuilt: {}", cause.label())),
    )
}
