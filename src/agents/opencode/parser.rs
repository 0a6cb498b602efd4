//! Turns bundles into events.
//!
//! A message comes again whenever it has changed. So an event is emitted only once all that it
//! says is final, under an id made of OpenCode's own, and the store drops the repeats.

use serde::{Deserialize, Serialize};

use super::answer::Answer;
use super::files::NAME;
use super::record::{Message, Part, RawRecord, Record, id_of};
use super::turns::{self, Question, Questions};
use crate::agents::context::{RawContext, ResolvedContext};
use crate::agents::emitter::Emitter;
use crate::agents::parser::Parser;
use crate::agents::problems::Problem;
use crate::event::{Session, Time};
use crate::json::{self, Str};

/// How a session is titled until the model has named it.
const PLACEHOLDER_TITLES: [&str; 2] = ["New session - ", "Child session - "];
const PART_TYPES: &[&str] = &[
    "agent",
    "compaction",
    "file",
    "patch",
    "reasoning",
    "retry",
    "snapshot",
    "step-finish",
    "step-start",
    "subtask",
    "text",
    "tool",
];

pub struct OpenCodeParser {
    pub is_database: bool,
    pub state: State,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// The short id of the latest `session` event, so that not every message repeats it.
    announced: u64,
    questions: Questions,
}

impl Parser for OpenCodeParser {
    fn record(&mut self, bytes: &[u8], out: &mut Emitter) {
        match json::parse::<Record>(bytes) {
            Some(record) if !record.session.id.is_empty() => self.state.take(&record, bytes, out),
            _ => out.problem(Problem::Damaged),
        }
    }

    fn restart(&mut self) {
        self.state = State::default();
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn holds_many_sessions(&self) -> bool {
        self.is_database
    }
}

impl State {
    fn take(&mut self, record: &Record, bytes: &[u8], out: &mut Emitter) {
        // A sub-agent shares the fate of the session that it works for.
        if let Some(root) = &record.root
            && !out.allows_folder(NAME, &root.directory.text())
        {
            return;
        }
        count_problems(record, bytes, out);
        let Some(message) = &record.message else {
            if record.message_id.is_empty() && record.unread_event.is_empty() {
                self.announce(record, out);
            }
            return;
        };
        // A fork copies messages under new ids, and only their times give them away.
        if message.time.created < record.session.time.created {
            return;
        }
        self.announce(record, out);
        match message.role.0 {
            b"user" => self.question(record, message, out),
            b"assistant" => self.answer(record, message, out),
            _ => out.unknown(
                &[Str(b"message"), message.role],
                &record.session.version.text(),
            ),
        }
    }

    /// Emits the session, and does so again under each new title.
    fn announce(&mut self, record: &Record, out: &mut Emitter) {
        let about = &record.session;
        let id = id_of("session", about.id).with(about.title.text().as_bytes());
        if self.announced == id.short() {
            return;
        }
        self.announced = id.short();
        let mut session = Session {
            cwd: about.directory.owned(),
            version: about.version.owned(),
            parent_session_id: about.parent_id.owned(),
            ..Session::default()
        };
        let title = about.title.text();
        if !PLACEHOLDER_TITLES.iter().any(|it| title.starts_with(it)) {
            session.title = out.brief(&title);
        }
        if record.root.is_some() {
            session.subagent_type = record.message.as_ref().and_then(|it| it.agent.owned());
        }
        let context = resolve(record, None, out);
        out.session(&context, Time(about.time.created), id, session);
    }

    fn question(&mut self, record: &Record, message: &Message, out: &mut Emitter) {
        let id = record.message_id.text();
        let emitted = self.questions.take(&id).map_or(0, |known| known.texts);
        let texts = prompt_texts(record);
        let mut question = Question::new(record, &id, message.time.created);
        question.texts = texts.len().max(emitted);
        question.is_automatic_compaction = record.parts_of("compaction").any(|it| it.is_automatic);
        let is_from_human = !texts.is_empty() || record.has_part("file");
        if !is_from_human && let Some(turn) = self.questions.turn_before(&question) {
            question.turn = turn;
        }
        // What a sub-agent is told is its task, which the call that started it has.
        if record.root.is_none() && texts.len() > emitted {
            let mut id = id_of("prompt", record.message_id);
            // It was read between the writing of two parts, and the rest must not be lost.
            if emitted > 0 {
                id = id.with_number(emitted as u64);
            }
            let text: Vec<_> = texts[emitted..].iter().map(|text| text.text()).collect();
            let command = record.parts_of("subtask").find_map(|it| it.command.owned());
            let context = resolve(record, Some(&question.turn.id), out);
            out.prompt(&context, message.created(), id, &text.join("\n"), command);
        }
        self.questions.put(question);
    }

    fn answer(&mut self, record: &Record, message: &Message, out: &mut Emitter) {
        let parent_id = message.parent_id.or(record.message_id).text();
        let known = self.questions.take(&parent_id);
        let mut question =
            known.unwrap_or_else(|| Question::new(record, &parent_id, message.time.created));
        if turns::shell_command(record).is_some() {
            question = Question::new(record, &parent_id, question.created_ms);
        }
        let answer = Answer {
            record,
            message,
            question: &question,
            context: resolve(record, Some(&question.turn.id), out),
        };
        if answer.context.is_allowed() {
            answer.emit(out);
        }
        self.questions.put(question);
    }
}

fn resolve(record: &Record, turn: Option<&str>, out: &mut Emitter) -> ResolvedContext {
    let start = record.session.directory;
    let cwd = match &record.message {
        Some(message) if turn.is_some() => message.path.cwd.or(start),
        _ => start,
    };
    let root = record.root.as_ref().map(|root| root.id.text());
    out.resolve(RawContext {
        root: root.as_deref(),
        turn,
        start: &start.text(),
        ..RawContext::new(NAME, &record.session.id.text(), &cwd.text())
    })
}

fn count_problems(record: &Record, bytes: &[u8], out: &mut Emitter) {
    let version = record.session.version.text();
    if record.is_damaged {
        out.problem(Problem::Damaged);
    }
    if !record.unread_event.is_empty() {
        out.unknown(&[record.unread_event], &version);
    }
    let is_known = |part: &Part| PART_TYPES.iter().any(|known| part.kind == *known);
    if record.parts.iter().all(|part| is_known(&part.data)) {
        return;
    }
    let raw: RawRecord = json::parse(bytes).unwrap_or_default();
    for (part, raw) in record.parts.iter().zip(raw.parts) {
        if !is_known(&part.data) {
            out.unknown_record(&[Str(b"part"), part.data.kind], &version, raw.data.0);
        }
    }
}

/// What the human typed. Synthetic parts are attached files, and OpenCode's own words.
fn prompt_texts<'a>(record: &Record<'a>) -> Vec<Str<'a>> {
    let typed = record.parts_of("text").filter(|part| !part.is_synthetic);
    let tasks = record.parts_of("subtask").map(|part| part.prompt);
    typed.map(|part| part.text).chain(tasks).collect()
}
