//! Keys and tokens that are known by their shape alone.

mod search;
mod shapes;

pub use search::{candidates, secrets};
#[cfg(test)]
pub use shapes::SHAPES;
