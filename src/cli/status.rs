//! `argos status`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;

use super::reports::output::{for_people, print_json};
use super::reports::style::{BAD, BOLD, DIM, GOOD, WARNING};
use super::text::{bytes, counted, printable};
use super::{App, backfill};
use crate::app::status::Status;
use crate::event::Time;
use crate::ingest::{Ingest, Summary};
use crate::os::Home;
use crate::present::format::duration;
use crate::sinks;
use crate::store::Store;

/// Show the watcher, the transcripts, the store and each sink's lag. Exits with 1 if one needs attention
#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &App, arguments: Arguments) -> Result<ExitCode> {
    let config = app.config()?;
    let (ingest, mut store) = (Ingest::new(&app.home, &config)?, Store::open(&app.home)?);
    let (files, summary) = match app.no_sync {
        true => (ingest.survey(&store)?.files, Summary::default()),
        false => backfill::catch_up(&ingest, &mut store)?,
    };
    let status = Status::of(&ingest, &config, &store, files, summary.unreadable.len())?;
    if arguments.json {
        print_json(&status)?;
    } else {
        for_people(|out| {
            let mut above = "";
            for (label, style, text) in lines(&status, &app.home) {
                let label = if std::mem::replace(&mut above, label) == label {
                    ""
                } else {
                    label
                };
                writeln!(
                    out,
                    "{BOLD}{label:13}{BOLD:#}{style}{}{style:#}",
                    printable(&text)
                )?;
            }
            Ok(())
        })?;
    }
    Ok(super::exit_code(status.healthy))
}

type Line = (&'static str, Style, String);

fn lines(status: &Status, home: &Home) -> Vec<Line> {
    let plain = Style::new();
    let short = |path: &Path| {
        path.strip_prefix(&home.user)
            .map_or(path.into(), |rest| Path::new("~").join(rest))
            .display()
            .to_string()
    };
    let (style, watcher) = match (status.watcher_running, status.service_installed) {
        (true, _) => (GOOD, "running"),
        (false, true) => (
            BAD,
            "not running, though its service is installed. See `argos service logs`",
        ),
        (false, false) => (
            WARNING,
            "not running. `argos service install` starts it for good",
        ),
    };
    let mut lines = vec![("Watcher", style, watcher.to_owned())];
    let is_empty = status.roots.iter().all(|root| root.files == 0);
    for root in status.roots.iter().filter(|root| root.exists || is_empty) {
        let content = if root.exists {
            counted(root.files as u64, "file")
        } else {
            "does not exist".into()
        };
        lines.push((
            "Transcripts",
            if root.exists { plain } else { DIM },
            format!("{}: {content}", short(&root.path)),
        ));
    }
    if status.unreadable_files > 0 {
        lines.push((
            "Transcripts",
            BAD,
            format!(
                "{} cannot be read. See `argos doctor`",
                status.unreadable_files
            ),
        ));
    }
    lines.push((
        "Newest event",
        plain,
        status.newest_event.map_or("none yet".into(), ago),
    ));
    lines.push((
        "Store",
        plain,
        format!(
            "{}: {}, {}",
            short(&status.store),
            counted(status.events, "event"),
            bytes(status.store_bytes)
        ),
    ));
    if status.sinks.is_empty() {
        lines.push(("Sinks", DIM, "none, so nothing leaves this machine".into()));
    }
    lines.extend(status.sinks.iter().flat_map(sink_lines));
    if let Some(team) = &status.team {
        lines.push(("Team", plain, format!("{} as {}", team.server, team.user)));
        for project in &team.projects {
            let sessions = counted(project.sessions as u64, "session");
            lines.push((
                "Team",
                plain,
                format!(
                    "{} ({}): {sessions}, {} waiting",
                    project.name,
                    short(&project.folder),
                    project.waiting
                ),
            ));
        }
        lines.extend(team.problems.iter().map(|finding| {
            (
                "Team",
                WARNING,
                format!("{}. {}", finding.problem, finding.fix),
            )
        }));
    }
    lines
}

fn sink_lines(sink: &sinks::Status) -> impl Iterator<Item = Line> {
    let mut facts = vec![if sink.lag == 0 {
        "up to date".into()
    } else {
        format!("{} behind", counted(sink.lag, "event"))
    }];
    facts.extend(
        sink.last_sent
            .map(|time| format!("last sent {}", ago(time))),
    );
    facts.extend((sink.set_aside > 0).then(|| format!("{} set aside", sink.set_aside)));
    let error = sink
        .error
        .as_ref()
        .zip(sink.failing_since)
        .map(|(error, since)| format!("  began to fail {}: {error}", ago(since)));
    let summary = (
        "Sinks",
        Style::new(),
        format!("{} ({}): {}", sink.name, sink.kind, facts.join(", ")),
    );
    [summary]
        .into_iter()
        .chain(error.map(|text| ("Sinks", BAD, text)))
}

fn ago(time: Time) -> String {
    match Time::now().0 - time.0 {
        ..-60_000 => format!("at {time}, which is ahead of this clock"),
        -60_000..10_000 => "just now".into(),
        age => format!("{} ago", duration(age as u64)),
    }
}
