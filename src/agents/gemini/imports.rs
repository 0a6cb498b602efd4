//! A session that `--session-file` began with a copy of another.

use std::ops::ControlFlow;

use super::record::{Line, text_of};
use super::state::{GeminiParser, Message};
use crate::agents::emitter::Emitter;
use crate::event::{ForkPoint, Id, Session};
use crate::json::{self, Raw};

impl GeminiParser {
    /// The message that opens an import names the file that was copied.
    pub(super) fn enter_import(&mut self, message: &Message, out: &Emitter) {
        self.in_import = true;
        let text = text_of(&message.line.content);
        let name = text.rsplit(['/', '\\', ' ']).next().unwrap_or_default();
        let path = self.file.path.with_file_name(name);
        let mut original = None;
        let read = out.surroundings().for_each_line(&path, &mut |header| {
            let header: Line = Raw(json::without_bom(header)).parse();
            original = header.session_id.owned();
            ControlFlow::Break(())
        });
        self.original = read.ok().and(original);
    }

    /// The last copied turn stays open, since it is for the original to end.
    pub(super) fn leave_import(&mut self, out: &mut Emitter) {
        if !self.in_import {
            return;
        }
        self.in_import = false;
        self.context = None;
        let last_copied = self.turn.take();
        let Some(original) = self.original.take() else {
            return;
        };
        let session = Session {
            forked_from: Some(original),
            fork_point: last_copied.map(|turn| ForkPoint {
                turn_id: turn.id,
                started: turn.started,
            }),
            ..Session::default()
        };
        self.describe(Id::of("gemini fork").with(&self.session), session, out);
    }
}
