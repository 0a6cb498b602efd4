//! The number formats as methods, which a template can call however deeply it has borrowed a value.

use crate::present::format::{self, Whole};

pub trait Count: Whole {
    fn grouped(&self) -> String {
        format::grouped(*self)
    }

    fn compact(&self) -> String {
        format::compact(*self)
    }

    fn counted(&self, noun: &str) -> String {
        format::counted(*self, noun)
    }

    fn duration(&self) -> String {
        format::duration(self.whole() as u64)
    }

    /// A length for SVG, as a share of `whole`.
    fn length_in(&self, whole: &u64) -> String {
        (self.whole() as f64).length_of(&(*whole as f64))
    }
}

impl<T: Whole> Count for T {}

pub trait Amount {
    fn dollars(&self) -> String;
    fn percent_of(&self, whole: &f64) -> String;
    /// A length for SVG, as a share of `whole`.
    fn length_of(&self, whole: &f64) -> String;
}

impl Amount for f64 {
    fn dollars(&self) -> String {
        format::dollars(*self)
    }

    fn percent_of(&self, whole: &f64) -> String {
        format::percent(*self, *whole)
    }

    fn length_of(&self, whole: &f64) -> String {
        format!(
            "{:.2}%",
            if *whole > 0.0 {
                (100.0 * self / whole).clamp(0.0, 100.0)
            } else {
                0.0
            }
        )
    }
}
