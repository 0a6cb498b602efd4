//! What may be kept and what may leave: masking, and the one exclusion rule.

pub mod mask;
mod rules;

pub use rules::Rules;
