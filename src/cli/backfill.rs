//! `argos backfill`, and the same reading before every other command's answer.

use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::App;
use super::text::{bytes, counted, note};
use crate::agents::Problem;
use crate::ingest::{Ingest, Progress, Summary};
use crate::sinks;
use crate::store::Store;
use crate::team;

const MAX_LISTED: usize = 10;

pub fn run(app: &App) -> Result<ExitCode> {
    let (config, started) = (app.config()?, Instant::now());
    sinks::check(&app.home, &config)?;
    let (ingest, mut store) = (Ingest::new(&app.home, &config)?, Store::open(&app.home)?);
    store
        .remove_unused_text()
        .map_err(|error| store.explain(error))?;
    let (files, summary) = catch_up(&ingest, &mut store)?;
    let (files, added) = (files.iter().sum::<usize>(), summary.added);
    match (files, added.events) {
        (0, _) => note(no_transcripts(&ingest)),
        (_, 0) => note(format_args!(
            "Nothing new in {}.",
            counted(files as u64, "transcript")
        )),
        _ => note(format_args!(
            "Read {} from {} in {:.1} s: {} ({}, {}, {}).\nNext: `argos usage`, `argos sessions` or `argos ui`.",
            bytes(summary.bytes),
            counted(summary.files as u64, "transcript"),
            started.elapsed().as_secs_f64(),
            counted(added.events, "new event"),
            counted(added.prompts, "prompt"),
            counted(added.requests, "request"),
            counted(added.tool_calls, "tool call"),
        )),
    }
    let mut code = ExitCode::SUCCESS;
    for shipped in sinks::ship_once(&app.home, &config)? {
        let name = &shipped.sink;
        let unit = config.sink(name).map_or("session", |sink| sink.kind.unit());
        if shipped.set_aside > 0 {
            note(format_args!(
                "Sink {name} refused {}, now set aside; `argos sinks` lists them.",
                counted(shipped.set_aside, unit)
            ));
        }
        if let Some(error) = shipped.failure {
            let behind = counted(
                store.count_after(store.sink_state(name)?.cursor)?.0,
                "event",
            );
            let error = format!("{error:#}");
            let (reason, details) = error.split_at(error.find('\n').unwrap_or(error.len()));
            note(format_args!(
                "argos: sink {name} is still {behind} behind: {reason}. Nothing is lost; run `argos backfill` again.{details}"
            ));
            code = ExitCode::FAILURE;
        } else if let Some(waiting @ 1..) = (name == team::SINK)
            .then(|| sessions_waiting(app, &store))
            .transpose()?
        {
            note(format_args!(
                "Sink {name}: the watcher is still uploading {}.",
                counted(waiting as u64, "session")
            ));
        } else {
            note(format_args!(
                "Sink {name} is up to date ({} sent).",
                counted(shipped.sent, unit)
            ));
        }
    }
    Ok(code)
}

/// In a watcher, the team sink's cursor runs ahead of its uploads.
fn sessions_waiting(app: &App, store: &Store) -> Result<usize> {
    Ok(team::status(&app.home, store)?
        .iter()
        .flat_map(|team| &team.projects)
        .map(|project| project.waiting)
        .sum())
}

pub fn no_transcripts(ingest: &Ingest) -> String {
    let folders: String = ingest
        .roots
        .iter()
        .filter(|root| root.depth > 0)
        .map(|root| format!("  {}\n", root.path.display()))
        .collect();
    format!(
        "No transcripts found. argos looked in:\n{folders}To add a folder, set CLAUDE_CONFIG_DIR or CODEX_HOME, or list it under [roots] in {}.",
        ingest.home.config_file().display()
    )
}

/// Takes in what is new and says what had to be left out. Returns the number of transcripts under each root, too.
pub fn catch_up(ingest: &Ingest, store: &mut Store) -> Result<(Vec<usize>, Summary)> {
    let survey = ingest.survey(store)?;
    let total = survey.changed.iter().map(|file| file.stamp.size).sum();
    let mut summary = with_progress_bar(total, |progress| {
        ingest.read(store, survey.changed, progress)
    })?;
    ingest.take_in_hooks(store)?;
    ingest.tidy(store)?;

    summary.unreadable.extend(survey.unreadable);
    let unreadable = &summary.unreadable;
    unreadable
        .iter()
        .take(MAX_LISTED)
        .for_each(|file| note(format_args!("argos: {file}")));
    if unreadable.len() > MAX_LISTED {
        note(format_args!(
            "argos: {} more cannot be read; `argos doctor` lists them",
            unreadable.len() - MAX_LISTED
        ));
    }
    if let Some(path) = &summary.damaged_file {
        let lines = counted(
            summary
                .problems
                .count(|problem| *problem == Problem::Damaged),
            "damaged line",
        );
        note(format_args!(
            "argos: skipped {lines} (cut short, or not JSON in UTF-8), the first in {}; see `argos doctor`",
            path.display()
        ));
    }
    let oversized = summary
        .problems
        .count(|problem| *problem == Problem::Oversized);
    if oversized > 0 {
        note(format_args!(
            "argos: read {} (over {} MiB) without most of the text; see `argos doctor`",
            counted(oversized, "oversized line"),
            crate::source::MAX_LINE >> 20
        ));
    }
    let unknown = summary
        .problems
        .count(|problem| matches!(problem, Problem::Unknown { .. }));
    if unknown > 0 {
        note(format_args!(
            "argos: skipped {} of an unknown kind; see `argos doctor`",
            counted(unknown, "record")
        ));
    }
    Ok((survey.files, summary))
}

/// The bar appears only if the work outlasts its first tick.
fn with_progress_bar<T>(total: u64, work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if total < 8 << 20 || !std::io::stderr().is_terminal() {
        return work(progress);
    }
    let (working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template(
                "Reading {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
            );
            let bar = ProgressBar::new(total).with_style(style.expect("the template is fixed"));
            while done.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position(progress.done.load(Relaxed));
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work(progress)
    })
}
