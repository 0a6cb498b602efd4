//! Wording and number formats that the terminal and the pages share.

mod advice;
mod budget;
pub mod format;
pub mod limits;
mod plans;
mod wording;
