//! Brings the server up to date with one session, a step at a time. No step waits.
//!
//! A step first settles the last request against what the server shows, and only then may `send` another.

use super::api::Trouble;
use super::enrolment::Enrolment;
use super::ledger::{Contents, Ledger, Sight, Standing};
use super::link::{Link, ReadBack};
use super::wire::{self, MAX_NAME};
use crate::event::Time;
use crate::store::Store;

pub enum Step {
    /// The server has the events up to this `seq`, or is not to have them.
    Done(u64),
    /// A request was accepted, or is worth another try in a smaller form.
    Sent,
    /// A request is unconfirmed. Look again in so many milliseconds.
    Waiting(i64),
}

impl Step {
    /// Looks less and less often for a request that was sent at `time`. `None` once it has had `settle` milliseconds.
    pub fn awaiting(time: Time, settle: i64) -> Option<Step> {
        let age = Time::now().since(time) as i64;
        (age < settle).then(|| Step::Waiting((age / 2).max(50).min(settle - age)))
    }
}

pub struct Sync<'a> {
    pub link: &'a mut Link,
    pub store: &'a Store,
    pub enrolment: &'a Enrolment,
    pub session: &'a str,
    /// The session's latest event that the sink has heard of.
    pub seq: u64,
    pub standing: Standing,
    pub ledger: Ledger,
}

impl Sync<'_> {
    pub fn step(
        link: &mut Link,
        store: &Store,
        enrolment: &Enrolment,
        session: &str,
        seq: u64,
    ) -> Result<Step, Trouble> {
        let standing = store.team_standing(&enrolment.project_id, session)?;
        let ledger = store.team_ledger(&enrolment.project_id, session)?;
        let mut sync = Sync {
            link,
            store,
            enrolment,
            session,
            seq,
            standing,
            ledger,
        };
        let step = sync.advance();
        match &step {
            Ok(Step::Done(seq)) => {
                sync.standing.synced_seq = *seq;
                sync.standing.since = enrolment.since(session);
                sync.standing.trouble = None;
            }
            Err(Trouble::Local(reason)) => sync.standing.trouble = Some(reason.clone()),
            _ => {}
        }
        sync.save(false)?;
        step
    }

    pub fn save(&self, must_last: bool) -> anyhow::Result<()> {
        let project = &self.enrolment.project_id;
        let saved = self.store.save_team_ledger(
            project,
            self.session,
            &self.standing,
            &self.ledger,
            must_last,
        );
        saved.map_err(|error| self.store.explain(error))
    }

    fn advance(&mut self) -> Result<Step, Trouble> {
        if self.standing.sight == Sight::Deleted {
            return Ok(Step::Done(self.seq));
        }
        let is_expected = self.ledger.was_seen || self.ledger.flight.is_some();
        let id = wire::storable(self.session, MAX_NAME);
        let (sight, contents) =
            match self
                .link
                .read_back(&self.enrolment.project_id, &id, is_expected)?
            {
                ReadBack::Found(stored) => (Sight::Readable, Some(stored.into())),
                ReadBack::Absent if self.ledger.was_seen => (Sight::Deleted, None),
                ReadBack::Absent => (Sight::Readable, Some(Contents::default())),
                ReadBack::Foreign => (Sight::Foreign, None),
                ReadBack::Forbidden => (Sight::Forbidden, None),
                ReadBack::TooLarge => (Sight::TooLarge, None),
            };
        self.standing.sight = sight;
        let early = match contents {
            Some(contents) => self.compare(contents)?,
            None if matches!(sight, Sight::Deleted | Sight::Foreign) => Some(Step::Done(self.seq)),
            None => self.go_on_trust(),
        };
        early.map_or_else(|| self.send_what_is_missing(), Ok)
    }

    /// Settles the flight against what the server shows. `None` if more may be sent now.
    fn compare(&mut self, now: Contents) -> Result<Option<Step>, Trouble> {
        let ledger = &mut self.ledger;
        ledger.was_seen |= now.events > 0;
        let (mut completes, mut is_lost, mut expected_rows) =
            (None, false, ledger.contents.rows.len());
        if let Some(flight) = &ledger.flight {
            let (has_event, has_all) = ledger.arrival(flight, &now);
            let settle = if flight.has_failed && !has_event {
                self.link.settle / 10
            } else {
                self.link.settle
            };
            if !has_all && let Some(waiting) = Step::awaiting(flight.time, settle) {
                return Ok(Some(waiting));
            }
            ledger
                .told
                .extend(flight.marks.iter().filter(|_| has_event));
            expected_rows += flight.rows.len();
            is_lost = !has_all;
            completes = flight.completes.filter(|_| has_all && ledger.is_verified);
        }
        self.standing.has_other_writer |= ledger.is_verified && now.rows.len() > expected_rows;
        if ledger.since.is_none() {
            ledger.told_until = now.span.unwrap_or_default().1;
        }
        (
            ledger.contents,
            ledger.flight,
            ledger.is_verified,
            ledger.unseen_until,
        ) = (now, None, true, Time(0));
        self.standing.held = 0;
        if is_lost {
            let reason = self.standing.trouble.take();
            return Err(Trouble::Local(
                reason.unwrap_or("the server did not store an upload".into()),
            ));
        }
        Ok(completes
            .filter(|_| ledger.since == Some(self.enrolment.since(self.session)))
            .map(Step::Done))
    }

    /// Without reading back, a 202 must do, and usage that may have arrived is held rather than repeated.
    fn go_on_trust(&mut self) -> Option<Step> {
        let ledger = &mut self.ledger;
        ledger.is_verified = false;
        if ledger.since.is_none() {
            ledger.unseen_until = self.enrolment.enrolled.max(self.link.lost_until);
            ledger.told_until = ledger.unseen_until;
        }
        let flight = ledger.flight.as_ref()?;
        // Two sets of messages that overlap in the server are both kept.
        let settle = if flight.is_accepted || flight.has_failed {
            self.link.settle / 10
        } else {
            self.link.settle
        };
        if flight.messages.is_some()
            && let Some(waiting) = Step::awaiting(flight.time, settle)
        {
            return Some(waiting);
        }
        self.standing.held += u64::from(!flight.is_accepted);
        let flight = ledger.flight.take()?;
        ledger.assume(flight);
        None
    }
}
