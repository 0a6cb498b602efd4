//! Sinks that fail or reject events, and the team server's findings.

use anyhow::Result;

use crate::ingest::Inputs;
use crate::os::Diagnostic;
use crate::present::format::counted;
use crate::store::Store;
use crate::{sinks, team};

/// It contacts each sink, as `argos sinks test` does.
pub fn findings(inputs: &Inputs, store: &Store) -> Result<Vec<Diagnostic>> {
    let Inputs { home, config, .. } = inputs;
    let statuses = sinks::status(&sinks::specs(home, config)?, store)?;
    let mut findings = Vec::new();
    for (settings, status) in config.sinks.iter().zip(statuses) {
        let name = &settings.name;
        if let Err(error) = sinks::test(home, config, settings) {
            let error = error.context(format!("sink {name}"));
            findings.push(Diagnostic::of(&error, "Check the sink and its settings"));
        } else if let Some(error) = status.error {
            findings.push(Diagnostic::problem(
                format!("sink {name} answers, but its last delivery failed: {error}"),
                "Run `argos backfill` to try again now",
            ));
        }
        if status.rejected > 0 {
            findings.push(Diagnostic::problem(
                format!("sink {name} refused {}", counted(status.rejected, "event")),
                "`argos sinks` says why, and can resend them",
            ));
        }
    }
    if let Some(team) = team::status(home, config, store)? {
        findings.extend(team.problems);
    }
    Ok(findings)
}
