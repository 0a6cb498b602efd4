//! One file for each page: what it asks of `report`, for the template of the same name.

mod files;
mod overview;
mod session;
mod sessions;
mod tiles;
mod tools;

pub use files::files;
pub use overview::overview;
pub use session::{call, session};
pub use sessions::sessions;
pub use tools::tools;
