//! The forms of `human` as methods, which a template can call however deeply it has borrowed a value.

use crate::present::format;

pub trait Count: Copy {
    fn count(self) -> u64;

    fn grouped(&self) -> String {
        format::grouped(self.count())
    }

    fn compact(&self) -> String {
        format::compact(self.count())
    }

    fn counted(&self, noun: &str) -> String {
        format::counted(self.count(), noun)
    }

    fn duration(&self) -> String {
        format::duration(self.count())
    }

    /// A length for SVG, as a share of `whole`.
    fn length_in(&self, whole: &u64) -> String {
        (self.count() as f64).length_of(&(*whole as f64))
    }
}

impl Count for u64 {
    fn count(self) -> u64 {
        self
    }
}

impl Count for usize {
    fn count(self) -> u64 {
        self as u64
    }
}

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
