//! What hooks add to the transcripts. They are never needed.
//!
//! `argos hook` leaves a small `note` in a `spool` and exits. Whoever reads transcripts next takes it in.

mod intake;
mod note;
mod outside;
pub mod settings;
mod spool;

pub use intake::take_in;
pub use note::Note;
pub use outside::roots;
pub use spool::leave;

/// The hook event that ends a turn. Codex's `notify` goes by this name too.
pub const STOP: &str = "Stop";
const SESSION_END: &str = "SessionEnd";
const PERMISSION_REQUEST: &str = "PermissionRequest";
