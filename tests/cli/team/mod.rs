//! Tests of the team commands.
