//! Wording and number formats that the terminal and the pages share.

pub mod format;
mod wording;
