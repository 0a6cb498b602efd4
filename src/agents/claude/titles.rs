//! A session's title. One that the human gave beats those that the model gives.

use super::record::Line;
use super::state::{ClaudeParser, Title};
use crate::agents::emitter::Emitter;
use crate::event::{Id, Session, Time};
use crate::json::Str;

fn title_of<'a>(line: &Line<'a>) -> Str<'a> {
    line.custom_title.or(line.ai_title)
}

impl ClaudeParser {
    pub(super) fn title_line(&mut self, line: &Line, out: &mut Emitter) {
        let is_custom = line.kind == "custom-title";
        let text = title_of(line).text();
        let hash = Id::of(&text).short();
        if hash != self.title.hash && (is_custom || !self.title.is_custom) {
            self.title = Title {
                hash,
                changes: self.title.changes + 1,
                is_custom,
                is_waiting: out.keeps_text(),
                text: Some(text.into()),
            };
            self.emit_title(out);
        }
        self.title.is_custom |= is_custom;
    }

    pub(super) fn emit_title(&mut self, out: &mut Emitter) {
        if self.cwd.is_empty() || !self.title.is_waiting {
            return;
        }
        let context = self.own_context(out);
        if context.is_allowed() && !self.announced.contains(&self.session) {
            return;
        }
        self.title.is_waiting = false;
        let text = self
            .title
            .text
            .take()
            .or_else(|| self.recall(self.title.hash, title_of, out));
        let Some(title) = text.and_then(|text| out.brief(&text)) else {
            return;
        };
        let id = Id::of("claude title")
            .with(&self.session)
            .with_number(self.title.hash)
            .with_number(self.title.changes);
        let session = Session {
            cwd: Some(self.start.clone()),
            title: Some(title),
            ..Session::default()
        };
        out.session(&context, Time(self.time_ms), id, session);
    }
}
