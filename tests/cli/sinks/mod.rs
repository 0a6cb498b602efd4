//! Tests of the sinks commands.
