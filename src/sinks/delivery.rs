//! The delivery loop and its durable cursor. Delivery is at least once.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::courier::{
    Courier, FIRST_BACKOFF, PATIENCE, PATIENCE_WHEN_ASKED, PAUSE, Receipt, Stopped, Watching,
};
use super::feed::Feed;
use super::journal::Journal;
use super::{Route, Shipped, Sink};
use crate::config::Config;
use crate::event::Time;
use crate::os::Home;
use crate::os::lock::Lock;
use crate::store::Store;

/// Another process may store events without waking us.
const IDLE_CHECK: Duration = Duration::from_secs(5);

pub struct Delivery<'a> {
    route: &'a Route,
    pub sink: Box<dyn Sink>,
    pub feed: Feed,
}

impl<'a> Delivery<'a> {
    /// Takes up where the sink's cursor stands.
    pub fn resume(home: &Home, config: &Config, route: &'a Route) -> Result<Self> {
        let (mut sink, mut feed) = ((route.open)()?, route.feed(home, config)?);
        let state = feed.store.sink_state(&route.name)?;
        feed.rest.after_seq = state.cursor;
        sink.recall(state.memory.as_deref());
        Ok(Delivery { route, sink, feed })
    }

    /// Delivers the next events and moves the cursor past them. Returns whether there may be more.
    fn step(&mut self, mut watching: Option<&mut Watching>, shipped: &mut Shipped) -> Result<bool> {
        let step = self.feed.next(self.feed.store.head()?)?;
        let records = self.sink.stage(step.events, step.caught_up)?;
        let (route, store) = (self.route, &self.feed.store);
        let before = store.sink_state(&route.name)?;
        let receipt = Receipt {
            refused_in_a_row: before.refused_in_a_row,
            ..Receipt::default()
        };
        let courier = Courier {
            route,
            sink: &mut *self.sink,
            store,
            watching: watching.as_deref_mut(),
            receipt,
        };
        let receipt = courier.deliver(&records)?;

        let mut state = before.clone();
        (state.cursor, state.memory, state.refused_in_a_row) =
            (step.reached, self.sink.memory(), receipt.refused_in_a_row);
        if !records.is_empty() || step.caught_up && self.sink.wake_in().is_none() {
            state.error = None;
        }
        if receipt.sent > 0 {
            state.sent_time = Some(Time::now());
        }
        if state != before || !records.is_empty() {
            store.save_sink(&route.name, &state, &receipt.set_aside)?;
        }
        shipped.count(&receipt);
        if let Some(watching) = watching {
            receipt
                .set_aside
                .iter()
                .for_each(|refused| watching.journal.set_aside(refused));
        }
        Ok(!step.caught_up)
    }
}

pub fn run_until_dropped(home: &Home, config: &Config, route: &Route, woken: Receiver<()>) {
    let mut watching = Watching {
        woken,
        journal: Journal::new(&route.name),
    };
    while let Some(error) = watch(home, config, route, &mut watching)
        .err()
        .filter(|error| !error.is::<Stopped>())
    {
        note_error(home, route, &error);
        watching
            .journal
            .failed(&format!("{error:#}"), Instant::now());
        if watching.sleep(PAUSE).is_err() {
            return;
        }
    }
}

fn watch(home: &Home, config: &Config, route: &Route, watching: &mut Watching) -> Result<()> {
    let _alone = loop {
        match Lock::try_take(home, &lock_name(route))? {
            Some(lock) => break lock,
            None => watching.sleep(FIRST_BACKOFF)?,
        }
    };
    let (mut delivery, mut shipped) =
        (Delivery::resume(home, config, route)?, Shipped::none(route));
    delivery.sink.expect_more();
    loop {
        // Sending uses up wake-ups, so the store has the last word on whether there is more.
        while delivery.step(Some(watching), &mut shipped)?
            || delivery.feed.store.head()? > delivery.feed.rest.after_seq
        {}
        let idle = delivery
            .sink
            .wake_in()
            .map_or(IDLE_CHECK, |wanted| wanted.min(IDLE_CHECK));
        if watching.woken.recv_timeout(idle) == Err(RecvTimeoutError::Disconnected) {
            return Ok(());
        }
    }
}

pub fn run_once(home: &Home, config: &Config, route: &Route) -> Shipped {
    let mut shipped = Shipped::none(route);
    let mut ship = |_alone: Lock| {
        let mut delivery = Delivery::resume(home, config, route)?;
        while delivery.step(None, &mut shipped)? {}
        Ok(())
    };
    let failure = match lock_unless_shipped(home, route) {
        Ok(Some(lock)) => ship(lock)
            .inspect_err(|error| note_error(home, route, error))
            .err(),
        other => other.err(),
    };
    Shipped { failure, ..shipped }
}

/// The error is reported in any case, so it does no harm if the store cannot take it.
fn note_error(home: &Home, route: &Route, error: &anyhow::Error) {
    _ = Store::open(home)
        .and_then(|store| store.note_sink_error(&route.name, &format!("{error:#}")));
}

fn lock_name(route: &Route) -> String {
    format!("sink-{}", route.name)
}

/// Takes the sink over, unless the process that has it ships what is stored now.
fn lock_unless_shipped(home: &Home, route: &Route) -> Result<Option<Lock>> {
    let store = Store::open(home)?;
    let head = store.head()?;
    let (mut cursor, mut moved) = (0, Instant::now());
    loop {
        if let Some(lock) = Lock::try_take(home, &lock_name(route))? {
            return Ok(Some(lock));
        }
        let state = store.sink_state(&route.name)?;
        if state.cursor >= head {
            return Ok(None);
        }
        if std::mem::replace(&mut cursor, state.cursor) != state.cursor {
            moved = Instant::now();
        }
        match state.error {
            Some((_, error)) if moved.elapsed() > PATIENCE => bail!(error),
            None if moved.elapsed() > PATIENCE_WHEN_ASKED => {
                bail!("another argos is shipping to it, and makes no progress")
            }
            _ => std::thread::sleep(Duration::from_millis(20)),
        }
    }
}
