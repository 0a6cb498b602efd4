//! What hooks add to the transcripts. They are never needed.
//!
//! `argos hook` leaves a small record in a spool and exits. Whoever reads transcripts next ingests it.

mod extra_roots;
mod intake;
mod record;
mod spool;

pub use extra_roots::roots;
pub use intake::{Sighting, forget, ingest};
pub use record::HookRecord;
pub use spool::write;
