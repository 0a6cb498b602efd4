//! The MCP server. Every tool is a view of `report`, written for a model to read.

mod history;
mod own_project;
mod page;
mod quote;
mod server;
mod tools;

pub use history::{Reach, Settings};
pub use server::serve;
