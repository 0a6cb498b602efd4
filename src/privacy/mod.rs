//! What may be kept and what may leave: masking, and the one exclusion rule.

mod globs;
pub mod mask;
mod rules;

pub use rules::Rules;
