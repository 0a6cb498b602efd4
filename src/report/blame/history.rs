//! Reads a file's edits. Only the text of the segments that hold them is unpacked.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::edit::{Change, Edit, settle_overwrites};
use super::names::{Candidates, Names};
use super::proof::Proof;
use super::target::Target;
use super::tiles::FileLines;
use crate::agents;
use crate::event::{Body, Context, Id, Kind};
use crate::report::filter::Filter;
use crate::report::reports::Reports;
use crate::store::{Segment, Selection, Text};

struct Call {
    seq: u64,
    tool: String,
    input: Value,
}

/// Calls by their session and id, in `seq` order. Some gateways use an id again.
type Calls = HashMap<Id, Vec<Call>>;

fn call_key(context: &Context, call_id: &str) -> Id {
    Id::of(&context.session_id).with(call_id)
}

impl Reports {
    /// The target's edits under all its names, the oldest first. A `project` is the only one that
    /// is looked at.
    pub(super) fn history(
        &self,
        project: Option<&str>,
        target: &Target,
        file: &FileLines,
    ) -> Result<Vec<Edit>> {
        let candidates = self.candidates(project, target)?;
        let calls = self.calls_of(candidates.changes())?;
        let mut edits = edits_of(candidates.certain, &calls);
        let proof = Proof::new(file, &edits);
        for changes in candidates.namesakes {
            let namesake = edits_of(changes, &calls);
            if proof.is_copy_elsewhere(&namesake) {
                edits.extend(namesake);
            }
        }
        for changes in candidates.gone {
            let gone = edits_of(changes, &calls);
            if proof.is_former_name(&gone) {
                edits.extend(gone);
            }
        }
        edits.sort_by_key(|edit| (edit.change.time, edit.change.seq));
        settle_overwrites(&mut edits);
        Ok(edits)
    }

    fn candidates(&self, project: Option<&str>, target: &Target) -> Result<Candidates> {
        let filter = Filter {
            project: project.map(str::to_owned),
            ..Filter::default()
        };
        let mut names = Names::new(target, project.unwrap_or(&target.project));
        self.each_event(&filter, &[Kind::FileChange], |event| {
            if let Body::FileChange(file) = event.body {
                names.add(Change {
                    seq: event.seq,
                    time: event.time,
                    context: event.context,
                    file,
                });
            }
        })?;
        Ok(names.into_candidates())
    }

    fn calls_of<'a>(&self, changes: impl Iterator<Item = &'a Change>) -> Result<Calls> {
        let mut wanted = HashSet::default();
        let mut sessions = std::collections::HashSet::new();
        for change in changes {
            wanted.insert(call_key(&change.context, &change.file.call_id));
            sessions.insert(change.context.session_id.clone());
        }
        let selection = Selection {
            sessions: Some(sessions),
            text: Text::With,
            ..Selection::of(&[Kind::ToolCall])
        };
        let mut calls = Calls::default();
        self.store.decode(
            &selection,
            |segment| calls_in(&segment, &wanted),
            |found| {
                for (key, call) in found {
                    calls.entry(key).or_default().push(call);
                }
            },
        )?;
        Ok(calls)
    }
}

fn calls_in(segment: &Segment, wanted: &HashSet<Id>) -> Result<Vec<(Id, Call)>> {
    let mut calls = Vec::new();
    let mut text = Vec::new();
    for entry in segment.entries()? {
        let Body::ToolCall(call) = entry.event.body else {
            continue;
        };
        let key = call_key(&entry.event.context, &call.call_id);
        if !wanted.contains(&key) {
            continue;
        }
        if calls.is_empty() {
            text = segment.text()?;
        }
        let call = Call {
            seq: entry.event.seq,
            tool: call.name,
            input: segment.value(entry.text, &text).unwrap_or_default(),
        };
        calls.push((key, call));
    }
    Ok(calls)
}

/// In order of time. A change whose call or text is not stored has no lines.
fn edits_of(mut changes: Vec<Change>, calls: &Calls) -> Vec<Edit> {
    changes.sort_by_key(|change| (change.time, change.seq));
    let diff_of = |change: &Change| {
        let calls = calls.get(&call_key(&change.context, &change.file.call_id))?;
        let call = calls.iter().rfind(|call| call.seq < change.seq)?;
        let agent = agents::named(change.context.site.agent)?;
        agent.diff_of_file(&call.tool, &call.input, &change.file.path)
    };
    let edit_of = |change| {
        let diff = diff_of(&change).unwrap_or_default();
        Edit::new(change, &diff)
    };
    changes.into_iter().map(edit_of).collect()
}
