//! Which sessions the server is behind on, and when each should be sent.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;

use super::enrolment::{Enrolment, Enrolments};
use super::folders;
use super::ledger::Standing;
use super::session::{ends_turn, is_work};
use crate::event::{Body, Event, Kind, Time};
use crate::store::Store;
use crate::store::team::{Activity, Family};

/// Every upload repeats all messages, so a session waits for its turn's end, or for this much silence.
const SILENCE_IN_TURN: i64 = 30_000;
const SILENCE_AFTER_TURN: i64 = 2000;
const FIRST_BACKOFF: i64 = 250;
const MAX_BACKOFF: i64 = 5 * Time::MINUTE;

/// A session that may be shipped.
pub struct Enrolled<'a> {
    pub family: Family,
    pub enrolment: &'a Enrolment,
    pub standing: Standing,
}

impl<'a> Enrolled<'a> {
    pub fn all(store: &Store, enrolments: &'a Enrolments) -> Result<Vec<Enrolled<'a>>> {
        store
            .team_families()?
            .into_iter()
            .filter_map(|family| Enrolled::of(store, enrolments, family).transpose())
            .collect()
    }

    fn of(
        store: &Store,
        enrolments: &'a Enrolments,
        family: Family,
    ) -> Result<Option<Enrolled<'a>>> {
        let has_news = |enrolment: &&Enrolment| {
            family.last_time > Time(0) && family.last_time >= enrolment.since(&family.session)
        };
        let Some(enrolment) = enrolments.covering(&family.site).filter(has_news) else {
            return Ok(None);
        };
        let standing = store.team_standing(&enrolment.project_id, &family.session)?;
        Ok(Some(Enrolled {
            family,
            enrolment,
            standing,
        }))
    }

    pub fn is_behind(&self) -> bool {
        self.family.last_seq > self.standing.synced_seq
            || self.enrolment.since(&self.family.session) < self.standing.since
    }
}

#[derive(Default)]
pub struct Entry {
    pub enrolment: Enrolment,
    pub seq: u64,
    /// When it goes if nothing more happens in it.
    silent_at: Time,
    /// When it goes whatever happens: a turn has ended, or it is being sent.
    pub next_step: Option<Time>,
    is_in_turn: bool,
    /// Its latest turn's end, which must not wait for silence.
    turn_end: u64,
    /// How often the whole server seemed down at its step. It then goes last, in case it is the cause.
    pub stalls: u32,
    pub failures: u32,
    pub trouble: Option<String>,
}

impl Entry {
    pub fn due(&self) -> Time {
        self.next_step.unwrap_or(self.silent_at)
    }

    pub fn fail(&mut self, reason: String) {
        self.next_step = Some(Time(
            Time::now().0 + (FIRST_BACKOFF << self.failures.min(16)).min(MAX_BACKOFF),
        ));
        (self.failures, self.trouble) = (self.failures + 1, Some(reason));
    }
}

#[derive(Default)]
pub struct Queue {
    pub entries: HashMap<String, Entry>,
}

impl Queue {
    pub fn add(
        &mut self,
        Enrolled {
            family, enrolment, ..
        }: Enrolled,
    ) -> &mut Entry {
        let new = || Entry {
            enrolment: enrolment.clone(),
            ..Entry::default()
        };
        let entry = self.entries.entry(family.session).or_insert_with(new);
        entry.seq = family.last_seq;
        entry
    }

    /// Takes note of the events after the cursor.
    pub fn follow(
        &mut self,
        store: &mut Store,
        enrolments: &Enrolments,
        events: &[Event],
    ) -> Result<()> {
        let mut by_session: BTreeMap<&str, Vec<&Event>> = BTreeMap::new();
        let matters = |body: &Body| {
            is_work(body) || ends_turn(body) || matches!(body.kind(), Kind::Session | Kind::Skill)
        };
        for event in events.iter().filter(|event| matters(&event.body)) {
            by_session
                .entry(&event.context.session_id)
                .or_default()
                .push(event);
        }
        if by_session.is_empty() {
            return Ok(());
        }
        let activities: Vec<_> = by_session
            .iter()
            .map(|(session, events)| activity(session, events))
            .collect();
        let families = store
            .note_team_activity(&activities)
            .map_err(|error| store.explain(error))?;
        for ((session, events), family) in by_session.into_iter().zip(families) {
            let (top, now) = (family.session.clone(), Time::now());
            if session != top {
                self.entries.remove(session);
            }
            let Some(enrolled) =
                Enrolled::of(store, enrolments, family)?.filter(Enrolled::is_behind)
            else {
                self.entries.remove(&top);
                continue;
            };
            let own_events = || events.iter().rev().filter(|_| session == top);
            let turn_end = own_events().find(|event| ends_turn(&event.body));
            let entry = self.add(enrolled);
            entry.turn_end = turn_end.map_or(entry.turn_end, |event| event.seq);
            entry.next_step = entry.next_step.or(turn_end.map(|_| now));
            let latest = own_events().find_map(|event| match event.body {
                Body::Prompt(_) | Body::ToolCall(_) | Body::ToolResult(_) => Some(true),
                Body::Reply(_) | Body::TurnEnd(_) => Some(false),
                _ => None,
            });
            entry.is_in_turn = latest.unwrap_or(entry.is_in_turn);
            entry.silent_at = Time(
                now.0
                    + if entry.is_in_turn {
                        SILENCE_IN_TURN
                    } else {
                        SILENCE_AFTER_TURN
                    },
            );
        }
        Ok(())
    }

    /// The server has the session up to `seq`. It stays queued if it has grown since.
    pub fn finish(&mut self, session: &str, seq: u64) {
        match self.entries.get_mut(session) {
            Some(entry) if entry.seq > seq => {
                (entry.next_step, entry.failures, entry.trouble) =
                    ((entry.turn_end > seq).then(Time::now), 0, None);
            }
            _ => drop(self.entries.remove(session)),
        }
    }

    /// The sessions to work on now, the most recent first, so that history does not hold up live ones.
    pub fn due(&self) -> Vec<(u64, String)> {
        let now = Time::now();
        let mut due: Vec<_> = self
            .entries
            .iter()
            .filter(|(_, entry)| entry.due() <= now)
            .collect();
        due.sort_unstable_by_key(|(_, entry)| (entry.stalls, Reverse(entry.seq)));
        due.into_iter()
            .map(|(session, entry)| (entry.seq, session.clone()))
            .collect()
    }
}

fn activity(session: &str, events: &[&Event]) -> Activity {
    let site = |event: &&Event| {
        let Body::Session(about) = &event.body else {
            return None;
        };
        Some(folders::site(
            about.cwd.as_deref()?,
            event.context.site.checkout.as_deref(),
            about.repository.as_deref(),
        ))
    };
    Activity {
        session: session.into(),
        parent: events
            .iter()
            .find_map(|event| event.context.root_session_id.clone()),
        site: events.iter().find_map(site),
        last_seq: events.last().map_or(0, |event| event.seq),
        last_time: events
            .iter()
            .filter(|event| is_work(&event.body))
            .map(|event| event.time)
            .max()
            .unwrap_or_default(),
    }
}
