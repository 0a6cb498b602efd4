//! Tells the records apart, and which session and folder they belong to.

use super::files::{self, NAME};
use super::folder;
use super::prompts::is_summary;
use super::record::{Line, Set};
use super::state::{GeminiParser, Message, subagent_session_id};
use crate::agents::context::{RawContext, ResolvedContext};
use crate::agents::emitter::Emitter;
use crate::agents::parser::Parser;
use crate::agents::places::file_name;
use crate::agents::problems::Problem;
use crate::event::{Id, Session, Time};
use crate::json::{self, Entries, Integrity, Raw, Read, Reader, Str};

/// A replay is written in one go, so a pause of more milliseconds than this comes after it.
const REPLAY_PAUSE: u64 = 2000;

impl Parser for GeminiParser {
    fn record(&mut self, bytes: &[u8], out: &mut Emitter) {
        let integrity = if files::is_document(&self.file.path) {
            self.document(json::without_bom(bytes), out)
        } else {
            json::for_each_record(bytes, |line, bytes| self.line(line, bytes, out))
        };
        if integrity == Integrity::Damaged {
            out.problem(Problem::Damaged);
        }
    }

    fn restart(&mut self) {
        *self = GeminiParser {
            file: std::mem::take(&mut self.file),
            ..GeminiParser::default()
        };
    }

    fn save(&self) -> String {
        serde_json::to_string(self).expect("the state is plain data")
    }

    fn follows_another_file(&self) -> bool {
        self.in_import
    }
}

impl GeminiParser {
    /// Of a damaged one, the messages before the damage are kept.
    fn document(&mut self, bytes: &[u8], out: &mut Emitter) -> Integrity {
        let mut document = Line::default();
        let mut reader = Reader::new(bytes);
        let is_whole = document.read(&mut reader).is_ok() && reader.peek().is_err();
        if is_whole || !document.session_id.is_empty() {
            self.line(&document, bytes, out);
        }
        if is_whole {
            Integrity::Whole
        } else {
            Integrity::Damaged
        }
    }

    fn line(&mut self, line: &Line, bytes: &[u8], out: &mut Emitter) {
        if !line.kind.is_empty() {
            self.begin(bytes, out);
            self.message(line, out);
        } else if let Some(set) = &line.set {
            self.set(set, bytes, out);
        } else if !line.patch.is_null() {
            self.in_replay = false;
        } else if line.rewind_to.is_some() {
            self.rewind(out);
        } else if !line.session_id.is_empty() {
            self.header(line, bytes, out);
        } else {
            let keys: Entries<Raw> = Raw(bytes).parse();
            let first = keys.0.first().map(|(key, _)| *key);
            out.unknown_record(&[first.unwrap_or_default()], "", bytes);
        }
    }

    fn header(&mut self, header: &Line, bytes: &[u8], out: &mut Emitter) {
        // A resume may repeat it, with a later time.
        if self.session.is_empty() {
            self.name_session(&header.session_id.text());
            self.is_subagent |= header.session_kind == "subagent";
            self.project_hash = header.project_hash.text().into();
            self.started = Time::parse(header.start_time.0);
        }
        for message in header.messages.iter().filter(|raw| !raw.is_null()) {
            self.begin(bytes, out);
            match json::parse(message.0) {
                Some(message) => self.message(&message, out),
                None => out.problem(Problem::Damaged),
            }
        }
        self.title(header.summary, bytes, out);
    }

    fn name_session(&mut self, id: &str) {
        self.parent = files::parent_session(&self.file.path).map(str::to_owned);
        self.is_subagent = self.parent.is_some();
        self.session = match &self.parent {
            Some(parent) => subagent_session_id(parent, id),
            None => id.into(),
        };
    }

    fn set(&mut self, set: &Set, bytes: &[u8], out: &mut Emitter) {
        // The CLI has opened the file anew, so whatever was being copied is over.
        if !set.session_id.is_empty() {
            self.in_replay = false;
            self.leave_import(out);
        }
        if let Some(history) = &set.messages {
            self.in_replay = false;
            // A summary comes first, or right after the session's context.
            for message in history.iter().take(2) {
                let line: Line = message.parse();
                if is_summary(&line) {
                    self.begin(bytes, out);
                    self.compaction(&self.timed(&line), None, out);
                }
            }
        }
        self.title(set.summary, bytes, out);
    }

    fn message(&mut self, line: &Line, out: &mut Emitter) {
        let message = self.timed(line);
        // An import drops the record that ends a replay.
        if self.in_import && message.time.since(self.latest_time()) > REPLAY_PAUSE {
            self.in_replay = false;
        }
        match line.kind.0 {
            b"user" => self.user(&message, out),
            b"gemini" => self.response(&message, out),
            b"info" if line.id.0.starts_with(b"import-") => self.enter_import(&message, out),
            b"info" => self.info(&message, out),
            b"error" => self.error(&message, out),
            b"warning" => {}
            _ => out.unknown(&[line.kind], ""),
        }
        self.time = Some(message.time);
    }

    fn timed<'l, 'a>(&self, line: &'l Line<'a>) -> Message<'l, 'a> {
        let own = Time::parse(line.timestamp.0);
        Message {
            line,
            time: own.unwrap_or_else(|| self.latest_time()),
            id_time: own.unwrap_or_default(),
        }
    }

    pub(super) fn latest_time(&self) -> Time {
        self.time.or(self.started).unwrap_or(self.file.modified)
    }

    /// Announces the session, before its first event and again once its folder is found.
    fn begin(&mut self, record: &[u8], out: &mut Emitter) {
        if self.session.is_empty() {
            let name = file_name(&self.file.path).split('.').next();
            let name = name.unwrap_or_default().to_owned();
            self.name_session(&name);
        }
        if !self.folder.is_empty() || self.has_sought_folder {
            return;
        }
        self.has_sought_folder = true;
        let path = &self.file.path;
        match folder::find(path, &self.project_hash, record, out.surroundings()) {
            Some(folder) => self.folder = folder,
            None if self.is_announced => return,
            None => {}
        }
        self.is_announced = true;
        self.announce(out);
    }

    fn announce(&mut self, out: &mut Emitter) {
        let context = self.resolve(None, out);
        if self.folder.is_empty() && !context.is_allowed() {
            out.problem(Problem::Unplaced);
        }
        let session = Session {
            cwd: self.cwd(),
            client: Some("gemini-cli".into()),
            parent_session_id: self.parent.clone(),
            ..Session::default()
        };
        let mut id = Id::of("gemini session").with(&self.session);
        if self.folder.is_empty() {
            id = id.with("unplaced");
        }
        let started = self.started.unwrap_or(self.file.modified);
        out.session(&context, started, id, session);
        if self.parent.is_none() {
            out.opening(&context, started, self.file.created);
        }
    }

    fn cwd(&self) -> Option<String> {
        (!self.folder.is_empty()).then(|| self.folder.clone())
    }

    /// A sub-agent's summary is its result, and no title.
    fn title(&mut self, summary: Str, record: &[u8], out: &mut Emitter) {
        if summary.is_empty() || self.is_subagent {
            return;
        }
        self.begin(record, out);
        let Some(title) = out.brief(&summary.text()) else {
            return;
        };
        let session = Session {
            title: Some(title),
            ..Session::default()
        };
        let id = Id::of("gemini title").with(&self.session).with(summary.0);
        self.describe(id, session, out);
    }

    /// Adds to what is known of the session.
    pub(super) fn describe(&self, id: Id, mut session: Session, out: &mut Emitter) {
        session.cwd = self.cwd();
        let context = self.resolve(None, out);
        let started = self.started.unwrap_or(self.file.modified);
        out.session(&context, started, id, session);
    }

    /// The context of the current turn.
    pub(super) fn context(&mut self, out: &mut Emitter) -> ResolvedContext {
        if let Some(context) = &self.context {
            return context.clone();
        }
        let turn = self.turn.as_ref().map(|turn| turn.id.as_str());
        let context = self.resolve(turn, out);
        self.context.insert(context).clone()
    }

    /// A folder that is unknown may be an excluded one.
    fn resolve(&self, turn: Option<&str>, out: &mut Emitter) -> ResolvedContext {
        let mut context = out.resolve(RawContext {
            root: self.parent.as_deref(),
            turn,
            ..RawContext::new(NAME, &self.session, &self.folder)
        });
        if self.folder.is_empty() && out.has_exclusions() {
            context.is_allowed = false;
        }
        context
    }
}
