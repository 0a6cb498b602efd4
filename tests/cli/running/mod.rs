//! Running argos for months: the watcher, its service, its store and its faults.

mod agents;
mod faults;
mod forget;
mod health;
mod one_reader;
mod replaced;
mod service;
mod store;
mod watch;
