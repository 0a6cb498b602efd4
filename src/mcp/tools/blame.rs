//! The `blame` tool.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::Tool;
use crate::mcp::history::History;
use crate::mcp::page::Page;
use crate::mcp::quote::{brief, name};
use crate::report::Query;
use crate::report::blame::{Line, Target};

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A path, perhaps with lines: src/cart.rs, src/cart.rs:40 or src/cart.rs:40-60.
    file: String,
    /// Where to go on, as the previous answer gave it.
    #[serde(default)]
    offset: usize,
}

impl Tool for Arguments {
    const NAME: &str = "blame";
    const DESCRIPTION: &str = "Tell which past turn and prompt of a coding agent wrote the lines \
of a file. Use it to learn why a line is there.";

    fn answer(self, history: &mut History) -> Result<Page> {
        // Even an error would tell of another project's file, so this comes before it is opened.
        if let Some(own) = &history.own_project {
            let before_lines = self.file.rsplit_once(':').map(|(path, _)| path);
            let mut readings = before_lines.into_iter().chain([self.file.as_str()]);
            ensure!(
                readings.all(|path| own.holds_file(&history.folder.join(path))),
                "that file is not in a checkout of {}, and this server answers about no other",
                history.subject()
            );
        }
        let target = Target::parse(&self.file, &history.folder)?;
        let filter = history.filter(Query::default())?;
        let blame = history.reports.blame(&filter, &target)?;
        let heading = format!(
            "The lines of {} that agents wrote. `show` takes the turns' ids.",
            name(&target.path)
        );
        let rows = blame.runs().filter_map(|lines| row(history, lines));
        Ok(Page::of(heading, rows, self.offset, usize::MAX))
    }
}

/// It has the lines' numbers only. Their text comes from the disk, where nothing is masked.
fn row(history: &History, lines: &[Line]) -> Option<String> {
    let first = lines.first()?;
    let origin = first.origin.as_ref()?;
    let numbers = match lines {
        [_, .., last] => format!("{}-{}", first.line, last.line),
        _ => first.line.to_string(),
    };
    Some(format!(
        "{numbers}: {} {} {} {}",
        history.reference(&origin.turn),
        history.time_text(origin.time),
        origin.agent,
        brief(&origin.turn.text_with_title())
    ))
}
