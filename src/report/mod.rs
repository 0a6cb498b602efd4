//! Questions and their answers as typed values. It never knows terminals or HTML.
//!
//! [`Reports`] has a method for each question. Those about money read the store once into a
//! [`Ledger`], which is then grouped in as many ways as the caller needs.

pub mod blocks;
pub mod call;
mod command;
pub mod conversation;
pub mod files;
mod filter;
pub mod fleet;
mod ids;
mod ledger;
pub mod limits;
mod outline;
pub mod rebuilds;
pub mod search;
mod select;
pub mod sessions;
mod spend;
mod spot;
pub mod steps;
mod stretch;
pub mod today;
pub mod tools;
pub mod usage;
mod uses;

use anyhow::Result;
use jiff::ZonedDateTime;

use crate::event::Time;
use crate::pricing::Prices;
use crate::store::Store;
pub use filter::{Condition, Filter, NONE};
pub use ids::SessionIds;
pub use ledger::{Depth, Ledger, Unpriced, unpriced_models};
pub use spend::{Part, Spend, Split, Totals};

/// What every question is put to.
pub struct Reports {
    pub store: Store,
    pub ids: SessionIds,
    /// Its zone says where days begin.
    pub now: ZonedDateTime,
    prices: Prices,
}

impl Reports {
    pub fn new(store: Store, prices: Prices, now: ZonedDateTime) -> Result<Reports> {
        Ok(Reports {
            ids: SessionIds::load(&store)?,
            store,
            now,
            prices,
        })
    }

    pub fn time(&self) -> Time {
        self.now.timestamp().into()
    }

    pub fn ledger(&self, filter: &Filter, depth: Depth) -> Result<Ledger> {
        Ledger::load(
            &self.store,
            &self.prices,
            filter,
            self.ids.behind(filter),
            depth,
        )
    }
}
