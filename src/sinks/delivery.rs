//! The delivery loop, for every consumer and every mode. Delivery is at least once.

use std::time::Duration;

use anyhow::Result;

use super::consumer::{Consumer, ConsumerSpec};
use super::outlet::{Mode, Outlet, SendResult};
use super::reader::{EventReader, Stale};
use crate::config::Config;
use crate::event::Time;
use crate::os::Home;
use crate::store::{Cursor, Rejected, Store};

/// How often a watcher looks at the store, since another process may add events without waking it.
const IDLE_CHECK: Duration = Duration::from_secs(5);

/// What a run did for a consumer.
#[derive(Default)]
pub struct Delivered {
    pub sent: u64,
    pub rejected: u64,
    /// Why it is still behind.
    pub failure: Option<anyhow::Error>,
}

/// A second pass over what a cursor has passed.
struct Replay {
    since: Time,
    /// The cursor's `seq`.
    end: u64,
    /// The sorted `seqs` that were rejected before, and those of them that this pass has met.
    rejected_before: Vec<u64>,
    retried: Vec<u64>,
    rejected: Vec<Rejected>,
}

pub struct Delivery<'a> {
    home: &'a Home,
    spec: &'a ConsumerSpec,
    mode: Mode<'a>,
    /// Where a consumer that is opened now takes up.
    cursor: Cursor,
    replay: Option<Replay>,
    result: SendResult,
    pub delivered: Delivered,
}

impl<'a> Delivery<'a> {
    /// Takes up where the cursor stands. With `replay_since`, it goes from then up to the cursor.
    pub fn new(
        home: &'a Home,
        spec: &'a ConsumerSpec,
        mode: Mode<'a>,
        replay_since: Option<Time>,
    ) -> Result<Delivery<'a>> {
        let store = Store::open(home)?;
        let mut cursor = store.cursor(spec.name())?;
        let mut replay = None;
        if let Some(since) = replay_since {
            let rejected = store.rejected_by(spec.name())?;
            replay = Some(Replay {
                since,
                end: cursor.seq,
                rejected_before: rejected.iter().map(|event| event.seq).collect(),
                retried: Vec::new(),
                rejected: Vec::new(),
            });
            cursor = Cursor::default();
        }
        Ok(Delivery {
            home,
            spec,
            mode,
            cursor,
            replay,
            result: SendResult::default(),
            delivered: Delivered {
                ..Delivered::default()
            },
        })
    }

    /// Runs until all is delivered or, in a watcher, until that is stopped.
    pub fn run(&mut self, config: &Config) -> Result<()> {
        let mut outcome = self.run_with(config);
        while outcome.as_ref().is_err_and(|error| error.is::<Stale>()) {
            // Settings that cannot be read may be meant to exclude something, so they end the run.
            outcome = self.run_with(&Config::load(self.home)?);
        }
        outcome
    }

    fn run_with(&mut self, config: &Config) -> Result<()> {
        let Some(mut consumer) = self.spec.open(self.home, config)? else {
            let Mode::Watch(watcher) = &self.mode else {
                return Ok(());
            };
            // An editor may be half-way through saving the settings.
            watcher.idle(IDLE_CHECK)?;
            return Err(Stale.into());
        };
        let mut reading = consumer.reading();
        if let Some(replay) = &self.replay {
            reading.since = reading.since.max(Some(replay.since));
        }
        let mut reader = EventReader::open(self.home, config, reading, self.cursor.seq)?;
        if let Some(state) = &self.cursor.state {
            consumer.restore_state(state, &mut reader)?;
        }
        loop {
            while !self.step(&mut *consumer, &mut reader)? {}
            let Mode::Watch(watcher) = &self.mode else {
                return self.finish(reader.store());
            };
            // Sending uses up wake-ups, so the store has the last word on whether there is more.
            if reader.store().head()? <= reader.position() {
                watcher.idle(consumer.wake_in().unwrap_or(IDLE_CHECK).min(IDLE_CHECK))?;
            }
        }
    }

    /// Delivers the next events and moves past them. Returns whether it has caught up.
    fn step(&mut self, consumer: &mut dyn Consumer, reader: &mut EventReader) -> Result<bool> {
        let end = match &self.replay {
            Some(replay) => replay.end,
            None => reader.store().head()?,
        };
        let step = reader.next(end)?;
        let is_caught_up = step.is_caught_up;
        if let Some(replay) = &mut self.replay {
            let seqs = step.events.iter().map(|event| event.seq);
            let was_rejected = |seq: &u64| replay.rejected_before.binary_search(seq).is_ok();
            replay.retried.extend(seqs.filter(was_rejected));
        }
        self.result.rejected.clear();
        self.result.rejected_in_a_row = self.cursor.rejected_in_a_row;
        let mut outlet = Outlet {
            name: self.spec.name(),
            reader,
            mode: &mut self.mode,
            result: &mut self.result,
        };
        consumer.take(step, &mut outlet)?;
        // Sending has checked this. Settings that no longer hold must not skip events either.
        if self.result.sent == 0 && reader.position() > self.cursor.seq {
            reader.ensure_current()?;
        }

        let result = std::mem::take(&mut self.result);
        self.cursor.seq = reader.position();
        self.cursor.state = consumer.save_state();
        self.cursor.rejected_in_a_row = result.rejected_in_a_row;
        if result.sent > 0 {
            self.cursor.sent_time = Some(Time::now());
        }
        self.delivered.sent += result.sent;
        self.delivered.rejected += result.rejected.iter().map(|event| event.count).sum::<u64>();
        if let Some(replay) = &mut self.replay {
            replay.rejected.extend(result.rejected);
        } else if matches!(self.mode, Mode::Watch(_) | Mode::Once) {
            let is_at_rest = is_caught_up && consumer.wake_in().is_none();
            self.save(reader.store(), &result, is_at_rest)?;
        }
        Ok(is_caught_up)
    }

    fn save(&mut self, store: &Store, result: &SendResult, is_at_rest: bool) -> Result<()> {
        let name = self.spec.name();
        let saved = store.cursor(name)?;
        self.cursor.error = if result.was_answered || is_at_rest {
            None
        } else {
            saved.error.clone()
        };
        if self.cursor != saved || !result.rejected.is_empty() {
            store.save_cursor(name, &self.cursor, &result.rejected)?;
        }
        if let Mode::Watch(watcher) = &mut self.mode {
            for rejected in &result.rejected {
                watcher.log_rejected(name, rejected);
            }
        }
        Ok(())
    }

    fn finish(&self, store: &Store) -> Result<()> {
        if let Some(replay) = &self.replay
            && matches!(self.mode, Mode::Resend)
        {
            store.replace_rejected(self.spec.name(), &replay.retried, &replay.rejected)?;
        }
        Ok(())
    }
}
