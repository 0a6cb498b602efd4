//! The team sink's ledger.
