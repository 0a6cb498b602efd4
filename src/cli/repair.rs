//! `argos doctor --repair`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

use super::app::App;
use super::progress::with_bar;
use super::text::{counted, printable};
use crate::app::ReaderLock;
use crate::app::repair::{Repaired, repair};

const MAX_LISTED: usize = 20;

pub fn run(app: &App) -> Result<ExitCode> {
    let config = app.config()?;
    let _alone = with_bar(|show| ReaderLock::wait_showing(&app.home, show))?;
    let lines = match repair(&app.home, &config)? {
        Some(repaired) => describe(&repaired),
        None => vec!["The store is whole, so there is nothing to repair.".into()],
    };
    writeln!(io::stdout(), "{}", printable(&lines.join("\n")))?;
    Ok(ExitCode::SUCCESS)
}

fn describe(repaired: &Repaired) -> Vec<String> {
    let mut lines = vec![format!(
        "The store is repaired. It kept {}, and now has {}.",
        counted(repaired.events_before, "readable event"),
        counted(repaired.events, "event"),
    )];
    if repaired.restored_events + repaired.restored_texts > 0 {
        lines.push(format!(
            "The transcripts gave back {} and {}.",
            counted(repaired.restored_events, "damaged event"),
            counted(repaired.restored_texts, "damaged text"),
        ));
    }
    lines.extend(gone(&repaired.gone_events, "event"));
    lines.extend(gone(&repaired.gone_texts, "text"));
    if repaired.events_before == 0 {
        lines.push(
            "Sessions whose transcripts are deleted are gone, unless you have a backup.".into(),
        );
    } else if repaired.gone_events.is_empty() && repaired.gone_texts.is_empty() {
        lines.push("Nothing is known to be gone.".into());
    }
    lines.push(format!(
        "The damaged original is in {}. Delete that folder once you no longer need it.",
        repaired.original.display()
    ));
    lines
}

fn gone(by_session: &BTreeMap<String, u64>, noun: &str) -> Vec<String> {
    if by_session.is_empty() {
        return Vec::new();
    }
    let total = counted(by_session.values().sum::<u64>(), noun);
    let mut lines = vec![format!(
        "Gone, since no transcript has them any more: {total}."
    )];
    for (session, &count) in by_session.iter().take(MAX_LISTED) {
        lines.push(format!("  {session}: {}", counted(count, noun)));
    }
    if by_session.len() > MAX_LISTED {
        lines.push(format!(
            "  and {} more",
            counted(by_session.len() - MAX_LISTED, "session")
        ));
    }
    lines
}
