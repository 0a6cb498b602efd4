//! The `search` tool.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::Tool;
use crate::mcp::history::History;
use crate::mcp::page::Page;
use crate::mcp::quote::{brief, clipped, name, quoted};
use crate::present::format::one_line;
use crate::report::Query;
use crate::report::search::{Hit, Search};

const ROWS: usize = 10;
/// Each page finds those before it again.
const MAX_OFFSET: usize = 1000;
const EXCERPT_BYTES: usize = 600;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A few words, in any order. A phrase in double quotes must match exactly.
    query: String,
    #[serde(flatten)]
    filters: Query,
    /// Where to go on, as the previous answer gave it.
    #[serde(default)]
    offset: usize,
}

impl Tool for Arguments {
    const NAME: &str = "search";
    const DESCRIPTION: &str = "Find past turns of coding agents by words in their prompts, replies, \
commands and tool output, best first. Use it to learn how something was fixed or decided before.";

    fn answer(self, history: &mut History) -> Result<Page> {
        ensure!(
            self.offset <= MAX_OFFSET,
            "`offset` is at most {MAX_OFFSET}. Add words or filters instead"
        );
        let filter = history.filter(self.filters)?;
        let search = Search::words(&self.query);
        let hits = history
            .reports
            .search(&filter, &search, self.offset + ROWS)?;
        let heading = format!(
            "Matching turns in {}, best first. `show` takes their ids.",
            history.subject()
        );
        let rows = hits.rows.iter().map(|hit| row(history, hit));
        let mut page = Page::of(heading, rows, self.offset, ROWS);
        page.has_more |= hits.has_more;
        Ok(page)
    }
}

fn row(history: &History, hit: &Hit) -> String {
    let excerpt = &hit.excerpt;
    let text = format!("{}{}{}", excerpt.before, excerpt.matched, excerpt.after);
    let mut row = format!(
        "{} {} {}{} {}\n  {}: {}",
        history.reference(&hit.turn),
        history.time_text(hit.time),
        hit.agent,
        history.project_text(hit.project.as_deref()),
        brief(&hit.turn.text_with_title()),
        name_of_place(hit),
        quoted(&clipped(&one_line(&text), EXCERPT_BYTES))
    );
    if !hit.missing_words.is_empty() {
        row += &format!("\n  lacks {}", brief(&hit.missing_words.join(" ")));
    }
    row
}

/// `prompt`, or `Bash output`.
fn name_of_place(hit: &Hit) -> String {
    let part: &str = hit.part.into();
    match &hit.tool {
        Some(tool) => format!("{} {part}", name(tool)),
        None => part.into(),
    }
}
