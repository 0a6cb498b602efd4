//! Turns the status lines' records into `rate_limit` events, one for each change of the account's figures.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::limit_record::{LimitRecord, SPOOL};
use crate::agents::{Disk, Emitter, RawContext, Text, Verdict};
use crate::event::{AgentName, Body, Context, Id, Kind, RateLimit, Time, Window};
use crate::os::Home;
use crate::os::lock::Lock;
use crate::privacy::Rules;
use crate::store::{Added, Packer, Selection, Store};

/// No reading holds for longer: a limit on spending may be monthly.
const LONGEST_WINDOW: i64 = 31 * Time::DAY;
const LOCK: &str = "limit-notes";

/// Stores what status lines have left since the last call. Returns whether that made events.
pub fn ingest_limits(home: &Home, rules: &Rules, store: &mut Store) -> Result<bool> {
    if !SPOOL.exists(home) {
        return Ok(false);
    }
    let _alone = Lock::wait(home, LOCK)?;
    let mut out = Emitter::new(rules, &Disk);
    let mut allowed = Vec::new();
    let mut taken = Vec::new();
    for (path, record) in SPOOL.records(home) {
        out.begin_source();
        let is_allowed = out.resolve(record.place()).is_allowed();
        let is_current = Time::now().since(record.time) < LONGEST_WINDOW as u64;
        if is_current && matches!(out.verdict(), Verdict::InDoubt(_)) {
            continue;
        }
        taken.push(path);
        if is_allowed {
            allowed.push(record);
        }
    }
    if let Some(first) = allowed.first() {
        let mut latest = Latest::stored(store, first.time.plus(-LONGEST_WINDOW))?;
        for record in allowed {
            if latest.is_changed_by(&record) {
                latest.note(record.agent, record.time, &record.limit);
                emit(store, record, &mut out)?;
            }
        }
    }
    let has_events = !out.batch().events.is_empty();
    if has_events {
        let packed = Packer::new(rules).pack(out.batch(), Vec::new())?;
        store.commit([packed], &mut Added::default())?;
    }
    SPOOL.remove(home, &taken);
    Ok(has_events)
}

/// Removes the waiting records of these sessions.
pub(super) fn forget(home: &Home, sessions: &HashSet<String>) -> Result<()> {
    let _alone = Lock::wait(home, LOCK)?;
    SPOOL.remove_where(home, |record| sessions.contains(&record.session));
    Ok(())
}

impl LimitRecord {
    fn place(&self) -> RawContext<'_> {
        RawContext {
            start: &self.start,
            ..RawContext::new(self.agent, &self.session, &self.cwd)
        }
    }
}

/// The latest reading of each limit, by its agent and id.
#[derive(Default)]
struct Latest(BTreeMap<(AgentName, Option<String>), Reading>);

struct Reading {
    time: Time,
    windows: Vec<Window>,
}

impl Latest {
    fn stored(store: &Store, since: Time) -> Result<Latest> {
        let selection = Selection {
            since: Some(since),
            until: Some(Time::now().plus(1)),
            ..Selection::of(&[Kind::RateLimit])
        };
        let mut latest = Latest::default();
        store.scan(&selection, |event| {
            if let Body::RateLimit(limit) = &event.body {
                latest.note(event.context.site.agent, event.time, limit);
            }
        })?;
        Ok(latest)
    }

    fn note(&mut self, agent: AgentName, time: Time, limit: &RateLimit) {
        let key = (agent, limit.limit_id.clone());
        if self.0.get(&key).is_none_or(|known| known.time <= time) {
            let windows = limit.windows().cloned().collect();
            self.0.insert(key, Reading { time, windows });
        }
    }

    /// Every session is handed the same account's figures, and an idle one keeps its old ones.
    fn is_changed_by(&self, record: &LimitRecord) -> bool {
        let Some(known) = self.0.get(&(record.agent, record.limit.limit_id.clone())) else {
            return true;
        };
        let is_new = |window| !known.windows.contains(window);
        let is_behind = |window: &Window| known.windows.iter().any(|known| window.is_behind(known));
        let is_outdated = record.may_be_old && record.limit.windows().any(is_behind);
        record.time > known.time && !is_outdated && record.limit.windows().any(is_new)
    }
}

/// The event gets the site and the turn of its session's latest prompt, if that is stored.
fn emit(store: &Store, record: LimitRecord, out: &mut Emitter) -> Result<()> {
    let selection = Selection {
        sessions: Some([record.session.clone()].into()),
        until: Some(record.time.plus(1)),
        ..Selection::of(&[Kind::Prompt])
    };
    let mut prompted = None;
    store.scan(&selection, |event| prompted = Some(event.context))?;
    let context = match prompted {
        Some(context) => out.resolve_stored(Context::clone(&context)),
        None => out.resolve(record.place()),
    };
    let id = Id::of("status line")
        .with(&record.session)
        .with(record.limit.limit_id.as_deref().unwrap_or_default())
        .with_number(record.time.0 as u64);
    let body = Body::RateLimit(record.limit);
    out.emit(&context, record.time, id, body, Text::None);
    Ok(())
}
