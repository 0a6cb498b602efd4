//! Turns records into `hook` events: permission requests and their waits, and the ends of turns and sessions.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;

use super::record::{HookRecord, SPOOL};
use super::{extra_roots, limit_intake};
use crate::agents::{self, Disk, Emitter, HookEvent, Text, Verdict};
use crate::event::{Body, Context, Event, Hook, HookName, Id, Kind, Time};
use crate::os::lock::Lock;
use crate::os::{Home, Readers, read_json, write_json};
use crate::privacy::Rules;
use crate::store::{Added, Packer, Selection, Store};

/// A hook can fire before its transcript is read. Its record waits this long for that.
const READING_TIME: u64 = 6 * Time::MINUTE as u64;
/// A permission request whose call has not ended by then is given up, and so is a record in doubt.
const LONGEST_WAIT: u64 = 7 * Time::DAY as u64;
const LOCK: &str = "hook-notes";

#[derive(Default)]
pub struct HookIntake {
    pub has_events: bool,
    /// One for each folder that a hook ran in.
    pub sightings: Vec<Sighting>,
}

/// A session that a hook saw at work in an allowed folder.
pub struct Sighting {
    pub cwd: PathBuf,
    pub session_id: String,
    pub time: Time,
}

/// Stores what hooks have left since the last call, which follows each reading.
pub fn ingest(home: &Home, rules: &Rules, store: &mut Store) -> Result<HookIntake> {
    if !SPOOL.exists(home) {
        return Ok(HookIntake::default());
    }
    let _alone = Lock::wait(home, LOCK)?;
    let mut out = Emitter::new(rules, &Disk);
    let mut records = Vec::new();
    let mut taken = Vec::new();
    for (path, record) in SPOOL.records(home) {
        let cwd = record.payload.cwd.clone().unwrap_or_default();
        out.begin_source();
        if out.allows_folder(record.agent, &cwd.to_string_lossy()) {
            records.push((path, record));
        } else if !matches!(out.verdict(), Verdict::InDoubt(_))
            || Time::now().since(record.time) > LONGEST_WAIT
        {
            taken.push(path);
        }
    }
    extra_roots::remember(home, records.iter().map(|(_, record)| record))?;
    let sightings = sightings(records.iter().map(|(_, record)| record));

    let saved_requests = open_requests(home);
    let mut requests = saved_requests.clone();
    requests.retain(|request| Time::now().since(request.time) < LONGEST_WAIT);
    let mut intake = Intake {
        store,
        requests,
        sessions: HashMap::default(),
        out,
    };
    let mut waiting = HashSet::new();
    for (path, record) in records {
        let is_taken = !waiting.contains(&record.payload.session) && intake.take(&record)?;
        if is_taken || Time::now().since(record.time) > READING_TIME {
            taken.push(path);
        } else {
            waiting.insert(record.payload.session);
        }
    }
    let Intake {
        requests, mut out, ..
    } = intake;
    let has_events = !out.batch().events.is_empty();
    if has_events {
        let packed = Packer::new(rules).pack(out.batch(), Vec::new())?;
        store.commit([packed], &mut Added::default())?;
    }
    if requests != saved_requests {
        write_json(&requests_file(home), &requests, Readers::Owner)?;
    }
    SPOOL.remove(home, &taken);
    Ok(HookIntake {
        has_events,
        sightings,
    })
}

/// Removes all that hooks and status lines have left of these sessions outside the store.
pub fn forget(home: &Home, sessions: &HashSet<String>) -> Result<()> {
    let _alone = Lock::wait(home, LOCK)?;
    SPOOL.remove_where(home, |record| sessions.contains(&record.payload.session));
    limit_intake::forget(home, sessions)?;
    if requests_file(home).exists() {
        let mut requests = open_requests(home);
        requests.retain(|request| !sessions.contains(&request.payload.session));
        write_json(&requests_file(home), &requests, Readers::Owner)?;
    }
    extra_roots::forget(home, sessions)
}

fn requests_file(home: &Home) -> PathBuf {
    home.argos.join("hook-prompts.json")
}

/// The permission requests whose calls had not ended at the last intake.
fn open_requests(home: &Home) -> Vec<HookRecord> {
    read_json(&requests_file(home), "")
        .ok()
        .flatten()
        .unwrap_or_default()
}

fn sightings<'a>(records: impl Iterator<Item = &'a HookRecord>) -> Vec<Sighting> {
    let mut sightings: Vec<Sighting> = Vec::new();
    for record in records {
        if let Some(cwd) = &record.payload.cwd
            && sightings.iter().all(|known| known.cwd != *cwd)
        {
            sightings.push(Sighting {
                cwd: cwd.clone(),
                session_id: record.payload.session.clone(),
                time: record.time,
            });
        }
    }
    sightings
}

struct Intake<'a, 'r> {
    store: &'a Store,
    /// Permission requests whose calls have not ended.
    requests: Vec<HookRecord>,
    sessions: HashMap<String, Vec<Event>>,
    out: Emitter<'r>,
}

impl Intake<'_, '_> {
    /// False if the record says something about a session that is not stored yet.
    fn take(&mut self, record: &HookRecord) -> Result<bool> {
        let payload = &record.payload;
        let name = match payload.event {
            HookEvent::PermissionRequest => HookName::PermissionRequest,
            HookEvent::Stop => HookName::Stop,
            HookEvent::SessionEnd => HookName::SessionEnd,
            HookEvent::PostToolUse => return self.end_granted_wait(record).map(|()| true),
            HookEvent::Other => return Ok(true),
        };
        if self.events(&payload.session)?.is_empty() {
            return Ok(false);
        }
        if record.is_an_end() {
            self.end_refused_waits(&payload.session)?;
        } else {
            let mut request = record.clone();
            request.payload.cwd = None;
            request.payload.transcript = None;
            self.requests.push(request);
        }
        let hook = Hook {
            name,
            tool: payload.tool.clone(),
            call_id: payload.call_id.clone(),
            reason: payload.reason.clone(),
            waited_ms: None,
        };
        self.emit(record, record.time, hook)?;
        Ok(true)
    }

    /// A call that has run ends the wait for its permission, if it had to ask.
    fn end_granted_wait(&mut self, record: &HookRecord) -> Result<()> {
        let call = &record.payload;
        let asked = self.requests.iter().position(|request| {
            let request = &request.payload;
            request.session == call.session
                && request.tool == call.tool
                && request.input_hash == call.input_hash
        });
        let Some(index) = asked else { return Ok(()) };
        let request = self.requests.remove(index);
        let answered = record.time.plus(-(call.run_ms as i64)).max(request.time);
        self.end_wait(&request, answered, call.call_id.clone())
    }

    /// No hook follows a call that was refused, but the transcript has its result.
    fn end_refused_waits(&mut self, session: &str) -> Result<()> {
        let refused: Vec<_> = self
            .requests
            .extract_if(.., |request| request.payload.session == session)
            .collect();
        for request in refused {
            let hooks = agents::named(request.agent).and_then(|agent| agent.hooks());
            let names_differ = hooks.is_some_and(|hooks| !hooks.names_tools_as_transcripts());
            let result = self
                .events(session)?
                .iter()
                .find_map(|event| match &event.body {
                    Body::ToolResult(result)
                        if event.time >= request.time
                            && (names_differ || result.name == request.payload.tool) =>
                    {
                        Some((event.time, result.call_id.clone()))
                    }
                    _ => None,
                });
            if let Some((time, call_id)) = result {
                self.end_wait(&request, time, Some(call_id))?;
            }
        }
        Ok(())
    }

    fn end_wait(
        &mut self,
        request: &HookRecord,
        time: Time,
        call_id: Option<String>,
    ) -> Result<()> {
        let hook = Hook {
            name: HookName::PermissionWait,
            tool: request.payload.tool.clone(),
            call_id,
            reason: None,
            waited_ms: Some(time.since(request.time)),
        };
        self.emit(request, time, hook)
    }

    fn events(&mut self, session: &str) -> Result<&[Event]> {
        if !self.sessions.contains_key(session) {
            let selection = Selection {
                sessions: Some([session.into()].into()),
                ..Selection::of(&[Kind::Session, Kind::Prompt, Kind::Usage, Kind::ToolResult])
            };
            let events = self.store.events(&selection).collect::<Result<_>>()?;
            self.sessions.insert(session.into(), events);
        }
        Ok(&self.sessions[session])
    }

    /// The event gets the site and the turn of what came just before the record.
    fn emit(&mut self, record: &HookRecord, time: Time, mut hook: Hook) -> Result<()> {
        let payload = &record.payload;
        let events = self.events(&payload.session)?;
        let before = events
            .iter()
            .rfind(|event| event.time <= record.time && event.context.turn_id.is_some());
        let Some(event) = before.or(events.last()) else {
            return Ok(());
        };
        let mut context = Context::clone(&event.context);
        if payload.turn.is_some() {
            context.turn_id.clone_from(&payload.turn);
        }
        let id = Id::of("hook")
            .with(&payload.session)
            .with(<&str>::from(hook.name));
        // An agent may tell a turn's end in two ways.
        let id = match &context.turn_id {
            Some(turn) if hook.name == HookName::Stop => id.with(turn),
            _ => id
                .with_number(record.time.0 as u64)
                .with_number(payload.input_hash),
        };
        hook.tool = hook.tool.map(|tool| self.out.masked_name(tool));
        hook.reason = hook.reason.map(|reason| self.out.masked_name(reason));
        let context = self.out.resolve_stored(context);
        self.out
            .emit(&context, time, id, Body::Hook(hook), Text::None);
        Ok(())
    }
}
