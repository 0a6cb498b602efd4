//! The examination that `argos doctor` prints, a file for each area.

mod drift;
mod examine;
mod hooks;
mod machine;
mod prices;
mod roots;
mod sinks;

pub use examine::{Check, examine};
