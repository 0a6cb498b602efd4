//! What hooks and status lines add to the transcripts. They are never needed.
//!
//! Each leaves a small record in a spool and exits. Whoever reads transcripts next ingests it.

mod extra_roots;
mod intake;
mod limit_intake;
mod limit_record;
mod record;
mod spool;

pub use extra_roots::roots;
pub use intake::{Sighting, forget, ingest};
pub use limit_intake::ingest_limits;
pub use limit_record::note_limits;
pub use record::{HookRecord, write};
