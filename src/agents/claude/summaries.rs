//! `summary` records: titles that older versions give to the session that holds a certain line.

use super::files::NAME;
use super::leaves::{Leaf, Leaves, uuid_hash};
use super::record::Line;
use super::state::{AwaitedLeaf, ClaudeParser, Located};
use crate::agents::context::RawContext;
use crate::agents::emitter::Emitter;
use crate::event::{Id, Session};

/// How many of the summaries that open a file wait for their line to come in it.
const MAX_AWAITED: usize = 4;

impl ClaudeParser {
    pub(super) fn summary_line(&mut self, line: &Line, out: &mut Emitter) {
        let text = line.summary.text();
        // A request for a summary that failed leaves its error in the summary's place.
        if !out.keeps_text() || line.leaf_uuid.is_empty() || text.starts_with("API Error") {
            return;
        }
        let uuid = uuid_hash(line.leaf_uuid);
        let disk = out.surroundings();
        let leaves = out.memo::<Leaves>();
        let opens_file = self.cwd.is_empty();
        let mut leaf = None;
        if !opens_file {
            leaf = leaves.in_file(&self.file.path, uuid, disk);
        }
        if let Some(leaf) = leaf.or_else(|| leaves.beside(&self.file, uuid, disk)) {
            emit_summary(&leaf, &text, out);
        } else if opens_file {
            if self.awaited_leaves.len() == MAX_AWAITED {
                self.awaited_leaves.remove(0);
            }
            let summary = Id::of(&text).short();
            self.awaited_leaves.push(AwaitedLeaf { uuid, summary });
        }
    }

    /// Gives the session the summaries that have waited for this line.
    pub(super) fn note_leaf(&mut self, at: &Located, out: &mut Emitter) {
        let is_it = |awaited: &mut AwaitedLeaf| awaited.uuid == uuid_hash(at.line.uuid);
        let due: Vec<_> = self.awaited_leaves.extract_if(.., is_it).collect();
        for awaited in due {
            let Some(text) = self.recall(awaited.summary, |line| line.summary, out) else {
                continue;
            };
            let leaf = Leaf {
                time: at.time,
                session: self.session.clone(),
                start: self.start.clone(),
                cwd: self.cwd.clone(),
                branch: self.branch.clone(),
            };
            emit_summary(&leaf, &text, out);
        }
    }
}

fn emit_summary(leaf: &Leaf, text: &str, out: &mut Emitter) {
    let mut context_in = |cwd| {
        out.resolve_other(RawContext {
            start: &leaf.start,
            branch: Some(&leaf.branch),
            ..RawContext::new(NAME, &leaf.session, cwd)
        })
    };
    if !context_in(&leaf.cwd).is_allowed() {
        return;
    }
    // This may be the first event of the session, which must say where it began.
    let context = context_in(&leaf.start);
    let Some(title) = out.brief(text) else {
        return;
    };
    let id = Id::of("claude summary")
        .with(&leaf.session)
        .with_number(leaf.time.0 as u64)
        .with(text);
    let session = Session {
        cwd: Some(leaf.start.clone()),
        title: Some(title),
        is_title_summary: true,
        ..Session::default()
    };
    out.session(&context, leaf.time, id, session);
}
