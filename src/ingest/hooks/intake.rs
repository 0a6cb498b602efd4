//! Turns notes into `hook` events: permission prompts and their waits, and the ends of turns and sessions.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;

use super::{Note, PERMISSION_REQUEST, STOP, extra_roots, spool};
use crate::event::{
    AgentName, Batch, Body, Context, DedupScope, Event, Hook, Id, Kind, NewEvent, TextRange, Time,
    ToolResult,
};
use crate::os::Home;
use crate::os::Readers;
use crate::os::lock::Lock;
use crate::os::{read_json, write_json};
use crate::privacy::Rules;
use crate::store::{Added, Packer, Selection, Store};
use crate::team::{enrolment, folders};

/// A hook can fire before its transcript is read. Its note waits this long for that.
const READING_TIME: u64 = 6 * Time::MINUTE as u64;
/// The event that says how long a permission prompt held its call up.
const PERMISSION_WAIT: &str = "PermissionWait";

/// Stores what hooks have left since the last call, which follows each reading. Returns whether there was any.
pub fn take_in(home: &Home, rules: &Rules, store: &mut Store) -> Result<bool> {
    if spool::notes(home).is_none() {
        return Ok(false);
    }
    let _alone = Lock::wait(home, "hook-notes")?;
    let (notes, mut taken) = (spool::notes(home).unwrap_or_default(), Vec::new());
    let is_wanted = |note: &Note| {
        let repository = folders::project_at(&note.cwd)
            .repository
            .unwrap_or_default();
        rules.wants(&[&note.cwd.to_string_lossy(), &repository])
    };
    let (notes, unwanted): (Vec<_>, Vec<_>) =
        notes.into_iter().partition(|(_, note)| is_wanted(note));
    taken.extend(unwanted.into_iter().map(|(path, _)| path));
    extra_roots::remember(home, notes.iter().map(|(_, note)| note))?;
    let mut folders = HashSet::new();
    for (_, note) in notes.iter().filter(|(_, note)| folders.insert(&note.cwd)) {
        if let Err(error) = enrolment::enrol_by_hook(home, &note.cwd, &note.session, note.time) {
            tracing::debug!("{error:#}");
        }
    }

    let prompts_file = home.argos.join("hook-prompts.json");
    let saved_prompts: Vec<Note> = read_json(&prompts_file, "")
        .ok()
        .flatten()
        .unwrap_or_default();
    let mut prompts = saved_prompts.clone();
    prompts.retain(|prompt| Time::now().since(prompt.time) < 7 * Time::DAY as u64);
    let mut intake = Intake {
        store,
        prompts,
        sessions: HashMap::default(),
        batch: Batch::default(),
    };
    let mut waiting: HashSet<String> = HashSet::new();
    for (path, note) in notes {
        let is_taken = !waiting.contains(&note.session) && intake.take(&note)?;
        if is_taken || Time::now().since(note.time) > READING_TIME {
            taken.push(path);
        } else {
            waiting.insert(note.session);
        }
    }
    let Intake {
        prompts, mut batch, ..
    } = intake;
    let has_events = !batch.events.is_empty();
    if has_events {
        store.commit(
            [Packer::default().pack(&mut batch, Vec::new())?],
            &mut Added::default(),
        )?;
    }
    if prompts != saved_prompts {
        write_json(&prompts_file, &prompts, Readers::Owner)?;
    }
    spool::remove(home, &taken);
    Ok(has_events)
}

struct Intake<'a> {
    store: &'a Store,
    /// Permission requests whose calls have not ended.
    prompts: Vec<Note>,
    sessions: HashMap<String, Vec<Event>>,
    batch: Batch,
}

impl Intake<'_> {
    /// False if the note says something about a session that is not stored yet.
    fn take(&mut self, note: &Note) -> Result<bool> {
        let ends_call = matches!(note.name.as_str(), "PostToolUse" | "PostToolUseFailure");
        let is_its_prompt = |prompt: &Note| {
            ends_call
                && (&prompt.session, &prompt.tool, prompt.input_hash)
                    == (&note.session, &note.tool, note.input_hash)
        };
        let answered = self.prompts.iter().position(is_its_prompt);
        if answered.is_none() && !note.is_an_end() && note.name != PERMISSION_REQUEST {
            return Ok(true);
        }
        if self.events(&note.session)?.is_empty() {
            return Ok(false);
        }
        if let Some(prompt) = answered.map(|index| self.prompts.remove(index)) {
            let answer_time = Time(note.time.0 - note.run_ms as i64).max(prompt.time);
            self.end_wait(&prompt, answer_time, note.call_id.clone())?;
            return Ok(true);
        }
        if note.is_an_end() {
            self.end_refused_waits(note)?;
        } else {
            self.prompts.push(note.clone());
        }
        let Note {
            name,
            tool,
            call_id,
            reason,
            ..
        } = note.clone();
        self.emit(
            note,
            note.time,
            Hook {
                name,
                tool,
                call_id,
                reason,
                waited_ms: None,
            },
        )?;
        Ok(true)
    }

    /// No hook follows a call that was refused, but the transcript has its result.
    fn end_refused_waits(&mut self, end: &Note) -> Result<()> {
        for prompt in self
            .prompts
            .extract_if(.., |prompt| prompt.session == end.session)
            .collect::<Vec<_>>()
        {
            // Codex's hooks and its transcripts have different names for one tool.
            let fits =
                |result: &ToolResult| result.name == prompt.tool || prompt.agent == crate::agents::codex::NAME;
            let result = self
                .events(&end.session)?
                .iter()
                .find_map(|event| match &event.body {
                    Body::ToolResult(result) if event.time >= prompt.time && fits(result) => {
                        Some((event.time, result.call_id.clone()))
                    }
                    _ => None,
                });
            if let Some((time, call_id)) = result {
                self.end_wait(&prompt, time, Some(call_id))?;
            }
        }
        Ok(())
    }

    fn end_wait(&mut self, prompt: &Note, time: Time, call_id: Option<String>) -> Result<()> {
        let (tool, waited_ms) = (prompt.tool.clone(), Some(time.since(prompt.time)));
        self.emit(
            prompt,
            time,
            Hook {
                name: PERMISSION_WAIT.into(),
                tool,
                call_id,
                reason: None,
                waited_ms,
            },
        )
    }

    fn events(&mut self, session: &str) -> Result<&[Event]> {
        if !self.sessions.contains_key(session) {
            let kinds =
                Selection::of(&[Kind::Session, Kind::Prompt, Kind::Usage, Kind::ToolResult]);
            let selection = Selection {
                sessions: Some([session.into()].into()),
                ..kinds
            };
            self.sessions.insert(
                session.into(),
                self.store.events(&selection).collect::<Result<_>>()?,
            );
        }
        Ok(&self.sessions[session])
    }

    /// The event gets the project, branch and turn of what came just before the note.
    fn emit(&mut self, note: &Note, time: Time, hook: Hook) -> Result<()> {
        let events = self.events(&note.session)?;
        let before = events
            .iter()
            .rfind(|event| event.time <= note.time && event.context.turn_id.is_some());
        let Some(context) = before
            .or(events.last())
            .map(|event| Context::clone(&event.context))
        else {
            return Ok(());
        };
        let context = Context {
            turn_id: note.turn.clone().or(context.turn_id.clone()),
            ..context
        };
        let id = Id::of("hook").with(&note.session).with(&hook.name);
        // Codex tells a turn's end twice where it has both a hook and `notify`.
        let id = match &context.turn_id {
            Some(turn) if hook.name == STOP => id.with(turn),
            _ => id
                .with_number(note.time.0 as u64)
                .with_number(note.input_hash),
        };
        let (context, body) = (Arc::new(context), Body::Hook(hook));
        self.batch.events.push(NewEvent {
            id,
            time,
            context,
            body,
            text: TextRange::default(),
            seen: DedupScope::KnownSessionOnly,
        });
        Ok(())
    }
}
