//! The tools, one file for each.

mod blame;
mod search;
mod sessions;
mod show;
mod tool;
mod usage;

pub use tool::Entry;

pub fn all() -> [Entry; 5] {
    [
        Entry::of::<search::Arguments>(),
        Entry::of::<show::Arguments>(),
        Entry::of::<sessions::Arguments>(),
        Entry::of::<usage::Arguments>(),
        Entry::of::<blame::Arguments>(),
    ]
}
