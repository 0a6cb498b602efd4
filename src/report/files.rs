//! Edited files, by their path within the repository, so that worktrees fold together.

use std::cmp::Reverse;

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;

use super::spot::Spot;
use super::usage::Subject;
use super::{Filter, Reports};
use crate::event::{AgentName, Body, Context, Id, Kind, Operation, Time};

#[derive(Default, Serialize)]
pub struct File {
    pub project: Option<String>,
    pub path: String,
    pub edits: u64,
    pub lines_added: u64,
    pub lines_removed: u64,
    pub sessions: usize,
    pub last_edited: Time,
}

#[derive(Serialize)]
pub struct Edit {
    pub time: Time,
    pub project: Option<String>,
    pub path: String,
    pub op: Operation,
    pub from: Option<String>,
    pub lines_added: u64,
    pub lines_removed: u64,
    pub agent: AgentName,
    #[serde(flatten)]
    pub turn: Subject,
}

/// The latest edits, and how many there are in all.
#[derive(Serialize)]
pub struct Edits {
    pub rows: Vec<Edit>,
    pub edits: usize,
}

/// Which files to look at.
pub enum Wanted<'a> {
    /// The file or folder that has this path within its repository.
    Under(&'a str),
    /// Any path that has these whole names in it: a file's name, or a folder.
    Around(&'a str),
}

impl Wanted<'_> {
    fn names(&self, absolute: &str, context: &Context) -> bool {
        let path = within_checkout(absolute, context);
        match *self {
            Wanted::Under(wanted) => {
                wanted.is_empty()
                    || path
                        .strip_prefix(wanted)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with(SEPARATORS))
            }
            Wanted::Around(wanted) => {
                let wanted = wanted.trim_start_matches("./").trim_end_matches(SEPARATORS);
                let is_whole_in = |path: &str| {
                    path.match_indices(wanted).any(|(at, _)| {
                        let (before, after) = (&path[..at], &path[at + wanted.len()..]);
                        (before.is_empty() || before.ends_with(SEPARATORS))
                            && (after.is_empty() || after.starts_with(SEPARATORS))
                    })
                };
                wanted.is_empty()
                    || is_whole_in(path)
                    || wanted.contains(SEPARATORS) && is_whole_in(absolute)
            }
        }
    }
}

const SEPARATORS: [char; 2] = ['/', '\\'];

/// A path as seen from the top of the checkout; one outside it stays absolute.
pub(super) fn within_checkout<'a>(path: &'a str, context: &Context) -> &'a str {
    context
        .checkout
        .as_ref()
        .and_then(|top| path.strip_prefix(top)?.strip_prefix(SEPARATORS))
        .unwrap_or(path)
}

impl Reports {
    /// The most edited first.
    pub fn files(&self, filter: &Filter) -> Result<Vec<File>> {
        let (mut files, mut editors) =
            (HashMap::<Id, File>::default(), foldhash::HashSet::default());
        self.each(
            filter,
            Kind::FileChange,
            |Spot { context, time, .. }, body| {
                let Body::FileChange(change) = body else {
                    return;
                };
                let path = within_checkout(&change.path, &context);
                let key = Id::of(context.site.project.as_deref().unwrap_or_default()).with(path);
                let file = files.entry(key).or_insert_with(|| File {
                    project: context.site.project.clone(),
                    path: path.into(),
                    ..File::default()
                });
                file.edits += 1;
                file.lines_added += change.lines_added;
                file.lines_removed += change.lines_removed;
                file.sessions += usize::from(editors.insert(key.with(context.root()).short()));
                file.last_edited = file.last_edited.max(time);
            },
        )?;
        let mut files: Vec<_> = files.into_values().collect();
        files.sort_by(|a, b| {
            (b.edits, b.last_edited, &a.path).cmp(&(a.edits, a.last_edited, &b.path))
        });
        Ok(files)
    }

    /// The latest edits of some files, each with the turn that made it.
    pub fn edits(&self, filter: &Filter, wanted: &Wanted, limit: usize) -> Result<Edits> {
        let mut found = Vec::new();
        self.each(filter, Kind::FileChange, |spot, body| {
            if let Body::FileChange(change) = body
                && std::iter::once(&change.path)
                    .chain(&change.from)
                    .any(|path| wanted.names(path, &spot.context))
            {
                found.push((spot, change));
            }
        })?;
        let edits = found.len();
        found.sort_by_key(|(spot, _)| Reverse(spot.time));
        found.truncate(limit);
        let turns = self.subjects(found.iter().map(|(spot, _)| spot))?;
        let rows =
            found
                .into_iter()
                .zip(turns)
                .map(|((Spot { context, time, .. }, change), turn)| Edit {
                    time,
                    project: context.site.project.clone(),
                    path: within_checkout(&change.path, &context).into(),
                    op: change.op,
                    from: change
                        .from
                        .map(|from| within_checkout(&from, &context).into()),
                    lines_added: change.lines_added,
                    lines_removed: change.lines_removed,
                    agent: context.site.agent,
                    turn,
                });
        Ok(Edits {
            rows: rows.collect(),
            edits,
        })
    }
}
