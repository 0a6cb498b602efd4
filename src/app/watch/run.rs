//! One run of a watcher: from opening a store until there is a reason to let go of it.

use std::time::{Duration, Instant};

use anyhow::Result;
use tracing::{info, warn};

use crate::app::catch_up::open_to_write;
use crate::app::consumers::watcher_consumers;
use crate::app::settings::{self, Reloader};
use crate::app::sightings;
use crate::config::Config;
use crate::http::{OutageLog, retry_delays};
use crate::ingest::Inputs;
use crate::ingest::watch::{Inbox, Watcher};
use crate::os::Home;
use crate::sinks::{ConsumerSpec, SinkThreads};
use crate::store::NewerFormat;

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(2);
/// How long the sinks get to close their connections.
const SINKS_STOP_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Shipping {
    ToAllConsumers,
    Nothing,
}

/// Why a run ended.
pub enum End {
    Stopped,
    StoreReplaced,
    /// The owner's own condition came true.
    Superseded,
}

/// The settings, checked and ready for use.
struct Prepared {
    inputs: Inputs,
    consumers: Vec<ConsumerSpec>,
}

impl Prepared {
    fn new(home: &Home, config: &Config, shipping: Shipping) -> Result<Prepared> {
        Ok(Prepared {
            inputs: Inputs::new(home, config)?,
            consumers: match shipping {
                Shipping::ToAllConsumers => watcher_consumers(home, config)?,
                Shipping::Nothing => Vec::new(),
            },
        })
    }
}

pub struct Run<'a> {
    home: &'a Home,
    inbox: &'a Inbox,
    shipping: Shipping,
    reloader: Reloader,
    watcher: Watcher<'a>,
    sinks: SinkThreads,
    outage: OutageLog,
}

impl<'a> Run<'a> {
    /// Waits until the settings and the store can be used. `None` if it is stopped before that.
    pub fn start(home: &'a Home, inbox: &'a Inbox, shipping: Shipping) -> Result<Option<Run<'a>>> {
        retry_until_stopped(inbox, || {
            let reloader = Reloader::new(home);
            let config = settings::load(home)?;
            let prepared = Prepared::new(home, &config, shipping)?;
            let store = open_to_write(home, &|_| ())?;
            Ok(Run {
                watcher: Watcher::new(prepared.inputs, store, inbox)?,
                sinks: SinkThreads::start(home, &config, prepared.consumers),
                outage: store_outage(),
                home,
                inbox,
                shipping,
                reloader,
            })
        })
    }

    pub fn config(&self) -> &Config {
        &self.watcher.inputs().config
    }

    /// Reads and ships until it ends, and then leaves all commits in `store.db`. It fails only
    /// for a store of a newer format.
    pub fn until(mut self, is_superseded: impl FnMut() -> bool) -> Result<End> {
        let end = self.repeat(is_superseded);
        let store = self.watcher.close();
        self.sinks.stop(SINKS_STOP_TIME);
        if end.is_ok()
            && let Err(error) = store.empty_wal()
        {
            warn!("{error:#}");
        }
        end
    }

    fn repeat(&mut self, mut is_superseded: impl FnMut() -> bool) -> Result<End> {
        loop {
            self.watcher.wait();
            if self.inbox.is_stopped() {
                return Ok(End::Stopped);
            }
            if is_superseded() {
                return Ok(End::Superseded);
            }
            let home = self.home;
            let prepare = |config: &Config| Prepared::new(home, config, self.shipping);
            let prepared = self.reloader.reload(prepare);
            // After the reload, which sleeps: settings that went with their folder are no change.
            if self.watcher.store().is_replaced() {
                warn!(
                    "the store in {} was replaced or removed. argos starts anew once the folder has stopped changing",
                    home.argos.display()
                );
                return Ok(End::StoreReplaced);
            }
            if let Some(prepared) = prepared {
                self.take_up(prepared);
            }
            self.step()?;
        }
    }

    fn take_up(&mut self, Prepared { inputs, consumers }: Prepared) {
        let config = inputs.config.clone();
        // The old threads go first, so that nothing more is sent under the old settings.
        let idle = SinkThreads::start(self.home, &config, Vec::new());
        std::mem::replace(&mut self.sinks, idle).stop(Duration::ZERO);
        let file = self.home.config_file();
        info!("took up the new settings in {}", file.display());
        self.watcher.take_up(inputs);
        self.sinks = SinkThreads::start(self.home, &config, consumers);
    }

    fn step(&mut self) -> Result<()> {
        match self.watcher.step() {
            Ok(step) => {
                sightings::enrol(self.home, &step.sightings);
                if step.may_have_events {
                    self.sinks.wake();
                }
                if step.is_caught_up {
                    self.outage.worked();
                }
            }
            Err(error) if error.is::<NewerFormat>() => return Err(error),
            Err(error) => {
                self.outage.failed(&format!("{error:#}"), Instant::now());
            }
        }
        Ok(())
    }
}

fn store_outage() -> OutageLog {
    OutageLog::new("reading")
}

/// Repeats `attempt` until it works, since a disk that is full or not yet mounted at login must
/// not end a watcher. `None` if it is stopped before that.
pub fn retry_until_stopped<T>(
    inbox: &Inbox,
    mut attempt: impl FnMut() -> Result<T>,
) -> Result<Option<T>> {
    let mut outage = store_outage();
    let mut delays = retry_delays(FIRST_RETRY, LONGEST_RETRY);
    while !inbox.is_stopped() {
        match attempt() {
            Ok(value) => {
                outage.worked();
                return Ok(Some(value));
            }
            Err(error) if error.is::<NewerFormat>() => return Err(error),
            Err(error) => {
                outage.failed(&format!("{error:#}"), Instant::now());
                inbox.sleep(delays.next().unwrap_or(LONGEST_RETRY));
            }
        }
    }
    Ok(None)
}
