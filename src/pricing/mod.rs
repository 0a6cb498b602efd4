//! What a request would cost at API prices.

use anyhow::Result;

use crate::config::{Config, Home};
use crate::event::Event;

pub struct Prices;

impl Prices {
    pub fn new(_home: &Home, _config: &Config) -> Result<Prices> {
        Ok(Prices)
    }

    /// Sets `cost_usd` on a `usage` event whose model has a price.
    pub fn fill(&mut self, _event: &mut Event) {}
}
