//! What every question is put to.

use std::cell::RefCell;

use jiff::ZonedDateTime;

use crate::event::Time;
use crate::pricing::Prices;
use crate::store::Store;

pub struct Reports {
    pub store: Store,
    /// Its zone says where days begin.
    pub now: ZonedDateTime,
    /// It remembers each model that it has looked up.
    pub(super) prices: RefCell<Prices>,
}

impl Reports {
    pub fn new(store: Store, prices: Prices, now: ZonedDateTime) -> Reports {
        Reports {
            store,
            now,
            prices: prices.into(),
        }
    }

    pub fn time(&self) -> Time {
        self.now.timestamp().into()
    }
}
