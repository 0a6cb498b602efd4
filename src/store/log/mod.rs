//! The events, in compressed segments of consecutive `seq`s.
//!
//! A segment has a lane for each kind of event, one for their contexts, and one frame of text.
//! A reader loads only the lanes that it needs, and text only if it shows some.

mod find;
mod header;
mod insert;
mod lanes;
mod pack;
mod segment;
mod selection;
mod text_files;

pub use find::{headers, headers_latest_first, segments_of};
pub use header::Header;
pub use insert::{StoredText, delete, insert};
pub use pack::{Packed, PackedText, Packer, Row, Rows, compress};
pub use segment::{Entry, Segment};
pub use selection::{Selection, Text};
pub use text_files::TextFiles;
