//! Brings the server up to date with one session, a step at a time. No step waits.
//!
//! A step first settles the last upload against what the server shows, and only then may `send` another.

use super::api::Trouble;
use super::client::{Client, ReadBack};
use super::enrolment::Enrolment;
use super::queue::Entry;
use super::remote::{Arrival, Contents, ReadAccess, RemoteState, SyncStatus};
use super::wire::{self, MAX_NAME};
use crate::event::Time;
use crate::store::Store;
use crate::store::team::{Activity, Durability, RemoteKey};

pub enum Progress {
    /// The server has the events up to this `seq`, or is not to have them.
    Done(u64),
    /// The server has all but a request that may still be revised.
    Held,
    /// An upload was accepted, or is worth another try in a smaller form.
    Sent,
    /// An upload is unconfirmed. Look again in so many milliseconds.
    Waiting(i64),
}

impl Progress {
    /// Looks less and less often for an upload that was sent at `time`. `None` once it has had
    /// `settle` milliseconds.
    pub fn awaiting(time: Time, settle: i64) -> Option<Progress> {
        let age = Time::now().since(time) as i64;
        (age < settle).then(|| Progress::Waiting((age / 2).max(50).min(settle - age)))
    }
}

pub struct SessionSync<'a> {
    pub client: &'a mut Client,
    pub store: &'a Store,
    pub enrolment: &'a Enrolment,
    pub activity: &'a Activity,
    pub agent: &'static str,
    /// Fails if what was read may no longer leave.
    pub ensure_current: &'a dyn Fn() -> anyhow::Result<()>,
    pub status: SyncStatus,
    pub remote: RemoteState,
}

impl<'a> SessionSync<'a> {
    pub fn open(
        client: &'a mut Client,
        store: &'a Store,
        entry: &'a Entry,
        ensure_current: &'a dyn Fn() -> anyhow::Result<()>,
    ) -> Result<SessionSync<'a>, Trouble> {
        let key = key(&entry.enrolment, &entry.activity);
        Ok(SessionSync {
            client,
            store,
            enrolment: &entry.enrolment,
            activity: &entry.activity,
            agent: entry.agent,
            ensure_current,
            status: store.team_status(key)?,
            remote: store.team_state(key)?,
        })
    }

    pub fn step(mut self) -> Result<Progress, Trouble> {
        let progress = self.advance();
        match &progress {
            Ok(Progress::Done(seq)) => {
                self.status.synced_seq = *seq;
                self.status.since = self.since();
                self.status.trouble = None;
            }
            Ok(Progress::Held) => self.status.trouble = None,
            Err(Trouble::Local(reason)) => self.status.trouble = Some(reason.clone()),
            _ => {}
        }
        self.save(Durability::Usual)?;
        progress
    }

    pub fn save(&self, durability: Durability) -> anyhow::Result<()> {
        let key = key(self.enrolment, self.activity);
        self.store
            .save_team_state(key, &self.status, &self.remote, durability)
    }

    /// The time from which the enrolment lets this session's events leave.
    pub fn since(&self) -> Time {
        self.enrolment.since(&self.activity.session)
    }

    /// The session's id on the server.
    pub fn remote_id(&self) -> String {
        wire::storable(&self.activity.session, MAX_NAME)
    }

    fn advance(&mut self) -> Result<Progress, Trouble> {
        let left_alone = Progress::Done(self.activity.last_seq);
        if self.status.access == ReadAccess::Deleted {
            return Ok(left_alone);
        }
        let project = &self.enrolment.project_id;
        let id = self.remote_id();
        let mut read = self.client.read_back(project, &id)?;
        // A stale slug and lost access look like a session that is absent or another's.
        let is_expected = self.remote.was_seen || self.remote.pending.is_some();
        if matches!(read, ReadBack::Foreign) || matches!(read, ReadBack::Absent) && is_expected {
            self.client.forget_access(project);
            read = self.client.read_back(project, &id)?;
        }
        let was_forbidden = self.status.access == ReadAccess::Forbidden;
        self.status.access = match read {
            ReadBack::Absent if self.remote.was_seen => ReadAccess::Deleted,
            ReadBack::Found(_) | ReadBack::Absent => ReadAccess::Readable,
            ReadBack::Foreign => ReadAccess::Foreign,
            ReadBack::Forbidden => ReadAccess::Forbidden,
            ReadBack::TooLarge => ReadAccess::TooLarge,
        };
        // What was held back is due now, also for the next process if this one is stopped.
        if was_forbidden && self.status.access != ReadAccess::Forbidden {
            self.status.synced_seq = 0;
        }
        let early = match (self.status.access, read) {
            (ReadAccess::Deleted | ReadAccess::Foreign, _) => Some(left_alone),
            (ReadAccess::Forbidden | ReadAccess::TooLarge, _) => self.sync_unverified(),
            (ReadAccess::Readable, ReadBack::Found(stored)) => self.compare(stored.into())?,
            (ReadAccess::Readable, _) => self.compare(Contents::default())?,
        };
        early.map_or_else(|| self.send_what_is_missing(), Ok)
    }

    /// Settles the pending upload against what the server shows. `None` if more may be sent now.
    fn compare(&mut self, now: Contents) -> Result<Option<Progress>, Trouble> {
        let since = self.since();
        let remote = &mut self.remote;
        remote.was_seen |= now.events > 0;
        let mut completes = None;
        let mut is_lost = false;
        let mut expected_rows = remote.contents.rows.len();
        if let Some(pending) = &remote.pending {
            let arrival = remote.arrival(pending, &now);
            let settle = if pending.has_failed && arrival == Arrival::Nothing {
                self.client.settle / 10
            } else {
                self.client.settle
            };
            is_lost = arrival != Arrival::All;
            if is_lost && let Some(waiting) = Progress::awaiting(pending.time, settle) {
                return Ok(Some(waiting));
            }
            if arrival != Arrival::Nothing {
                remote.reported.extend(&pending.counted);
            }
            expected_rows += pending.rows.len();
            if remote.is_verified && remote.since == Some(since) {
                completes = pending.completes;
            }
        }
        self.status.has_other_writer |= remote.is_verified && now.rows.len() > expected_rows;
        self.status.held = 0;
        if remote.since.is_none() {
            remote.reported_until = now.span.unwrap_or_default().1;
        }
        remote.contents = now;
        remote.pending = None;
        remote.is_verified = true;
        remote.unseen_until = Time(0);
        if is_lost {
            let reason = self.status.trouble.take();
            return Err(Trouble::Local(
                reason.unwrap_or("the server did not store an upload".into()),
            ));
        }
        Ok(completes.map(Progress::Done))
    }

    /// As `compare`, without reading back. A 202 must do, and usage that may have arrived is held
    /// rather than repeated.
    fn sync_unverified(&mut self) -> Option<Progress> {
        let remote = &mut self.remote;
        remote.is_verified = false;
        if remote.since.is_none() {
            remote.unseen_until = self.enrolment.enrolled.max(self.client.lost_until);
            remote.reported_until = remote.unseen_until;
        }
        let pending = remote.pending.as_ref()?;
        // Two sets of messages that overlap in the server are both kept.
        let settle = if pending.is_accepted || pending.has_failed {
            self.client.settle / 10
        } else {
            self.client.settle
        };
        if pending.messages.is_some()
            && let Some(waiting) = Progress::awaiting(pending.time, settle)
        {
            return Some(waiting);
        }
        self.status.held += u64::from(!pending.is_accepted);
        let pending = remote.pending.take()?;
        remote.assume(pending);
        None
    }
}

fn key<'a>(enrolment: &'a Enrolment, activity: &'a Activity) -> RemoteKey<'a> {
    RemoteKey {
        project: &enrolment.project_id,
        session: &activity.session,
    }
}
