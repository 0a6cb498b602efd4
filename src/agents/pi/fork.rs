//! Which session a fork came from, and from which of its turns.

use std::ops::ControlFlow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::place::Place;
use super::record::Entry;
use crate::agents::surroundings::Surroundings;
use crate::event::ForkPoint;
use crate::json;

#[derive(Serialize, Deserialize)]
pub struct Fork {
    pub parent_id: Option<String>,
    /// The prompt of the latest turn that it copied, until that is told.
    last_turn: Option<Place>,
}

impl Fork {
    /// `parent` is the path in the header of the file at `path`.
    pub fn of(parent: &str, path: &Path, surroundings: &dyn Surroundings) -> Fork {
        Fork {
            parent_id: parent_id(parent, path, surroundings),
            last_turn: None,
        }
    }

    pub fn note_turn(&mut self, prompt: Place) {
        self.last_turn = Some(prompt);
    }

    /// A copy keeps its time, so it has the place that it had in the parent.
    pub fn take_point(&mut self) -> Option<ForkPoint> {
        let prompt = self.last_turn.take()?;
        Some(ForkPoint {
            turn_id: prompt.id_in(self.parent_id.as_ref()?).to_string(),
            started: prompt.latest(),
        })
    }
}

/// The id in the header of a fork's parent, which may have been moved together with the fork.
/// Without that file, the one in its name, which is another in the oldest versions.
fn parent_id(parent: &str, fork: &Path, surroundings: &dyn Surroundings) -> Option<String> {
    let name = parent.rsplit(['/', '\\']).next()?;
    let in_header = |path: &Path| {
        let mut id = None;
        let read = surroundings.for_each_line(path, &mut |line| {
            let header = json::parse::<Entry>(json::without_bom(line));
            let header = header.filter(|header| header.kind == "session");
            id = header.and_then(|header| header.id.owned());
            ControlFlow::Break(())
        });
        read.ok().and(id)
    };
    let in_name = || Some(name.strip_suffix(".jsonl")?.split_once('_')?.1.to_owned());
    in_header(&fork.with_file_name(name))
        .or_else(|| in_header(Path::new(parent)))
        .or_else(in_name)
}
