//! That nothing is lost or doubled, whatever happens to files and processes. `.ci/long` runs the ignored ones.

mod extremes;
mod kills;
mod model;
