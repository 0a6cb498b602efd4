//! What the delivery loop asks of anything that follows the store.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::outlet::Outlet;
use super::reader::{EventReader, Reading, Step};
use crate::config::Config;
use crate::os::Home;

/// Takes the events after its cursor. The loop drops it and opens another whenever the settings
/// change or stored events are removed, so all that it holds must follow from the store.
pub trait Consumer {
    /// Which events it wants.
    fn reading(&self) -> Reading;

    /// Deals with the next events, and is also called with none as time passes. The cursor moves
    /// past them if it succeeds. Whatever leaves the machine goes through [`Outlet::send`].
    fn take(&mut self, step: Step, outlet: &mut Outlet) -> Result<()>;

    /// What it holds back from before its cursor. This is saved with the cursor.
    fn save_state(&self) -> Option<Vec<u8>> {
        None
    }

    fn restore_state(&mut self, _state: &[u8], _reader: &mut EventReader) -> Result<()> {
        Ok(())
    }

    /// When `take` should next be called, even if no event comes.
    fn wake_in(&self) -> Option<Duration> {
        None
    }
}

type Open = dyn Fn(&Home, &Config) -> Result<Option<Box<dyn Consumer>>> + Send + Sync;

/// A consumer's name, and how to open it on its own thread.
#[derive(Clone)]
pub struct ConsumerSpec {
    name: String,
    kind: &'static str,
    unit: &'static str,
    open: Arc<Open>,
}

impl ConsumerSpec {
    /// `open` gets the settings as they are by then, and gives `None` if they no longer ask for it.
    pub fn new(
        name: &str,
        kind: &'static str,
        unit: &'static str,
        open: impl Fn(&Home, &Config) -> Result<Option<Box<dyn Consumer>>> + Send + Sync + 'static,
    ) -> ConsumerSpec {
        ConsumerSpec {
            name: name.into(),
            kind,
            unit,
            open: Arc::new(open),
        }
    }

    /// Its cursor and its lock go by this.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Such as `otlp` or `team`.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// What it sends, such as `event` or `span`.
    pub fn unit(&self) -> &'static str {
        self.unit
    }

    pub(super) fn open(&self, home: &Home, config: &Config) -> Result<Option<Box<dyn Consumer>>> {
        (self.open)(home, config)
    }
}
