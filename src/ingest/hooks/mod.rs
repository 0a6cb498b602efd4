//! What hooks add to the transcripts. They are never needed.
//!
//! `argos hook` leaves a small `note` in a `spool` and exits. Whoever reads transcripts next takes it in.

mod extra_roots;
mod intake;
mod note;
mod spool;

pub use extra_roots::roots;
pub use intake::take_in;
pub use note::Note;
pub use spool::leave;

/// The hook event that ends a turn. Codex's `notify` goes by this name too.
pub const STOP: &str = "Stop";
pub const SESSION_END: &str = "SessionEnd";
pub const PERMISSION_REQUEST: &str = "PermissionRequest";
