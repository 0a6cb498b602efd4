//! What may be kept and what may leave: masking, and the one exclusion rule.

mod boundary;
mod globs;
pub mod mask;
mod rules;

pub use boundary::Boundary;
pub use rules::Rules;
