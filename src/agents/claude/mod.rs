//! Claude Code's transcripts: where they are, and which session and turn each line belongs to.

mod prompts;
mod record;
mod responses;
mod tools;
mod turns;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::calls::OpenCalls;
use super::output::{Output, Place, Scope, Text};
use super::{Parser, Problem, Source, file_name, has_suffix, homes, version_numbers};
use crate::event::{AgentName, Body, Compaction, DedupScope, Id, Outcome, Session, Time};
use crate::json::{self, Str};
use crate::os::Home;
use crate::source::{self, LineBuffer, Root};
use record::{AgentMeta, Line};
pub use tools::diff;

pub const NAME: AgentName = AgentName::new("claude").unwrap();
pub const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// The `agentId` of `calls.jsonl.record`, which holds the session's own side requests.
const MODEL_CALLS: &str = "model-calls";

pub fn roots(home: &Home, configured: &[String]) -> Vec<Root> {
    let homes = homes(
        home,
        HOME_VARIABLE,
        &["~/.claude", "~/.config/claude"],
        configured,
    );
    let projects = homes.into_iter().chain(desktop_homes(home)).map(|home| {
        if home.ends_with("projects") {
            home
        } else {
            home.join("projects")
        }
    });
    projects
        .map(|path| Root {
            agent: crate::agents::claude::NAME,
            path,
            depth: usize::MAX,
            is_transcript,
        })
        .collect()
}

/// The desktop app gives each of its sessions a `.claude` folder.
fn desktop_homes(home: &Home) -> impl Iterator<Item = PathBuf> {
    let sessions = crate::os::application_data(&home.user).join("Claude/local-agent-mode-sessions");
    let folders = WalkDir::new(sessions)
        .max_depth(5)
        .into_iter()
        .filter_map(Result::ok);
    folders
        .filter(|folder| folder.file_name() == ".claude")
        .map(walkdir::DirEntry::into_path)
}

fn is_transcript(path: &Path) -> bool {
    let set_aside = || file_name(path).contains(".jsonl.superseded-");
    (has_suffix(path, &[".jsonl", ".jsonl.record", ".jsonl.zst"]) || set_aside())
        && file_name(path) != "journal.jsonl"
}

pub fn subagent_session_id(session: &str, agent: &str) -> String {
    format!("{session}:{agent}")
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Claude {
    session: String,
    cwd: String,
    start: String,
    branch: String,
    version: String,
    /// The latest time that a line gave.
    time_ms: i64,
    /// When the file was begun, if its first timed line tells. Older lines are copies.
    begun_ms: Option<i64>,
    /// The time of the compaction that a fork opens with.
    opening_compaction_ms: i64,
    announced: Vec<String>,
    turn: Option<turns::Turn>,
    calls: OpenCalls,
    queue: prompts::Queue,
    title: Title,
    /// A fork agent opens with a copy of the call that started it.
    in_copied_call: bool,
    side_request_model: String,
    #[serde(skip)]
    source: Source,
    /// The scope of the latest line, and the agent id that it is for.
    #[serde(skip)]
    scope: Option<(Vec<u8>, Scope)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Title {
    /// Held until a line says which folder the session is in.
    waiting: Option<String>,
    hash: u64,
    changes: u64,
    is_custom: bool,
}

/// A line, with where and when it happened.
struct Located<'l, 'a> {
    line: &'l Line<'a>,
    /// Empty in the main conversation.
    agent: Str<'a>,
    time: Time,
}

impl Parser for Claude {
    fn line(&mut self, line: &[u8], out: &mut Output) {
        if json::for_each_record(line, |record, _| self.record(record, out)) {
            out.problems.add(Problem::Damaged, 1);
        }
    }

    fn restart(&mut self) {
        *self = Claude {
            source: std::mem::take(&mut self.source),
            ..Claude::default()
        };
    }

    fn save(&self) -> String {
        serde_json::to_string(self).expect("the state is plain data")
    }
}

impl Claude {
    pub fn resume(source: Source, saved: &str) -> Option<Claude> {
        Some(Claude {
            source,
            ..serde_json::from_str(saved).ok()?
        })
    }

    fn record(&mut self, line: &Line, out: &mut Output) {
        match line.kind.0 {
            b"user" | b"assistant" | b"system" | b"attachment" => self.conversation(line, out),
            b"progress" if line.progress.kind == "agent_progress" => self.progress(line, out),
            b"queue-operation" => self.queue_operation(line, out),
            b"custom-title" => self.name(line.custom_title, true, out),
            b"ai-title" => self.name(line.ai_title, false, out),
            b"fork-context-ref" => self.in_copied_call = true,
            b"progress" => {}
            _ if record::is_ignored(line.kind) => {}
            _ => out.unknown(&[line.kind], &self.version),
        }
    }

    fn conversation(&mut self, line: &Line, out: &mut Output) {
        // Version 1.0 keeps sub-agents in the session's file, with no id.
        let agent = if line.is_sidechain {
            line.agent_id.or(Str(b"sidechain"))
        } else {
            Str::default()
        };
        let at = Located {
            line,
            agent,
            time: self.observe(line, out),
        };
        if self.in_copied_call {
            self.in_copied_call = line.kind != "user";
            return;
        }
        match (line.kind.0, line.subtype.0) {
            (b"attachment", _) => self.attachment(&at, out),
            _ if agent == MODEL_CALLS || self.is_preserved_copy(&at) => {}
            (b"user", _) => self.user(&at, out),
            (b"assistant", _) => self.assistant(&at, out),
            (_, b"compact_boundary") => self.compaction(&at, out),
            (_, b"local_command") => self.local_command(&at, out),
            (_, b"turn_duration") => self.end_turn(
                Outcome::Completed,
                at.time,
                line.duration_ms,
                Str::default(),
                out,
            ),
            _ if record::is_ignored_system_line(line.subtype) => {}
            _ => out.unknown(&[line.kind, line.subtype], &self.version),
        }
    }

    /// Where a sub-agent's own file is gone, the copy of its line in here is the only record.
    fn progress(&mut self, outer: &Line, out: &mut Output) {
        let time = self.observe(outer, out);
        let line: Line = outer.progress.line.parse();
        let agent = outer
            .progress
            .agent_id
            .or(outer.parent_call_id)
            .or(Str(b"sidechain"));
        let at = Located {
            line: &line,
            agent,
            time: Time::parse(line.timestamp.0).unwrap_or(time),
        };
        match line.kind.0 {
            b"user" => self.user(&at, out),
            b"assistant" => self.assistant(&at, out),
            _ => {}
        }
    }

    /// Takes note of what a line says about its surroundings, and returns its time.
    fn observe(&mut self, line: &Line, out: &mut Output) -> Time {
        let mut changed = false;
        let mut update = |known: &mut String, seen: Str| {
            if !seen.is_empty() && seen != known.as_str() && seen.text() != *known {
                *known = seen.text().into();
                changed = true;
            }
        };
        update(&mut self.cwd, line.cwd);
        update(&mut self.branch, line.branch);
        update(&mut self.version, line.version);
        // A sub-agent's file keeps its first session id, and so does a copied prompt.
        if self.session.is_empty() || !line.is_sidechain && !self.is_marked_copy_of_prompt(line) {
            let before = self.session.len();
            if !line.session_id.is_empty() && line.session_id != self.session.as_str() {
                self.session = line.session_id.text().into();
                changed = true;
            } else if before == 0 {
                self.session = file_name(&self.source.path)
                    .split('.')
                    .next()
                    .unwrap_or_default()
                    .into();
            }
        }
        if changed {
            self.scope = None;
            if self.start.is_empty() {
                let of_parent = (line.is_sidechain && out.has_exclusions())
                    .then(|| self.start_of_parent())
                    .flatten();
                self.start = of_parent
                    .filter(|start| out.excludes(start))
                    .unwrap_or_else(|| self.cwd.clone());
            }
        }
        match Time::parse(line.timestamp.0) {
            Some(time) => self.time_ms = time.0,
            None if self.time_ms == 0 => self.time_ms = self.source.modified.0,
            None => {}
        }
        let first_ms = *self.begun_ms.get_or_insert(self.time_ms);
        let begun_ms = self
            .source
            .created
            .map_or(first_ms, |created| first_ms.max(created.0 - Time::MINUTE));
        out.follows_another_file |= self.time_ms < begun_ms - 200 && line.kind == "assistant";
        Time(self.time_ms)
    }

    /// Where the session of a sub-agent began. It may have moved on before it started the sub-agent.
    fn start_of_parent(&self) -> Option<String> {
        let mut places = self
            .source
            .path
            .ancestors()
            .skip(1)
            .map(|folder| folder.join(format!("{}.jsonl", self.session)));
        let mut buffer = LineBuffer::default();
        let (_, mut lines) =
            source::open(&places.find(|path| path.is_file())?, |_| None, &mut buffer).ok()?;
        loop {
            if let Some(cwd) = json::Raw(lines.next_line().ok()??.bytes)
                .parse::<Line>()
                .cwd
                .owned()
            {
                return Some(cwd);
            }
        }
    }

    fn version(&self) -> [u32; 3] {
        version_numbers(&self.version)
    }

    /// The scope of a line. It announces the session if this is the first that the file says of it.
    fn scope(&mut self, at: &Located, out: &mut Output) -> Scope {
        if let Some((agent, scope)) = &self.scope
            && agent == at.agent.0
        {
            return scope.clone();
        }
        let scope = self.new_scope(at.agent, out);
        self.scope = Some((at.agent.0.to_vec(), scope.clone()));
        if scope.wanted
            && at.agent != MODEL_CALLS
            && !self.announced.contains(&scope.context.session_id)
        {
            self.announce(at, &scope, out);
        }
        scope
    }

    fn new_scope(&self, agent: Str, out: &mut Output) -> Scope {
        let place = self.place();
        if agent == MODEL_CALLS {
            return out.scope(place);
        }
        if !agent.is_empty() {
            let session = subagent_session_id(&self.session, &agent.text());
            return out.scope(Place {
                session: &session,
                root: Some(&self.session),
                turn: Some(&session),
                ..place
            });
        }
        let turn = self.turn.as_ref();
        let session = turn
            .and_then(|turn| turn.made_by.as_deref())
            .unwrap_or(&self.session);
        out.scope(Place {
            session,
            turn: turn.map(|turn| turn.id.as_str()),
            ..place
        })
    }

    fn announce(&mut self, at: &Located, scope: &Scope, out: &mut Output) {
        let session_id = &scope.context.session_id;
        if self.announced.len() == 64 {
            self.announced.remove(1);
        }
        self.announced.push(session_id.clone());
        let client = at.line.entrypoint.owned().or(Some("claude-code".into()));
        let mut session = Session {
            cwd: Some(self.cwd.clone()),
            client,
            version: Str(self.version.as_bytes()).owned(),
            ..Session::default()
        };
        if !at.agent.is_empty() {
            let meta_path = self.source.path.with_extension("meta.json");
            let bytes = if meta_path.is_file() {
                std::fs::read(meta_path).unwrap_or_default()
            } else {
                Vec::new()
            };
            let meta: AgentMeta = json::Raw(&bytes).parse();
            let parent = meta
                .parent_agent_id
                .owned()
                .map(|agent| subagent_session_id(&self.session, &agent));
            session.parent_session_id = parent.or(Some(self.session.clone()));
            session.parent_call_id = meta.call_id.owned();
            session.subagent_type = meta.agent_type.owned();
        }
        out.session(
            scope,
            at.time,
            Id::of("claude session").with(session_id),
            session,
        );
        self.emit_title(out);
    }

    /// A fork's own scope, whoever made the turn that is being copied.
    fn own_scope(&self, out: &mut Output) -> Scope {
        out.scope(self.place())
    }

    fn place(&self) -> Place<'_> {
        let Claude {
            session,
            cwd,
            start,
            branch,
            ..
        } = self;
        Place {
            agent: crate::agents::claude::NAME,
            session,
            cwd,
            start,
            branch: Some(branch),
            ..Place::default()
        }
    }

    fn name(&mut self, title: Str, is_custom: bool, out: &mut Output) {
        let title = title.text();
        let hash = Id::of(&title).short();
        if hash != self.title.hash && (is_custom || !self.title.is_custom) {
            self.title = Title {
                waiting: out.brief(&title),
                hash,
                changes: self.title.changes + 1,
                is_custom,
            };
            self.emit_title(out);
        }
        self.title.is_custom |= is_custom;
    }

    fn emit_title(&mut self, out: &mut Output) {
        if self.cwd.is_empty() || self.title.waiting.is_none() {
            return;
        }
        let scope = self.own_scope(out);
        if scope.wanted && !self.announced.contains(&self.session) {
            return;
        }
        let id = Id::of("claude title")
            .with(&self.session)
            .with_number(self.title.hash)
            .with_number(self.title.changes);
        let session = Session {
            cwd: Some(self.start.clone()),
            title: self.title.waiting.take(),
            ..Session::default()
        };
        out.session(&scope, Time(self.time_ms), id, session);
    }

    fn compaction(&mut self, at: &Located, out: &mut Output) {
        if self.turn.is_none() && at.agent.is_empty() {
            self.opening_compaction_ms = at.time.0;
        }
        self.note_origin(at, out);
        let (scope, id) = (self.scope(at, out), self.line_id("claude compaction", at));
        let compaction = Compaction {
            trigger: at.line.compaction.trigger.owned(),
            tokens_before: at.line.compaction.tokens_before,
        };
        out.emit(
            &scope,
            at.time,
            id,
            Body::Compaction(compaction),
            Text::None,
        );
        out.mark(id, DedupScope::Global);
    }

    /// An id from the line's `uuid`, which copies keep. A made-up one may recur in other sessions.
    fn line_id(&self, namespace: &str, at: &Located) -> Id {
        let id = Id::of(namespace).with(at.line.uuid.0);
        match at.line.uuid.0.len() {
            0 => id.with(&self.session).with_number(at.time.0 as u64),
            1..16 => id.with_number(at.time.0 as u64),
            _ => id,
        }
    }
}
