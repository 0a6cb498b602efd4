//! What a request would cost at API prices.

#[cfg(test)]
mod derive;
mod ids;
mod prices;
mod rates;
mod table;

pub use ids::plain;
pub use prices::{NeededRates, Prices, line_to_add};
pub use rates::{Rates, rounded};
