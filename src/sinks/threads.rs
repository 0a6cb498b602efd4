//! Runs each consumer on a thread of its own, under a lock that keeps other processes off it.

use std::sync::Arc;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::consumer::ConsumerSpec;
use super::delivery::{Delivered, Delivery};
use super::outlet::{FIRST_DELAY, Mode, PATIENCE, PATIENCE_WHEN_ASKED, PAUSE, Stopped, Watcher};
use super::wakers::Wakers;
use crate::config::Config;
use crate::os::Home;
use crate::os::lock::Lock;
use crate::store::Store;

const POLL: Duration = Duration::from_millis(20);

/// A watcher's consumers. They run until this is stopped or dropped.
pub struct SinkThreads {
    wakers: Arc<Wakers>,
    threads: Vec<JoinHandle<()>>,
}

impl SinkThreads {
    pub fn start(home: &Home, config: &Config, specs: Vec<ConsumerSpec>) -> SinkThreads {
        let (senders, receivers): (_, Vec<_>) = specs.iter().map(|_| mpsc::sync_channel(1)).unzip();
        let wakers = Arc::new(Wakers(senders));
        let mut threads = Vec::new();
        for (spec, woken) in specs.into_iter().zip(receivers) {
            let watcher = Watcher::new(spec.name(), woken, Arc::downgrade(&wakers));
            let home = home.clone();
            let config = config.clone();
            threads.push(thread::spawn(move || watch(&home, &config, &spec, watcher)));
        }
        SinkThreads { wakers, threads }
    }

    /// Says that there may be new events.
    pub fn wake(&self) {
        self.wakers.wake();
    }

    /// Waits at most so long for the threads to close their connections. One that is waiting for
    /// an answer ends when it has that.
    pub fn stop(self, limit: Duration) {
        drop(self.wakers);
        let started = Instant::now();
        while started.elapsed() < limit && !self.threads.iter().all(JoinHandle::is_finished) {
            thread::sleep(Duration::from_millis(2));
        }
    }
}

fn watch(home: &Home, config: &Config, spec: &ConsumerSpec, mut watcher: Watcher) {
    while let Err(error) = watch_until_error(home, config, spec, &mut watcher) {
        if error.is::<Stopped>() {
            return;
        }
        note_error(home, spec, &error);
        watcher
            .outages
            .failed(&format!("{error:#}"), Instant::now());
        if watcher.sleep(PAUSE).is_err() {
            return;
        }
    }
}

fn watch_until_error(
    home: &Home,
    config: &Config,
    spec: &ConsumerSpec,
    watcher: &mut Watcher,
) -> Result<()> {
    let _alone = loop {
        match Lock::try_take(home, &lock_name(spec))? {
            Some(lock) => break lock,
            None => watcher.sleep(FIRST_DELAY)?,
        }
    };
    // The settings may have changed while it waited or failed.
    let current = Config::load(home);
    Delivery::new(home, spec, Mode::Watch(watcher), None)?.run(current.as_ref().unwrap_or(config))
}

/// Delivers what is stored now to every consumer at once, and gives up on one that keeps failing.
pub fn deliver_once(
    home: &Home,
    config: &Config,
    specs: &[ConsumerSpec],
) -> Result<Vec<Delivered>> {
    let deliver = |spec: &ConsumerSpec| {
        deliver_to(home, config, spec).unwrap_or_else(|error| Delivered {
            failure: Some(error),
            ..Delivered::default()
        })
    };
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for spec in specs {
            threads.push(scope.spawn(move || deliver(spec)));
        }
        let joined = threads.into_iter().map(|thread| thread.join());
        joined
            .map(|result| result.map_err(|_| anyhow!("a sink's thread panicked")))
            .collect()
    })
}

fn deliver_to(home: &Home, config: &Config, spec: &ConsumerSpec) -> Result<Delivered> {
    let Some(_alone) = lock_unless_delivered(home, spec)? else {
        return Ok(Delivered {
            ..Delivered::default()
        });
    };
    let mut delivery = Delivery::new(home, spec, Mode::Once, None)?;
    if let Err(error) = delivery.run(config) {
        note_error(home, spec, &error);
        delivery.delivered.failure = Some(error);
    }
    Ok(delivery.delivered)
}

/// Keeps an error for `status`. It is reported in any case, so the store need not take it.
fn note_error(home: &Home, spec: &ConsumerSpec, error: &anyhow::Error) {
    if let Ok(store) = Store::open(home) {
        _ = store.note_cursor_error(spec.name(), &format!("{error:#}"));
    }
}

fn lock_name(spec: &ConsumerSpec) -> String {
    format!("sink-{}", spec.name())
}

/// Takes the consumer over, unless the process that has it delivers what is stored now.
fn lock_unless_delivered(home: &Home, spec: &ConsumerSpec) -> Result<Option<Lock>> {
    let store = Store::open(home)?;
    let head = store.head()?;
    let mut last_seq = 0;
    let mut moved = Instant::now();
    loop {
        if let Some(lock) = Lock::try_take(home, &lock_name(spec))? {
            return Ok(Some(lock));
        }
        let cursor = store.cursor(spec.name())?;
        if cursor.seq >= head {
            return Ok(None);
        }
        if cursor.seq != last_seq {
            last_seq = cursor.seq;
            moved = Instant::now();
        }
        match cursor.error {
            Some((_, error)) if moved.elapsed() > PATIENCE => bail!(error),
            None if moved.elapsed() > PATIENCE_WHEN_ASKED => {
                bail!("another argos is shipping to it, and makes no progress")
            }
            _ => thread::sleep(POLL),
        }
    }
}
