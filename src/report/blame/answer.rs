//! A file's lines, each with the turn that wrote it.

use anyhow::Result;
use serde::{Serialize, Serializer};

use super::authors::authors;
use super::target::Target;
use super::tiles::FileLines;
use crate::event::{AgentName, Time};
use crate::report::filter::Filter;
use crate::report::label::TurnLabel;
use crate::report::reports::Reports;

#[derive(Serialize)]
pub struct Blame {
    pub project: String,
    pub path: String,
    /// How many applied edits of the file are stored.
    pub edits: usize,
    pub rows: Vec<Line>,
}

pub struct Line {
    /// From 1.
    pub line: usize,
    /// As it is on disk, and so not masked.
    pub text: String,
    /// Absent if no agent wrote it, or if that is in doubt.
    pub origin: Option<Origin>,
}

/// The edit that wrote a line.
#[derive(Clone)]
pub struct Origin {
    pub time: Time,
    pub agent: AgentName,
    pub turn: TurnLabel,
}

impl Blame {
    /// Neighbouring lines of the same turn, or of none.
    pub fn runs(&self) -> impl Iterator<Item = &[Line]> {
        self.rows.chunk_by(|a, b| a.turn_key() == b.turn_key())
    }
}

impl Line {
    pub fn turn(&self) -> Option<&TurnLabel> {
        self.origin.as_ref().map(|origin| &origin.turn)
    }

    /// The same for all lines of one turn.
    pub fn turn_key(&self) -> Option<(&str, Option<usize>)> {
        self.turn()
            .map(|turn| (&*turn.session_id, turn.turn_number))
    }
}

/// Every row has every field, so that a line without an origin has nulls.
impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'a> {
            line: usize,
            session_id: Option<&'a str>,
            turn_number: Option<usize>,
            time: Option<Time>,
            agent: Option<AgentName>,
            title: Option<&'a str>,
            prompt: Option<&'a str>,
            text: &'a str,
        }
        let turn = self.turn();
        let row = Row {
            line: self.line,
            session_id: turn.map(|turn| &*turn.session_id),
            turn_number: turn.and_then(|turn| turn.turn_number),
            time: self.origin.as_ref().map(|origin| origin.time),
            agent: self.origin.as_ref().map(|origin| origin.agent),
            title: turn.and_then(|turn| turn.title.as_deref()),
            prompt: turn.and_then(|turn| turn.prompt.as_deref()),
            text: &self.text,
        };
        row.serialize(serializer)
    }
}

impl Reports {
    /// The filter's project says where to look for edits. The rest of it only hides origins, so
    /// that no line passes to a turn that did not write it.
    pub fn blame(&self, filter: &Filter, target: &Target) -> Result<Blame> {
        let file = FileLines::new(&target.lines);
        let edits = self.history(filter.project.as_deref(), target, &file)?;
        let changes = edits.iter().map(|edit| &edit.change);
        let labels = self.labels(
            changes
                .clone()
                .map(|change| (&*change.context, change.time)),
        )?;
        let selector = self.selector(filter)?;
        let mut origins = Vec::new();
        for (change, turn) in changes.zip(labels) {
            let is_shown = selector.admits(&change.context, change.time);
            origins.push(is_shown.then_some(Origin {
                time: change.time,
                agent: change.context.site.agent,
                turn,
            }));
        }
        let mut rows: Vec<_> = (1..)
            .zip(&target.lines)
            .map(|(line, text)| Line {
                line,
                text: text.clone(),
                origin: None,
            })
            .collect();
        for (&index, author) in file.indexes.iter().zip(authors(&file, &edits)) {
            rows[index].origin = author.and_then(|edit| origins[edit].clone());
        }
        fill_blank_lines(&mut rows, &file);
        rows.retain(|row| target.wanted.contains(&row.line));
        Ok(Blame {
            project: target.project.clone(),
            path: target.path.clone(),
            edits: edits.len(),
            rows,
        })
    }
}

/// Blank lines between two lines of one turn are that turn's.
fn fill_blank_lines(rows: &mut [Line], file: &FileLines) {
    for &[above, below] in file.indexes.array_windows() {
        if rows[above].turn_key() == rows[below].turn_key() {
            for blank in above + 1..below {
                rows[blank].origin = rows[above].origin.clone();
            }
        }
    }
}
