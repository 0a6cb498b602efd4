//! Sends events on: one delivery loop, and one small file for each kind of sink.
//!
//! A sink is a cursor over `seq`. Each has its own thread, so a dead one delays nothing else.

pub mod clickhouse;
mod courier;
mod delivery;
mod feed;
mod http;
mod journal;
mod manual;
mod origin;
mod otlp;

use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use crate::config::{Config, SinkKind, SinkSettings};
use crate::event::{Event, Time};
use crate::http::{Failure, client};
use crate::os::Home;
use feed::Feed;
pub use manual::{Status, dry_run, resend, status, test};
pub use origin::Origin;

/// One unit that a sink can accept or refuse, in the sink's own encoding.
pub struct Record {
    /// The event to name if this is refused.
    pub seq: u64,
    pub bytes: Vec<u8>,
}

impl Record {
    fn json_line(seq: u64, value: &impl serde::Serialize) -> Result<Record> {
        let mut bytes = Vec::with_capacity(640);
        serde_json::to_writer(&mut bytes, value)?;
        bytes.push(b'\n');
        Ok(Record { seq, bytes })
    }

    fn join(records: &[Record]) -> Vec<u8> {
        records
            .iter()
            .map(|record| record.bytes.as_slice())
            .collect::<Vec<_>>()
            .concat()
    }
}

pub trait Sink {
    /// Turns the next events into records. It may hold some back, and is also called with none as time passes.
    ///
    /// `caught_up` says that the store has nothing after these events.
    fn stage(&mut self, events: Vec<Event>, caught_up: bool) -> Result<Vec<Record>>;

    fn send(&mut self, records: &[Record]) -> Result<(), Failure>;

    /// How many records of the batch that it just took were rejected, where it does not say which.
    fn take_rejected(&mut self) -> u64 {
        0
    }

    /// The body that [`Sink::send`] would send, as lines of JSON.
    fn preview(&self, records: &[Record]) -> Result<Vec<u8>> {
        Ok(Record::join(records))
    }

    /// What it holds back. This is saved with the cursor, and given to [`Sink::recall`] after a restart.
    fn memory(&self) -> Option<Vec<u8>> {
        None
    }

    fn recall(&mut self, _memory: Option<&[u8]>) {}

    /// Says that it runs in a watcher, which may still be reading and will call `stage` again.
    fn expect_more(&mut self) {}

    /// When `stage` should next be called, even if no event comes.
    fn wake_in(&self) -> Option<Duration> {
        None
    }
}

/// A sink, and what the delivery loop needs to know about it.
#[derive(Clone)]
pub struct Route {
    pub name: String,
    pub content: bool,
    pub since: Option<Time>,
    pub batch_events: usize,
    pub batch_bytes: usize,
    /// Called on the sink's own thread.
    pub open: Arc<dyn Fn() -> Result<Box<dyn Sink>> + Send + Sync>,
}

impl Route {
    fn new(home: &Home, config: &Config, settings: &SinkSettings) -> Result<Route> {
        let since = settings.since.as_ref().map(fixed_time).transpose()?;
        settings.url.as_deref().map(client::check_url).transpose()?;
        let (home, config, own) = (home.clone(), config.clone(), settings.clone());
        let open = move || -> Result<Box<dyn Sink>> {
            let origin = Origin::new(&home, &config.labels)?;
            let feed = || Feed::open(&home, &config, since, own.content);
            Ok(match own.kind {
                SinkKind::Http => Box::new(http::Http::new(&own, origin)?),
                SinkKind::Otlp => Box::new(otlp::Otlp::new(&own, origin, feed()?)?),
                SinkKind::Clickhouse => {
                    Box::new(clickhouse::Clickhouse::new(&own, origin, feed()?)?)
                }
            })
        };
        // ClickHouse makes a part on its disk of each batch.
        let (events, bytes) = if settings.kind == SinkKind::Clickhouse {
            (10_000, 8 << 20)
        } else {
            (2000, 1 << 20)
        };
        Ok(Route {
            name: settings.name.clone(),
            content: settings.content,
            since,
            batch_events: settings.batch_events.unwrap_or(events),
            batch_bytes: settings.batch_bytes.unwrap_or(bytes),
            open: Arc::new(open),
        })
    }

    fn feed(&self, home: &Home, config: &Config) -> Result<Feed> {
        let mut feed = Feed::open(home, config, self.since, self.content)?;
        // A step that is cut short is sent again whole, so it is about one batch.
        feed.step_events = self.batch_events.clamp(64, 10_000);
        feed.step_bytes = (self.batch_bytes / 2).clamp(64 << 10, 4 << 20);
        Ok(feed)
    }
}

/// A `since` that moved with the clock would skip what happened while argos was not running.
fn fixed_time(since: &toml::Value) -> Result<Time> {
    let (text, now) = (
        since
            .as_str()
            .map_or_else(|| since.to_string(), str::to_owned),
        jiff::ZonedDateTime::now(),
    );
    let time = crate::event::period::start(&text, &now)?;
    let last_week = now.checked_sub(jiff::Span::new().weeks(1))?;
    ensure!(
        crate::event::period::start(&text, &last_week)? == time,
        "its `since` must be a fixed date, such as {}",
        now.date()
    );
    Ok(time)
}

pub fn routes(home: &Home, config: &Config) -> Result<Vec<Route>> {
    let route = |settings: &SinkSettings| {
        Route::new(home, config, settings).with_context(|| {
            format!(
                "cannot use the sink {:?} in {}",
                settings.name,
                home.config_file().display()
            )
        })
    };
    config
        .sinks
        .iter()
        .map(route)
        .chain(crate::team::route(home, config).transpose())
        .collect()
}

/// Whether the sinks' settings can be used. It contacts nobody.
pub fn check(home: &Home, config: &Config) -> Result<()> {
    routes(home, config).map(drop)
}

/// Ships until this is dropped.
pub struct Shipping(Vec<SyncSender<()>>);

impl Shipping {
    pub fn start(home: &Home, config: &Config) -> Result<Shipping> {
        let start = |route| {
            let (waker, woken) = mpsc::sync_channel(1);
            let (home, config) = (home.clone(), config.clone());
            thread::spawn(move || delivery::run_until_dropped(&home, &config, &route, woken));
            waker
        };
        Ok(Shipping(
            routes(home, config)?.into_iter().map(start).collect(),
        ))
    }

    /// Says that there may be new events.
    pub fn wake(&self) {
        self.0.iter().for_each(|waker| _ = waker.try_send(()));
    }
}

/// What shipping once did for a sink.
pub struct Shipped {
    pub sink: String,
    pub sent: u64,
    pub set_aside: u64,
    /// Why it is still behind.
    pub failure: Option<anyhow::Error>,
}

impl Shipped {
    fn none(route: &Route) -> Shipped {
        Shipped {
            sink: route.name.clone(),
            sent: 0,
            set_aside: 0,
            failure: None,
        }
    }

    fn count(&mut self, receipt: &courier::Receipt) {
        self.sent += receipt.sent;
        self.set_aside += receipt
            .set_aside
            .iter()
            .map(|refused| refused.count)
            .sum::<u64>();
    }
}

/// Ships what is stored now to every sink at once, and gives up on one that keeps failing.
pub fn ship_once(home: &Home, config: &Config) -> Result<Vec<Shipped>> {
    let routes = routes(home, config)?;
    thread::scope(|scope| {
        let threads: Vec<_> = routes
            .iter()
            .map(|route| scope.spawn(move || delivery::run_once(home, config, route)))
            .collect();
        threads
            .into_iter()
            .map(|thread| {
                thread
                    .join()
                    .map_err(|_| anyhow!("a sink's thread panicked"))
            })
            .collect()
    })
}
