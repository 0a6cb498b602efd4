//! The consumer that takes `alert` events to one channel.
//!
//! A cursor alone would repeat an alert after a kill. So each delivery also leaves an empty file,
//! its receipt.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result};
use tracing::warn;

use super::channel::Channel;
use super::{program, webhook};
use crate::config::Config;
use crate::event::{AgentName, Alert, Body, Context, Event, Id, Site, Time};
use crate::http::Failure;
use crate::os::{Home, desktop, private_dir, private_file};
use crate::sinks::{Consumer, ConsumerSpec, Outlet, Reading, Step};
use crate::store::Text;

/// An older alert is no news, so a channel that is new or was down does not get it.
const SHELF_LIFE: i64 = Time::DAY;
/// How long a program has to end before it gets the next alert. It keeps a quick one's in order.
const HEAD_START: Duration = Duration::from_millis(200);

struct Notifier {
    channel: Channel,
    receipts: PathBuf,
}

/// One for each channel, so that a dead one delays no other. No sink can have their names.
pub fn notifiers(config: &Config) -> Vec<ConsumerSpec> {
    let spec = |channel: &Channel| {
        let name = channel.name();
        let open = move |home: &Home, config: &Config| {
            let mut channels = Channel::all(config).into_iter();
            let Some(channel) = channels.find(|channel| channel.name() == name) else {
                return Ok(None);
            };
            let receipts = home.argos.join("alerts");
            let notifier: Box<dyn Consumer> = Box::new(Notifier { channel, receipts });
            Ok(Some(notifier))
        };
        ConsumerSpec::new(&format!("alerts+{name}"), "alerts", "alert", open)
    };
    Channel::all(config).iter().map(spec).collect()
}

/// Sends a sample, once, and waits for what becomes of it.
pub fn send_sample(channel: &Channel) -> Result<()> {
    let alert = Alert {
        message: "This is a test. Alerts will arrive here.".into(),
        ..Alert::default()
    };
    let context = Context {
        session_id: "test".into(),
        root_session_id: None,
        turn_id: None,
        site: Site::unknown(AgentName::new("argos").expect("it is short")).into(),
    };
    let time = Time::now();
    let event = Event {
        id: Id::of("test alert").with_number(time.0 as u64),
        seq: 0,
        time,
        context: context.into(),
        body: Body::Alert(alert.clone().into()),
    };
    let folder = tempfile::tempdir()?;
    let receipt = folder.path().join("receipt");
    send(channel, &event, &alert, &receipt, Duration::MAX)?
}

/// The outer error means that the channel did not get the alert. The inner one is from a program
/// that got it, and failed within `patience`.
fn send(
    channel: &Channel,
    event: &Event,
    alert: &Alert,
    receipt: &Path,
    patience: Duration,
) -> Result<Result<()>> {
    let command = match channel {
        Channel::Webhook(url) => {
            webhook::post(url, event.id, &alert.message)?;
            private_file().open(receipt)?;
            return Ok(Ok(()));
        }
        Channel::Desktop => desktop::notification(&alert.message),
        Channel::Command(words) => {
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]);
            command
        }
    };
    let ended = program::start(command, event, receipt)?;
    Ok(ended.recv_timeout(patience).unwrap_or(Ok(())))
}

impl Consumer for Notifier {
    fn reading(&self) -> Reading {
        Reading {
            since: Some(Time::now().plus(-SHELF_LIFE)),
            text: Text::Without,
            step_events: 2000,
            step_bytes: usize::MAX,
        }
    }

    fn take(&mut self, step: Step, outlet: &mut Outlet) -> Result<()> {
        for event in &step.events {
            if let Body::Alert(alert) = &event.body {
                self.deliver(event, alert, outlet)?;
            }
        }
        Ok(())
    }
}

impl Notifier {
    fn deliver(&self, event: &Event, alert: &Alert, outlet: &mut Outlet) -> Result<()> {
        let name = self.channel.name();
        let receipt = self.receipts.join(format!("{name}-{}", event.id));
        if receipt.exists() {
            return Ok(());
        }
        private_dir(&self.receipts)
            .with_context(|| format!("cannot write to {}", self.receipts.display()))?;
        self.remove_old_receipts();
        match outlet.send(|_| send(&self.channel, event, alert, &receipt, HEAD_START)) {
            Ok(Ok(())) => outlet.count_sent(1),
            Ok(Err(error)) => warn!("alerts: {error:#}"),
            Err(error) if matches!(error.downcast_ref(), Some(Failure::Rejected(_))) => {
                warn!("alerts: the {name} refused one ({error}). Try `argos budget --test`");
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Those of alerts that are too old to be sent. One that stays does no harm.
    fn remove_old_receipts(&self) {
        let oldest = Time::now().plus(-2 * SHELF_LIFE);
        let prefix = format!("{}-", self.channel.name());
        for file in fs::read_dir(&self.receipts).into_iter().flatten().flatten() {
            let made = file.metadata().and_then(|metadata| metadata.modified());
            if file.file_name().to_string_lossy().starts_with(&prefix)
                && made.is_ok_and(|made| Time::from(made) < oldest)
            {
                _ = fs::remove_file(file.path());
            }
        }
    }
}
