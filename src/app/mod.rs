//! Wiring, and the services that every front end needs.

pub mod doctor;
pub mod hook_settings;
pub mod status;
