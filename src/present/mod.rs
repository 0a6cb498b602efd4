//! Wording and number formats that the terminal and the pages share.

mod budget;
pub mod format;
mod wording;
