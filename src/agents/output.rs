//! Where parsers put events. All text passes through here, so all of it is masked, and then cut.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use super::{Problem, Problems};
use crate::event::{
    AgentName, Batch, Body, Context, DedupScope, Id, Kind, LateCount, NewEvent, Prompt, Session,
    TextRange, Time, Usage,
};
use crate::json::{self, Str};
use crate::privacy::Rules;
use crate::project::Project;

const CUT_NOTE: &str = "\n[… cut by argos …]\n";
const BRIEF_BYTES: usize = 200;

/// The long text of an event.
pub enum Text<'a> {
    None,
    Plain(&'a str),
    /// Strings to be joined by line breaks.
    Escaped(&'a [Str<'a>]),
    Json(&'a [u8]),
}

/// What a transcript says about where its lines happened.
#[derive(Default)]
pub struct Place<'a> {
    pub agent: AgentName,
    pub session: &'a str,
    pub root: Option<&'a str>,
    pub turn: Option<&'a str>,
    pub cwd: &'a str,
    /// The folder where the session began.
    pub start: &'a str,
    pub remote: Option<&'a str>,
    pub branch: Option<&'a str>,
}

/// A [`Place`], resolved.
#[derive(Clone)]
pub struct Scope {
    pub context: Arc<Context>,
    project: Arc<Project>,
    pub wanted: bool,
}

pub struct Output<'a> {
    rules: &'a Rules,
    projects: HashMap<Id, Arc<Project>>,
    pub batch: Batch,
    /// Of the file that is being read.
    pub problems: Problems,
    /// Set by a parser whose file repeats or describes another, and so is best read after it.
    pub follows_another_file: bool,
    /// Set when the file's session began in an excluded folder, so that none of it may be kept.
    pub is_excluded: bool,
}

impl<'a> Output<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Output {
            rules,
            projects: HashMap::default(),
            batch: Batch::default(),
            problems: Problems::default(),
            follows_another_file: false,
            is_excluded: false,
        }
    }

    pub fn scope(&mut self, place: Place) -> Scope {
        let key = Id::of(place.cwd)
            .with(place.start)
            .with(place.remote.unwrap_or_default());
        let project = self
            .projects
            .entry(key)
            .or_insert_with(|| Arc::new(Project::of(place.cwd, place.start, place.remote)))
            .clone();
        let filled = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let context = Context {
            agent: place.agent,
            session_id: place.session.into(),
            root_session_id: place.root.and_then(filled),
            turn_id: place.turn.and_then(filled),
            project: filled(&project.name),
            branch: place.branch.and_then(filled),
            checkout: filled(&project.checkout),
        };
        let wanted = self.rules.wants(&[
            place.cwd,
            place.start,
            project.repository.as_deref().unwrap_or_default(),
        ]) && !project
            .repository_name
            .as_ref()
            .is_some_and(|name| self.rules.excludes_name(name));
        self.is_excluded |= !wanted && self.rules.excludes(&[place.start]);
        Scope {
            context: Arc::new(context),
            project,
            wanted,
        }
    }

    pub fn emit(&mut self, scope: &Scope, time: Time, id: Id, body: Body, text: Text) {
        if !scope.wanted {
            return;
        }
        let limits = &self.rules.store;
        let limit = if matches!(body.kind(), Kind::Prompt | Kind::Reply) {
            limits.max_message_bytes
        } else {
            limits.max_tool_bytes
        };
        let text = self.keep(text, limit);
        self.batch.events.push(NewEvent {
            id,
            time,
            context: scope.context.clone(),
            body,
            text,
            seen: DedupScope::Related,
        });
    }

    /// Says where a repeat of the event just emitted could have been seen.
    pub fn mark(&mut self, id: Id, seen: DedupScope) {
        if let Some(draft) = self.batch.events.last_mut().filter(|draft| draft.id == id) {
            draft.seen = seen;
        }
    }

    pub fn session(&mut self, scope: &Scope, time: Time, id: Id, session: Session) {
        let Project {
            repository, remote, ..
        } = Project::clone(&scope.project);
        self.emit(
            scope,
            time,
            id,
            Body::Session(Box::new(Session {
                repository,
                remote,
                ..session
            })),
            Text::None,
        );
    }

    pub fn prompt(
        &mut self,
        scope: &Scope,
        time: Time,
        id: Id,
        text: &str,
        slash_command: Option<String>,
    ) {
        let prompt = Prompt {
            text: None,
            slash_command,
            preview: self.brief(text),
        };
        self.emit(scope, time, id, Body::Prompt(prompt), Text::Plain(text));
    }

    /// Emits a request, or raises its counts if it is among the latest drafts.
    pub fn usage(&mut self, scope: &Scope, time: Time, usage: Usage, seen: DedupScope) {
        let id = usage.request_id;
        let recent = self
            .batch
            .events
            .iter_mut()
            .rev()
            .take(16)
            .find(|draft| draft.id == id && draft.context == scope.context);
        if let Some(NewEvent {
            body: Body::Usage(earlier),
            ..
        }) = recent
        {
            if usage.output >= earlier.output {
                *earlier = usage;
            }
            return;
        }
        self.emit(scope, time, id, Body::Usage(usage), Text::None);
        self.mark(id, seen);
    }

    /// Notes a request whose final output count another file may hold under `key`.
    pub fn await_output(&mut self, scope: &Scope, time: Time, usage: Usage, key: Id) {
        let (id, context) = (usage.request_id, scope.context.clone());
        let draft = NewEvent {
            id,
            time,
            context,
            body: Body::Usage(usage),
            text: TextRange::default(),
            seen: DedupScope::Global,
        };
        self.batch
            .late_counts
            .extend(scope.wanted.then(|| LateCount::Request {
                key,
                draft: Box::new(draft),
            }));
    }

    /// Gives the latest events of one scope to another.
    pub fn reassign(&mut self, from: &Scope, to: &Scope) {
        let latest = self
            .batch
            .events
            .iter_mut()
            .rev()
            .take_while(|draft| draft.context == from.context);
        latest
            .filter(|draft| draft.body.kind() != Kind::Session)
            .for_each(|draft| draft.context = to.context.clone());
    }

    pub fn unknown(&mut self, path: &[Str], version: &str) {
        let names: Vec<_> = path.iter().map(|name| name.head(40).text()).collect();
        let name = |text: &str| {
            self.rules
                .masker
                .mask(text)
                .chars()
                .filter(char::is_ascii_graphic)
                .take(80)
                .collect()
        };
        self.problems.add(
            Problem::Unknown {
                record: name(&names.join("/")),
                version: name(version),
            },
            1,
        );
    }

    pub fn has_exclusions(&self) -> bool {
        self.rules.has_exclusions()
    }

    pub fn excludes(&self, folder: &str) -> bool {
        self.rules.excludes(&[folder])
    }

    pub fn keeps_text(&self) -> bool {
        self.rules.keeps_text()
    }

    /// Text that a parser may hold in its saved state.
    pub fn masked<'t>(&self, text: &'t str) -> Option<Cow<'t, str>> {
        self.keeps_text().then(|| self.rules.masker.mask(text))
    }

    /// The start of a text, for a field that is stored with its event.
    pub fn brief(&self, text: &str) -> Option<String> {
        let masked = self.masked(text.trim())?;
        let limit = BRIEF_BYTES.min(self.rules.store.max_tool_bytes);
        (!masked.is_empty()).then(|| masked[..masked.floor_char_boundary(limit)].to_owned())
    }

    fn keep(&mut self, text: Text, limit: usize) -> TextRange {
        let (masker, kept) = (&self.rules.masker, &mut self.batch.text);
        let start = kept.len();
        match text {
            _ if !self.rules.keeps_text() => return TextRange::default(),
            Text::None | Text::Json([]) => return TextRange::default(),
            Text::Plain(text) => json::escape_into(text, kept),
            Text::Json(source) => kept.extend_from_slice(source),
            Text::Escaped(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    kept.extend_from_slice(if index == 0 { b"\"" } else { b"\\n" });
                    kept.extend_from_slice(part.0);
                }
                kept.extend_from_slice(if parts.is_empty() { b"\"\"" } else { b"\"" });
            }
        }
        if kept.len() - start > limit || masker.may_hold_secret(&kept[start..]) {
            let mut value = json::parse(&kept[start..])
                .unwrap_or_else(|| Value::from(Str(&kept[start..]).text()));
            masker.mask_value(&mut value);
            cut(&mut value, limit);
            kept.truncate(start);
            serde_json::to_writer(&mut *kept, &value).expect("writing to memory cannot fail");
            // Thousands of short strings can be too long together.
            if !value.is_string() && kept.len() - start > 8 * limit {
                let mut whole = Value::from(value.to_string());
                cut(&mut whole, limit);
                kept.truncate(start);
                json::escape_into(whole.as_str().unwrap_or_default(), kept);
            }
        }
        TextRange::since(start, kept)
    }
}

/// Keeps the head and the tail of each long string.
fn cut(value: &mut Value, limit: usize) {
    match value {
        Value::String(text) if text.len() > limit => {
            let edge = (limit - CUT_NOTE.len()) / 2;
            text.replace_range(
                text.floor_char_boundary(edge)..text.ceil_char_boundary(text.len() - edge),
                CUT_NOTE,
            );
        }
        Value::Array(items) => items.iter_mut().for_each(|item| cut(item, limit)),
        Value::Object(entries) => entries.values_mut().for_each(|item| cut(item, limit)),
        _ => {}
    }
}
