//! Codex's rollouts: where they are, and which thread and turn each line belongs to.

mod outputs;
mod patch;
mod record;
mod replay;
mod tools;
mod turns;
mod usage;

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::calls::OpenCalls;
use super::output::{Output, Place, Scope, Text};
use super::{Parser, Problem, Source, file_name, has_suffix, homes};
use crate::event::{AgentName, Body, Compaction, DedupScope, Id, Outcome, Session, Time};
use crate::json::{self, Raw, Str};
use crate::os::Home;
use crate::source::Root;
pub use patch::diff;
use record::{Git, Line, Payload, Rare, SessionMeta};

pub const NAME: AgentName = AgentName::new("codex").unwrap();
pub const HOME_VARIABLE: &str = "CODEX_HOME";
const TITLE_INDEX: &str = "session_index.jsonl";

pub fn roots(home: &Home, configured: &[String]) -> Vec<Root> {
    let rollouts = |path| Root {
        agent: crate::agents::codex::NAME,
        path,
        depth: usize::MAX,
        is_transcript,
    };
    let of_home = |home: std::path::PathBuf| match home.ends_with("sessions")
        || home.ends_with("archived_sessions")
    {
        true => vec![rollouts(home)],
        false => vec![
            rollouts(home.join("sessions")),
            rollouts(home.join("archived_sessions")),
            Root {
                depth: 0,
                ..rollouts(home.join(TITLE_INDEX))
            },
        ],
    };
    homes(home, HOME_VARIABLE, &["~/.codex"], configured)
        .into_iter()
        .flat_map(of_home)
        .collect()
}

fn is_transcript(path: &Path) -> bool {
    has_suffix(path, &[".jsonl", ".jsonl.zst"])
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Codex {
    /// Whether a record was read since the start of the file. Only the first names the thread.
    has_begun: bool,
    session: String,
    root: Option<String>,
    is_subagent: bool,
    version: String,
    cwd: String,
    start: String,
    branch: Option<String>,
    remote: Option<String>,
    /// The latest time that a line gave, and how many events took their id from it.
    time_ms: i64,
    ids_at_time: [u64; 4],
    /// Version 0.29 has no wrapper, no times, and tells the folder only in a message.
    is_bare: bool,
    is_announced: bool,
    copy: Option<replay::Copy>,
    turn: Option<turns::Turn>,
    review: Option<turns::Review>,
    meter: usage::Meter,
    calls: OpenCalls,
    processes: tools::Processes,
    #[serde(skip)]
    source: Source,
    #[serde(skip)]
    scope: Option<Scope>,
}

/// The events that have no id of their own in a rollout.
#[derive(Clone, Copy)]
enum Timed {
    Prompt,
    Reply,
    Search,
    Compaction,
}

impl Parser for Codex {
    fn line(&mut self, line: &[u8], out: &mut Output) {
        if json::for_each_record(line, |record, bytes| self.record(record, Raw(bytes), out)) {
            out.problems.add(Problem::Damaged, 1);
        }
    }

    /// The state is kept for now: a file that was emptied goes on without a new header.
    fn restart(&mut self) {
        self.has_begun = false;
    }

    fn save(&self) -> String {
        serde_json::to_string(self).expect("the state is plain data")
    }
}

impl Codex {
    pub fn resume(source: Source, saved: &str) -> Option<Codex> {
        Some(Codex {
            source,
            ..serde_json::from_str(saved).ok()?
        })
    }

    fn record(&mut self, line: &Line, bytes: Raw, out: &mut Output) {
        let payload = &line.payload.value;
        if !line.payload.is_present {
            return self.bare_record(line, bytes, out);
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            if line.kind == "session_meta" {
                return self.begin(
                    &bytes.parse::<Rare>().payload.parse(),
                    line.timestamp,
                    false,
                    out,
                );
            }
            self.begin_without_header();
            // These lines were read before, so what was open at their end is not open at their start.
            if Time::parse(line.timestamp.0).is_some_and(|time| time <= self.time()) {
                (self.turn, self.ids_at_time, self.scope) = Default::default();
            }
        }
        if turns::is_made_up(payload.turn_id)
            && matches!(payload.kind.0, b"task_started" | b"task_complete")
        {
            return;
        }
        let previous = Time(self.time_ms);
        self.advance(Time::parse(line.timestamp.0));
        if self.copy.is_some() && self.is_still_copy(line, bytes, previous) {
            return self.meter.pass_over(line);
        }
        match line.kind.0 {
            b"response_item" => self.response_item(payload, out),
            b"event_msg" => self.event(payload, out),
            b"token_usage_record" => self.usage_record(payload, out),
            b"turn_context" => self.turn_context(payload, out),
            b"compacted" => {
                let (scope, id) = (self.scope(out), self.timed_id(Timed::Compaction));
                out.emit(
                    &scope,
                    self.time(),
                    id,
                    Body::Compaction(Compaction::default()),
                    Text::None,
                );
            }
            b"session_meta" => {}
            _ => self.unless_ignored(&[line.kind], out),
        }
    }

    fn bare_record(&mut self, line: &Line, bytes: Raw, out: &mut Output) {
        let (payload, rare): (Payload, Rare) = (bytes.parse(), bytes.parse());
        if file_name(&self.source.path) == TITLE_INDEX {
            return self.title(payload.id, &rare, out);
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            if line.kind.is_empty() && !payload.id.is_empty() {
                return self.begin(&bytes.parse(), line.timestamp, true, out);
            }
            self.begin_without_header();
        }
        if !self.is_bare {
            self.unless_ignored(&[line.kind], out);
        } else if rare.record_type.is_empty() {
            // A millisecond for each line keeps them in order.
            self.advance(Some(Time(self.time_ms + 1)));
            self.response_item(&payload, out);
        }
    }

    fn begin(&mut self, meta: &SessionMeta, timestamp: Str, is_bare: bool, out: &mut Output) {
        let subagent = meta.source.subagent.as_ref();
        let parent = subagent.and_then(|subagent| {
            subagent
                .other
                .spawn
                .parent_id
                .or(meta.parent_id)
                .or(meta.forked_from)
                .owned()
        });
        *self = Codex {
            has_begun: true,
            session: meta.id.text().into(),
            root: meta
                .root_id
                .owned()
                .filter(|_| subagent.is_some() && meta.root_id != meta.id)
                .or(parent.clone()),
            is_subagent: subagent.is_some(),
            version: meta.version.text().into(),
            cwd: meta.cwd.text().into(),
            start: meta.cwd.text().into(),
            branch: meta.git.branch.owned(),
            remote: meta.git.remote.owned(),
            is_bare,
            copy: meta
                .forked_from
                .owned()
                .filter(|_| meta.history_base.is_null())
                .map(replay::Copy::of),
            meter: usage::Meter::new(!meta.history_base.is_null()),
            source: std::mem::take(&mut self.source),
            ..Codex::default()
        };
        self.begin_without_header();
        self.advance(Time::parse(timestamp.0));
        if !is_bare {
            let session = Session {
                client: meta.originator.owned(),
                version: meta.version.owned(),
                forked_from: meta.forked_from.owned().filter(|_| parent.is_none()),
                parent_session_id: parent,
                subagent_type: subagent.and_then(|kind| {
                    kind.string
                        .or(kind.other.other)
                        .or(kind.other.spawn.role)
                        .owned()
                }),
                ..Session::default()
            };
            self.announce(session, out);
        }
    }

    /// Takes the thread's id from `rollout-<time>-<id>.jsonl`, if nothing else gave it.
    fn begin_without_header(&mut self) {
        if self.session.is_empty() {
            let stem = file_name(&self.source.path)
                .split(['.', '_'])
                .next()
                .unwrap_or_default();
            self.session = stem
                .get(stem.len().saturating_sub(36)..)
                .unwrap_or(stem)
                .into();
        }
    }

    fn announce(&mut self, session: Session, out: &mut Output) {
        self.is_announced = true;
        let scope = self.scope(out);
        let cwd = Some(self.cwd.clone()).filter(|cwd| !cwd.is_empty());
        out.session(
            &scope,
            self.time(),
            self.namespace().with("session"),
            Session { cwd, ..session },
        );
    }

    fn title(&mut self, thread: Str, entry: &Rare, out: &mut Output) {
        out.follows_another_file = true;
        let (session, name) = (thread.text(), entry.thread_name.text());
        let Some(title) = out.brief(&name) else {
            return;
        };
        let mut scope = out.scope(Place {
            agent: crate::agents::codex::NAME,
            session: &session,
            ..Place::default()
        });
        scope.wanted = true;
        let id = Id::of("codex title")
            .with(thread.0)
            .with(&*name)
            .with(entry.updated_at.0);
        let time = Time::parse(entry.updated_at.0).unwrap_or(self.source.modified);
        out.session(
            &scope,
            time,
            id,
            Session {
                title: Some(title),
                ..Session::default()
            },
        );
        out.mark(id, DedupScope::KnownSessionOnly);
    }

    fn response_item(&mut self, item: &Payload, out: &mut Output) {
        match item.kind.0 {
            b"message" => self.message(item, out),
            b"function_call" | b"custom_tool_call" | b"local_shell_call" | b"tool_search_call" => {
                self.tool_call(item, out)
            }
            b"web_search_call" => self.web_search(item, out),
            b"function_call_output"
            | b"custom_tool_call_output"
            | b"local_shell_call_output"
            | b"tool_search_output" => {
                self.tool_output(item, out);
            }
            _ => self.unless_ignored(&[Str(b"response_item"), item.kind], out),
        }
    }

    /// An event, or in a paginated file the item that stands for one.
    fn event(&mut self, event: &Payload, out: &mut Output) {
        let item = event.unwrapped();
        match item.kind.0 {
            b"token_count" => self.token_count(item, out),
            _ if item.exits_review() => self.review = None,
            b"task_complete" | b"turn_complete" => self.complete_turn(item, out),
            b"turn_aborted" => {
                self.end_turn(Outcome::Interrupted, item.duration_ms, Str::default(), out)
            }
            // A review's own events are mirrored here, and are counted from its own file.
            _ if self.review.is_some() => self.mirrored(item, out),
            _ if item.enters_review() => self.enter_review(event.turn_id, item, out),
            b"task_started" | b"turn_started" => self.start_turn(item.turn_id.owned(), out),
            _ if item.is_prompt() => self.prompt(&turns::typed(item), out),
            b"thread_settings_applied" => self.meter.apply_settings(item),
            b"patch_apply_end" | b"FileChange" => self.patch_ended(item, out),
            b"mcp_tool_call_end" | b"McpToolCall" => self.mcp_ended(item, out),
            b"CommandExecution" => self.command_ended(item, out),
            b"SubAgentActivity" => self.subagent_started(item),
            _ => self.unless_ignored(&[Str(b"event_msg"), item.kind], out),
        }
    }

    fn turn_context(&mut self, context: &Payload, out: &mut Output) {
        self.meter.set_model(context.model);
        let branch = context.git.parse::<Git>().branch.owned();
        if !context.cwd.is_empty() && context.cwd.text() != self.cwd || branch.is_some() {
            self.cwd = context.cwd.owned().unwrap_or(self.cwd.clone());
            self.branch = branch.or(self.branch.take());
            self.scope = None;
        }
        // It is never mirrored, so a review that is still open was killed.
        if (self.review.take().is_some() || self.turn.is_none()) && !context.turn_id.is_empty() {
            self.start_turn(context.turn_id.owned(), out);
        }
    }

    fn unless_ignored(&self, path: &[Str], out: &mut Output) {
        if !path.last().is_some_and(|kind| record::is_ignored(*kind)) {
            out.unknown(path, &self.version);
        }
    }

    fn advance(&mut self, time: Option<Time>) {
        let time = time.unwrap_or(if self.time_ms == 0 {
            self.source.modified
        } else {
            self.time()
        });
        if time != self.time() {
            (self.time_ms, self.ids_at_time) = (time.0, [0; 4]);
        }
    }

    fn time(&self) -> Time {
        Time(self.time_ms)
    }

    fn namespace(&self) -> Id {
        Id::of("codex").with(&self.session)
    }

    /// A migration renumbers items and keeps times, so the time is what names these.
    fn timed_id(&mut self, kind: Timed) -> Id {
        self.ids_at_time[kind as usize] += 1;
        let parts = [
            kind as u64,
            self.time_ms as u64,
            self.ids_at_time[kind as usize],
        ];
        self.namespace()
            .with(parts.map(u64::to_le_bytes).as_flattened())
    }

    fn scope(&mut self, out: &mut Output) -> Scope {
        if !self.is_announced {
            self.announce(Session::default(), out);
        }
        let place = || Place {
            agent: crate::agents::codex::NAME,
            session: &self.session,
            root: self.root.as_deref(),
            turn: self.turn.as_ref().map(|turn| turn.id.as_str()),
            cwd: &self.cwd,
            start: &self.start,
            remote: self
                .remote
                .as_deref()
                .filter(|_| Path::new(&self.cwd).starts_with(&self.start)),
            branch: self.branch.as_deref(),
        };
        self.scope.get_or_insert_with(|| out.scope(place())).clone()
    }
}
