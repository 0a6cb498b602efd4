//! `argos backfill`.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::app::App;
use super::exit::exit_code;
use super::progress::with_bar;
use super::reading_notes;
use super::text::{bytes, counted, note};
use crate::app::catch_up::{self, CaughtUp};
use crate::app::{consumers, no_transcripts};
use crate::ingest::Inputs;
use crate::sinks::{self, ConsumerSpec, Delivered};
use crate::store::Store;
use crate::team;

pub fn run(app: &App) -> Result<ExitCode> {
    let started = Instant::now();
    let home = &app.home;
    let mut inputs = Inputs::new(home, &app.config()?)?;
    // A wrong sink is told before the long part.
    consumers(home, &inputs.config)?;
    let mut store = with_bar(|show| catch_up::open_to_write(home, show))?;
    let caught_up = with_bar(|show| catch_up::run(&mut inputs, &mut store, show))?;
    reading_notes::print(&caught_up.summary);
    note(reading_line(&inputs, &caught_up, started.elapsed()));

    let specs = consumers(home, &inputs.config)?;
    let deliveries = sinks::deliver_once(home, &inputs.config, &specs)?;
    for (spec, delivered) in specs.iter().zip(&deliveries) {
        if delivered.rejected > 0 {
            note(format_args!(
                "Sink {} refused {}, now set aside; `argos sinks` lists them.",
                spec.name(),
                counted(delivered.rejected, spec.unit())
            ));
        }
        note(delivery_line(&inputs, &store, spec, delivered)?);
    }
    store.empty_wal()?;
    let is_delivered = deliveries.iter().all(|each| each.failure.is_none());
    Ok(exit_code(is_delivered))
}

fn reading_line(inputs: &Inputs, caught_up: &CaughtUp, time: Duration) -> String {
    let summary = &caught_up.summary;
    let added = &summary.added;
    if caught_up.files() == 0 {
        return no_transcripts(&inputs.home, &inputs.config);
    }
    if added.events == 0 {
        let transcripts = counted(caught_up.files() as u64, "transcript");
        return format!("Nothing new in {transcripts}.");
    }
    format!(
        "Read {} from {} in {:.1} s: {} ({}, {}, {}).\nNext: `argos usage`, `argos sessions` or `argos ui`.",
        bytes(summary.bytes),
        counted(summary.files as u64, "transcript"),
        time.as_secs_f64(),
        counted(added.events, "new event"),
        counted(added.prompts, "prompt"),
        counted(added.requests, "request"),
        counted(added.tool_calls, "tool call"),
    )
}

fn delivery_line(
    inputs: &Inputs,
    store: &Store,
    spec: &ConsumerSpec,
    delivered: &Delivered,
) -> Result<String> {
    let name = spec.name();
    if let Some(error) = &delivered.failure {
        let (behind, _) = store.count_after(store.cursor(name)?.seq)?;
        let error = format!("{error:#}");
        let (reason, details) = error.split_at(error.find('\n').unwrap_or(error.len()));
        return Ok(format!(
            "argos: sink {name} is still {} behind: {reason}. Nothing is lost; run `argos backfill` again.{details}",
            counted(behind, "event")
        ));
    }
    // In a watcher, the team server's cursor runs ahead of its uploads.
    if name == team::SINK
        && let Some(status) = team::status(&inputs.home, &inputs.config, store)?
    {
        let waiting: usize = status.projects.iter().map(|project| project.waiting).sum();
        if waiting > 0 {
            let sessions = counted(waiting as u64, "session");
            return Ok(format!(
                "Sink {name}: the watcher is still uploading {sessions}."
            ));
        }
    }
    let sent = counted(delivered.sent, spec.unit());
    Ok(format!("Sink {name} is up to date ({sent} sent)."))
}
