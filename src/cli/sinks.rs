//! `argos sinks`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Subcommand;
use serde::Serialize;

use super::App;
use super::text::{counted, note, printable};
use crate::config::{Config, SinkKind};
use crate::event::Time;
use crate::event::period;
use crate::ingest::watch;
use crate::sinks::{self, Status};
use crate::store::{SetAside, Store};

const MAX_LISTED: usize = 5;

/// List the sinks with their lag and errors, or test, preview or resend one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  argos sinks
  argos sinks test
  argos sinks dry-run fleet | head
  argos sinks resend fleet --since 2026-12-01")]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the list as JSON, with every event that was set aside
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Send an empty batch to one sink or to each, and say what is wrong
    Test { name: Option<String> },
    /// Print exactly what would be sent next, and send nothing
    DryRun {
        name: String,
        /// Print what `resend` would send instead
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
    },
    /// Send events again, also those that were set aside
    Resend {
        name: String,
        /// From this date or time on: 2026-12-01, today, 7d, 12h
        #[arg(long, value_name = "WHEN")]
        since: String,
    },
    /// Print the SQL that creates a ClickHouse sink's table and views
    Ddl { name: String },
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    status: Status,
    set_aside_events: Vec<SetAside>,
}

pub fn run(app: &App, arguments: Arguments) -> Result<ExitCode> {
    let (home, config) = (&app.home, &app.config()?);
    let start = |text: String| period::start(&text, &jiff::ZonedDateTime::now());
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match arguments.action {
        None => list(app, config, arguments.json, &mut out)?,
        Some(Action::Test { name }) => return test(app, config, name),
        Some(Action::DryRun { name, since }) => {
            let (sink, since) = (config.sink(&name)?, since.map(start).transpose()?);
            app.synced_store(config)?;
            let count = sinks::dry_run(home, config, sink, since, &mut out)?;
            out.flush()?;
            note(format_args!(
                "Sink {name} would get {}. Nothing was sent.",
                counted(count, sink.kind.unit())
            ));
        }
        Some(Action::Resend { name, since }) => {
            let sink = config.sink(&name)?;
            let shipped = sinks::resend(home, config, sink, start(since)?)?;
            note(format_args!(
                "Sent {} to {name} again.",
                counted(shipped.sent, sink.kind.unit())
            ));
            let refused = counted(shipped.set_aside, sink.kind.unit());
            ensure!(
                shipped.set_aside == 0,
                "it refused {refused}; `argos sinks` lists them"
            );
        }
        Some(Action::Ddl { name }) => {
            let sink = config.sink(&name)?;
            ensure!(
                sink.kind == SinkKind::Clickhouse,
                "only a `clickhouse` sink has a table, and {name} is not one"
            );
            out.write_all(sinks::clickhouse::ddl(sink).as_bytes())?;
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn list(app: &App, config: &Config, json: bool, out: &mut impl Write) -> Result<()> {
    let store = app.synced_store(config)?;
    let listed = |status: Status| {
        Ok(Listed {
            set_aside_events: store.set_aside_by(&status.name)?,
            status,
        })
    };
    let sinks = sinks::status(&app.home, config, &store)?
        .into_iter()
        .map(listed)
        .collect::<Result<Vec<_>>>()?;
    if json {
        serde_json::to_writer_pretty(&mut *out, &sinks)?;
        return Ok(writeln!(out)?);
    }
    if sinks.is_empty() {
        note(no_sinks(app));
    }
    for sink in &sinks {
        out.write_all(printable(&describe(sink, &store)?).as_bytes())?;
    }
    if sinks.iter().any(|sink| sink.status.lag > 0) && !watch::is_running(&app.home) {
        writeln!(
            out,
            "Nothing is shipping now. Run `argos backfill` once, or `argos watch`."
        )?;
    }
    Ok(())
}

fn describe(
    Listed {
        status,
        set_aside_events,
    }: &Listed,
    store: &Store,
) -> Result<String> {
    let local = |time: Time| {
        time.timestamp()
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime("%F %R")
            .to_string()
    };
    let lag = if status.lag == 0 {
        "up to date".into()
    } else {
        format!("{} behind", counted(status.lag, "event"))
    };
    let sent = status.last_sent.map_or("nothing sent yet".into(), |time| {
        format!("last sent {}", local(time))
    });
    let mut lines = vec![format!("{} ({}): {lag}, {sent}", status.name, status.kind)];
    if let Some((since, error)) = status.failing_since.zip(status.error.as_ref()) {
        lines.push(format!("  Failing since {}: {error}", local(since)));
    }
    let seqs: Vec<_> = set_aside_events.iter().map(|refused| refused.seq).collect();
    let events = store.events_at(&seqs, false)?;
    if let Some(earliest) = events.iter().map(|event| event.time).min() {
        lines.push(format!(
            "  Set aside: {}",
            counted(status.set_aside, "event")
        ));
        for event in events.iter().take(MAX_LISTED) {
            let reason = &set_aside_events[seqs.partition_point(|&seq| seq < event.seq)].reason;
            lines.push(format!(
                "    seq {} of {}: {reason}",
                event.seq,
                local(event.time)
            ));
        }
        let (name, day) = (shlex::try_quote(&status.name)?, &local(earliest)[..10]);
        lines.push(format!(
            "  To send them again: argos sinks resend {name} --since {day}"
        ));
    }
    Ok(lines.join("\n") + "\n")
}

fn test(app: &App, config: &Config, name: Option<String>) -> Result<ExitCode> {
    let sinks = name.map_or(Ok(&config.sinks[..]), |name| {
        config.sink(&name).map(std::slice::from_ref)
    })?;
    if sinks.is_empty() {
        note(no_sinks(app));
    }
    let mut code = ExitCode::SUCCESS;
    for sink in sinks {
        let verdict = sinks::test(&app.home, config, sink).map_or_else(
            |error| {
                code = ExitCode::FAILURE;
                format!("{error:#}")
            },
            |()| "works".into(),
        );
        writeln!(
            io::stdout(),
            "{}: {}",
            sink.name,
            printable(verdict.trim_end())
        )?;
    }
    Ok(code)
}

fn no_sinks(app: &App) -> String {
    format!(
        "No sink is set up. To add one, put this in {}:\n\n\
         [[sink]]\nname = \"traces\"\ntype = \"otlp\"  # or \"http\", \"clickhouse\"\nurl = \"http://localhost:4318\"",
        app.home.config_file().display()
    )
}
