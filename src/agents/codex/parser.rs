//! Which thread and turn each line belongs to.

use super::files::{NAME, TITLE_INDEX, named_thread};
use super::ignored::is_ignored;
use super::record::{Git, Line, Payload, Rare, SessionMeta, is_made_up};
use super::state::{CodexParser, ReplayedHistory, Timed, TimedCounts};
use crate::agents::context::{RawContext, ResolvedContext};
use crate::agents::emitter::Emitter;
use crate::agents::parser::Parser;
use crate::agents::places::file_name;
use crate::agents::problems::Problem;
use crate::event::{Id, Outcome, Session, Time};
use crate::json::{self, Integrity, Raw, Str};
use crate::project::{is_within, without_credentials};

impl Parser for CodexParser {
    fn record(&mut self, bytes: &[u8], out: &mut Emitter) {
        let earlier_events = out.batch().events.len();
        if json::for_each_record(bytes, |line, bytes| self.line(line, Raw(bytes), out))
            == Integrity::Damaged
        {
            out.problem(Problem::Damaged);
        }
        if self.file_time_ms != 0 {
            for event in &mut out.batch().events[earlier_events..] {
                self.untimed.rename(event);
            }
        }
    }

    /// The state is kept for now: a file that was emptied goes on without a new header.
    fn restart(&mut self) {
        self.has_begun = false;
    }

    fn save(&self) -> String {
        serde_json::to_string(self).expect("the state is plain data")
    }

    /// Titles count only for sessions that are stored.
    fn follows_another_file(&self) -> bool {
        self.is_title_index
    }

    fn holds_many_sessions(&self) -> bool {
        self.is_title_index
    }
}

impl CodexParser {
    fn line(&mut self, line: &Line, bytes: Raw, out: &mut Emitter) {
        let payload = &line.payload.value;
        if !line.payload.is_present {
            return self.bare_record(line, bytes, out);
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            if line.kind == "session_meta" {
                let meta = bytes.parse::<Rare>().payload.parse();
                let session = self.begin(&meta, line.timestamp, out);
                return self.announce(session, out);
            }
            self.begin_without_header();
            // These lines were read before, so what was open at their end is not open at their start.
            if Time::parse(line.timestamp.0).is_some_and(|time| time <= self.time()) {
                self.turn = None;
                self.ids_at_time = TimedCounts::default();
                self.context = None;
            }
        }
        if is_made_up(payload.turn_id)
            && matches!(payload.kind.0, b"task_started" | b"task_complete")
        {
            return;
        }
        let previous = Time(self.time_ms);
        self.advance(Time::parse(line.timestamp.0));
        if self.is_still_replayed(line, bytes, previous, out) {
            return self.meter.pass_over(line);
        }
        if self.is_imported(line) {
            self.withdraw_imported(line, out);
            return self.meter.pass_over(line);
        }
        match line.kind.0 {
            b"response_item" => self.response_item(payload, bytes, out),
            b"event_msg" => self.event(payload, bytes, out),
            b"token_usage_record" => self.usage_record(payload, out),
            b"turn_context" => self.turn_context(payload, out),
            b"compacted" => self.compaction(payload, out),
            b"session_meta" => {}
            _ => self.unless_ignored(&[line.kind], bytes, out),
        }
    }

    fn bare_record(&mut self, line: &Line, bytes: Raw, out: &mut Emitter) {
        let payload: Payload = bytes.parse();
        let rare: Rare = bytes.parse();
        if file_name(&self.file.path) == TITLE_INDEX {
            self.is_title_index = true;
            return self.title(payload.id, &rare, out);
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            if line.kind.is_empty() && !payload.id.is_empty() {
                self.begin(&bytes.parse(), line.timestamp, out);
                self.is_bare = true;
                return;
            }
            self.begin_without_header();
        }
        if !self.is_bare {
            self.unless_ignored(&[line.kind], bytes, out);
        } else if rare.record_type.is_empty() {
            // A millisecond for each line keeps them in order.
            self.move_to(self.time().plus(1));
            self.response_item(&payload, bytes, out);
        }
    }

    /// Starts anew at a header, and returns what that says of the session.
    fn begin(&mut self, meta: &SessionMeta, timestamp: Str, out: &Emitter) -> Session {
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
        let mut root = parent.clone();
        if subagent.is_some() && meta.root_id != meta.id {
            root = meta.root_id.owned().or(root);
        }
        // With a `history_base`, the parent's history is referred to and not copied.
        let refers_to_parent = !meta.history_base.is_null();
        let replayed = match meta.forked_from.owned() {
            Some(parent) if !refers_to_parent => Some(ReplayedHistory {
                parent,
                began_ms: Time::parse(timestamp.0).unwrap_or(self.file.modified).0,
                ..ReplayedHistory::default()
            }),
            _ => None,
        };
        *self = CodexParser {
            has_begun: true,
            session: meta.id.text().into(),
            root,
            is_subagent: subagent.is_some(),
            version: meta.version.text().into(),
            cwd: meta.cwd.text().into(),
            start: meta.cwd.text().into(),
            branch: meta
                .git
                .branch
                .owned()
                .map(|branch| out.masked_name(branch)),
            remote: without_credentials(&meta.git.remote.text()),
            replayed,
            file: std::mem::take(&mut self.file),
            ..CodexParser::default()
        };
        self.meter.next_is_counted = refers_to_parent;
        self.begin_without_header();
        self.advance(Time::parse(timestamp.0));
        Session {
            client: meta.originator.owned(),
            version: meta.version.owned(),
            forked_from: if parent.is_none() {
                meta.forked_from.owned()
            } else {
                None
            },
            parent_session_id: parent,
            subagent_type: subagent.and_then(|kind| {
                kind.string
                    .or(kind.other.other)
                    .or(kind.other.spawn.role)
                    .owned()
            }),
            ..Session::default()
        }
    }

    /// Takes the thread's id from the file's name, if nothing else gave it.
    fn begin_without_header(&mut self) {
        if self.session.is_empty() {
            self.session = named_thread(&self.file.path).into();
        }
    }

    fn announce(&mut self, session: Session, out: &mut Emitter) {
        self.is_announced = true;
        let context = self.context(out);
        let cwd = Some(self.cwd.clone()).filter(|cwd| !cwd.is_empty());
        out.session(
            &context,
            self.time(),
            self.namespace().with("session"),
            Session { cwd, ..session },
        );
    }

    fn title(&mut self, thread: Str, entry: &Rare, out: &mut Emitter) {
        let name = entry.thread_name.text();
        let Some(title) = out.brief(&name) else {
            return;
        };
        let context = out.resolve_session(NAME, &thread.text());
        let id = Id::of("codex title")
            .with(thread.0)
            .with(&*name)
            .with(entry.updated_at.0);
        let time = Time::parse(entry.updated_at.0).unwrap_or(self.file.modified);
        out.session(
            &context,
            time,
            id,
            Session {
                title: Some(title),
                ..Session::default()
            },
        );
    }

    fn response_item(&mut self, item: &Payload, bytes: Raw, out: &mut Emitter) {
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
            _ => self.unless_ignored(&[Str(b"response_item"), item.kind], bytes, out),
        }
    }

    /// An event, or in a paginated file the item that stands for one.
    fn event(&mut self, event: &Payload, bytes: Raw, out: &mut Emitter) {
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
            _ if item.starts_turn() => self.start_turn(item.turn_id.owned(), out),
            _ if item.is_prompt() => self.prompt(item, out),
            b"thread_goal_updated" => self.goal_updated(item, out),
            b"thread_settings_applied" => self.meter.apply_settings(item),
            b"patch_apply_end" | b"FileChange" => self.patch_ended(item, out),
            b"mcp_tool_call_end" | b"McpToolCall" => self.mcp_ended(item, out),
            b"CommandExecution" => self.command_ended(item, out),
            b"SubAgentActivity" => self.subagent_started(item),
            _ => self.unless_ignored(&[Str(b"event_msg"), item.kind], bytes, out),
        }
    }

    fn turn_context(&mut self, context: &Payload, out: &mut Emitter) {
        self.meter.set_model(context.model);
        let branch = context
            .git
            .parse::<Git>()
            .branch
            .owned()
            .map(|branch| out.masked_name(branch));
        if !context.cwd.is_empty() && context.cwd.text() != self.cwd || branch.is_some() {
            self.cwd = context.cwd.owned().unwrap_or(self.cwd.clone());
            self.branch = branch.or(self.branch.take());
            self.context = None;
        }
        // It is never mirrored, so a review that is still open was killed.
        if (self.review.take().is_some() || self.turn.is_none()) && !context.turn_id.is_empty() {
            self.start_turn(context.turn_id.owned(), out);
        }
    }

    fn unless_ignored(&self, path: &[Str], bytes: Raw, out: &mut Emitter) {
        if !path.last().is_some_and(|kind| is_ignored(*kind)) {
            out.unknown_record(path, &self.version, bytes.0);
        }
    }

    /// Moves on to a line's time. Until a line has one, the file's own stands in.
    fn advance(&mut self, time: Option<Time>) {
        if let Some(time) = time {
            self.file_time_ms = 0;
            self.move_to(time);
        } else if self.time_ms == 0 {
            self.file_time_ms = self.file.modified.0;
            self.time_ms = self.file_time_ms;
        }
    }

    fn move_to(&mut self, time: Time) {
        if time != self.time() {
            self.time_ms = time.0;
            self.ids_at_time = TimedCounts::default();
        }
    }

    /// The time as ids have it: a file's own time changes with a touch, so it is left out.
    pub(super) fn id_time(&self) -> Time {
        Time(self.time_ms - self.file_time_ms)
    }

    pub(super) fn time(&self) -> Time {
        Time(self.time_ms)
    }

    pub(super) fn namespace(&self) -> Id {
        Id::of("codex").with(&self.session)
    }

    /// A migration renumbers items and keeps times, so the time is what names these.
    pub(super) fn timed_id(&mut self, kind: Timed) -> Id {
        let id_time = self.id_time();
        let count = match kind {
            Timed::Prompt => &mut self.ids_at_time.prompts,
            Timed::Reply => &mut self.ids_at_time.replies,
            Timed::Search => &mut self.ids_at_time.searches,
            Timed::Compaction => &mut self.ids_at_time.compactions,
        };
        *count += 1;
        let parts = [kind as u64, id_time.0 as u64, *count];
        self.namespace()
            .with(parts.map(u64::to_le_bytes).as_flattened())
    }

    pub(super) fn context(&mut self, out: &mut Emitter) -> ResolvedContext {
        if !self.is_announced {
            self.announce(Session::default(), out);
        }
        if let Some(context) = &self.context {
            return context.clone();
        }
        let is_in_first_repository = is_within(&self.cwd, &self.start);
        let context = out.resolve(RawContext {
            agent: NAME,
            session: &self.session,
            root: self.root.as_deref(),
            turn: self.turn.as_ref().map(|turn| turn.id.as_str()),
            cwd: &self.cwd,
            start: &self.start,
            remote: if is_in_first_repository {
                self.remote.as_deref()
            } else {
                None
            },
            branch: self.branch.as_deref(),
        });
        self.context.insert(context).clone()
    }
}
