//! The delivery loop: batches, retries, splitting and the durable cursor. Delivery is at least once.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use tracing::{info, warn};

use super::{Failure, Record, Route, Shipped, Sink};
use crate::config::{Config, Home};
use crate::event::Time;
use crate::lock::Lock;
use crate::pricing::Prices;
use crate::store::{Selection, Store};

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);
const PAUSE: Duration = Duration::from_secs(15);
/// How long a single run waits for a sink that makes no progress.
const PATIENCE: Duration = Duration::from_secs(5);
/// A single run waits longer where the sink itself said for how long.
const PATIENCE_WHEN_ASKED: Duration = Duration::from_secs(60);
/// Another process may store events without waking us.
const IDLE_CHECK: Duration = Duration::from_secs(5);
/// So many refusals with nothing accepted between them mean that the sink refuses everything.
const MAX_REFUSED_IN_A_ROW: usize = 50;

#[derive(Debug)]
struct Stopped;

impl std::fmt::Display for Stopped {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("shipping was stopped")
    }
}

pub struct Delivery<'a> {
    route: &'a Route,
    sink: Box<dyn Sink>,
    store: Store,
    prices: Prices,
    woken: &'a Receiver<()>,
    gives_up: bool,
    memory: Option<Vec<u8>>,
    /// Set aside only once the sink has shown that it accepts something, or the step is over.
    refused: Vec<(u64, String)>,
    is_failing: bool,
    sent: u64,
    set_aside: u64,
}

impl<'a> Delivery<'a> {
    fn open(home: &Home, config: &Config, route: &'a Route, woken: &'a Receiver<()>, gives_up: bool) -> Result<Self> {
        let store = Store::open(home)?;
        let sink =
            (route.open)().inspect_err(|error| drop(store.note_sink_error(&route.name, &format!("{error:#}"))))?;
        Ok(Delivery {
            route,
            sink,
            store,
            prices: Prices::new(home, config)?,
            woken,
            gives_up,
            memory: None,
            refused: Vec::new(),
            is_failing: false,
            sent: 0,
            set_aside: 0,
        })
    }

    pub fn run_until_dropped(home: &Home, config: &Config, route: &Route, woken: &Receiver<()>) {
        let mut logged = None;
        loop {
            let result = (|| {
                let _alone = loop {
                    match Lock::try_take(home, &lock_name(route))? {
                        Some(lock) => break lock,
                        None => sleep(woken, FIRST_BACKOFF)?,
                    }
                };
                let mut delivery = Delivery::open(home, config, route, woken, false)?;
                delivery.recall()?;
                loop {
                    while delivery.step()? {}
                    logged = None;
                    let idle = delivery.sink.wake_in().map_or(IDLE_CHECK, |wanted| wanted.min(IDLE_CHECK));
                    if woken.recv_timeout(idle) == Err(RecvTimeoutError::Disconnected) {
                        return anyhow::Ok(());
                    }
                }
            })();
            let Some(error) = result.err().filter(|error| !error.is::<Stopped>()) else { return };
            let message = format!("{error:#}");
            if logged.replace(message.clone()) != Some(message.clone()) {
                warn!("sink {}: {message}. Nothing is dropped, and argos tries again by itself", route.name);
            }
            if sleep(woken, PAUSE).is_err() {
                return;
            }
        }
    }

    pub fn run_once(home: &Home, config: &Config, route: &Route) -> Shipped {
        let (_waker, woken) = mpsc::sync_channel(1);
        let mut shipped = Shipped { sink: route.name.clone(), sent: 0, set_aside: 0, failure: None };
        let result = (|| {
            let Some(_alone) = lock_unless_shipped(home, route)? else { return Ok(()) };
            let mut delivery = Delivery::open(home, config, route, &woken, true)?;
            delivery.recall()?;
            let result =
                std::iter::repeat_with(|| delivery.step()).find(|more| !matches!(more, Ok(true))).unwrap_or(Ok(false));
            (shipped.sent, shipped.set_aside) = (delivery.sent, delivery.set_aside);
            result.map(drop)
        })();
        Shipped { failure: result.err(), ..shipped }
    }

    fn recall(&mut self) -> Result<()> {
        self.memory = self.store.sink_state(&self.route.name)?.memory;
        self.sink.recall(self.memory.as_deref());
        Ok(())
    }

    /// Delivers the next events and moves the cursor past them. Returns whether there may be more.
    fn step(&mut self) -> Result<bool> {
        let state = self.store.sink_state(&self.route.name)?;
        let head = self.store.head()?;
        let selection = Selection {
            after_seq: state.cursor,
            since: self.route.since,
            text: self.route.content,
            ..Selection::default()
        };
        let (mut events, mut reached) = (Vec::new(), head.max(state.cursor));
        for block in self.store.blocks(&selection) {
            let block = block?;
            events.extend(block.events()?);
            let is_full = events.len() >= if self.route.content { 256 } else { 2048 };
            reached = if is_full { block.last_seq() } else { reached.max(block.last_seq()) };
            if is_full {
                break;
            }
        }
        events.iter_mut().for_each(|event| self.prices.fill(event));
        if !self.route.content {
            events.iter_mut().for_each(|event| event.body.drop_text());
        }
        let records = self.sink.stage(events, reached >= head)?;
        let mut rest = records.as_slice();
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = |record: &&Record| {
                bytes += record.bytes.len();
                bytes <= self.route.batch_bytes
            };
            let count = rest.iter().take(self.route.batch_events).take_while(fits).count().max(1);
            self.deliver(rest.split_off(..count).unwrap_or_default())?;
        }
        self.set_refused_aside()?;
        let memory = self.sink.memory();
        if reached != state.cursor || memory != self.memory || state.error.is_some() && !records.is_empty() {
            let sent_time = (!records.is_empty()).then(Time::now);
            self.store.advance_sink(&self.route.name, state.cursor, reached, memory.as_deref(), sent_time)?;
            self.memory = memory;
        }
        Ok(reached < head)
    }

    /// Halves a refused batch until the record that is at fault stands alone.
    fn deliver(&mut self, records: &[Record]) -> Result<()> {
        match (self.send_patiently(records)?, records) {
            (None, _) => {
                self.sent += records.len() as u64;
                self.set_refused_aside()
            }
            (Some(reason), [_]) if self.refused.len() >= MAX_REFUSED_IN_A_ROW => {
                let reason = format!("it refuses every event ({reason}). Check its `url` and `type`");
                self.store.note_sink_error(&self.route.name, &reason)?;
                bail!(reason)
            }
            (Some(reason), [record]) => {
                self.refused.push((record.seq, reason));
                Ok(())
            }
            (Some(_), _) => records.chunks(records.len().div_ceil(2)).try_for_each(|half| self.deliver(half)),
        }
    }

    fn set_refused_aside(&mut self) -> Result<()> {
        for (seq, reason) in self.refused.drain(..) {
            self.store.set_aside(&self.route.name, seq, &reason)?;
            self.set_aside += 1;
            if self.set_aside.is_power_of_two() && !self.gives_up {
                warn!(
                    "sink {}: set event {seq} aside, {} so far ({reason}); `argos sinks` lists them",
                    self.route.name, self.set_aside
                );
            }
        }
        Ok(())
    }

    /// Sends until the batch is accepted, or refused for the reason that is returned.
    fn send_patiently(&mut self, records: &[Record]) -> Result<Option<String>> {
        let (started, mut backoff) = (Instant::now(), FIRST_BACKOFF);
        loop {
            let (reason, wait, patience) = match self.sink.send(records) {
                Ok(()) => {
                    if std::mem::take(&mut self.is_failing) && !self.gives_up {
                        info!("sink {} works again", self.route.name);
                    }
                    return Ok(None);
                }
                Err(Failure::Refused(reason)) => return Ok(Some(reason)),
                Err(Failure::Paused(reason)) => (reason, PAUSE, Duration::ZERO),
                Err(Failure::Retry { reason, after: Some(after) }) => {
                    (reason, after.clamp(backoff, MAX_RETRY_AFTER), PATIENCE_WHEN_ASKED)
                }
                Err(Failure::Retry { reason, after: None }) => {
                    (reason, backoff.mul_f64(0.5 + fastrand::f64() / 2.0), PATIENCE)
                }
            };
            self.store.note_sink_error(&self.route.name, &reason)?;
            if self.gives_up && started.elapsed() + wait > patience {
                bail!(reason);
            }
            if !std::mem::replace(&mut self.is_failing, true) && !self.gives_up {
                warn!("sink {}: {reason}. Nothing is dropped, and argos tries again by itself", self.route.name);
            }
            sleep(self.woken, wait)?;
            backoff = (backoff * 2).min(MAX_BACKOFF);
        }
    }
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
        if moved.elapsed() > PATIENCE + if state.error.is_some() { Duration::ZERO } else { PATIENCE_WHEN_ASKED } {
            bail!(
                state.error.map_or_else(
                    || "another argos is shipping to it, and makes no progress".into(),
                    |(_, error)| error
                )
            );
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Waits out the whole time whatever wakes us, and fails once shipping is stopped.
fn sleep(woken: &Receiver<()>, duration: Duration) -> Result<()> {
    let deadline = Instant::now() + duration;
    loop {
        match woken.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Err(RecvTimeoutError::Disconnected) => return Err(anyhow!(Stopped)),
            Err(RecvTimeoutError::Timeout) => return Ok(()),
            Ok(()) => {}
        }
    }
}
