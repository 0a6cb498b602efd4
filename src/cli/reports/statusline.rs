//! `argos statusline`.

use std::io::{self, IsTerminal, Read, Write};
use std::process::{Child, Output};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::filters::Filters;
use super::output::Format;
use super::statusline_install;
use super::style::line;
use crate::agents;
use crate::app::catch_up::{Freshness, Migrating, store_soon};
use crate::cli::app::App;
use crate::event::Time;
use crate::ingest::hooks;
use crate::os::start_in_shell;
use crate::present::format::{dollars, time_left};
use crate::report::today::StatusLine;

/// A prompt or a status bar may leave stdin open and silent.
const STDIN_PATIENCE: Duration = Duration::from_millis(300);
const MAX_INPUT_BYTES: u64 = 1 << 20;

/// One line for Claude Code's status line, or for a shell prompt
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  argos statusline install
  argos statusline --project . --since 7d"
)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<statusline_install::Command>,
    /// Print what this shell command makes of the same input first
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true, conflicts_with_all = ["json", "csv"])]
    after: Option<String>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
}

/// The JSON that an agent hands its status line. Anything else, or nothing, is a shell prompt.
fn read_json() -> Option<Box<RawValue>> {
    if io::stdin().is_terminal() {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input =
            serde_json::Deserializer::from_reader(io::stdin().lock().take(MAX_INPUT_BYTES));
        sender.send(<Box<RawValue>>::deserialize(&mut input).ok())
    });
    receiver.recv_timeout(STDIN_PATIENCE).ok()?
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    if let Some(command) = &arguments.command {
        return statusline_install::run(app, command);
    }
    let json = read_json();
    let json = json.as_deref().map_or("", RawValue::get);
    let theirs = arguments
        .after
        .as_ref()
        .map(|command| start_in_shell(command, format!("{json}\n")));
    let answer = answer(app, &arguments.filters, json);
    if let Some(child) = theirs {
        print_output(child.and_then(Child::wait_with_output))?;
    }
    match answer {
        Ok((status, text)) => {
            let format = &arguments.format;
            format.print(&status, &[&status], |out| writeln!(out, "{text}"))
        }
        Err(error) if error.is::<Migrating>() && arguments.format.is_table() => {
            Ok(writeln!(io::stdout(), "{error}")?)
        }
        // An agent shows nothing of a command that fails, and that would cost the user their own line.
        Err(error) if arguments.after.is_some() => {
            let text = line(&format!("argos: {error:#}"));
            Ok(writeln!(io::stdout(), "{text}")?)
        }
        Err(error) => Err(error),
    }
}

/// The figures, and their line.
fn answer(app: &App, filters: &Filters, json: &str) -> Result<(StatusLine, String)> {
    let input = agents::status_input(json.as_bytes());
    // The line is of use also where nothing can be written. Other commands say why that is.
    let has_noted = input
        .as_ref()
        .is_some_and(|input| hooks::note_limits(&app.home, input).unwrap_or(false));
    let (reports, filter) = filters.open_with(app, App::store_at_once)?;
    let status = reports.status_line(&filter, input, &app.config()?.budgets)?;
    if has_noted && app.freshness() == Freshness::CatchUp {
        // Otherwise the next command stores them.
        let _ = store_soon(&app.home);
    }
    let text = line(&parts(&status, reports.time()).join(" · "));
    Ok((status, text))
}

/// The user's own line is theirs to colour, so it passes as it is.
fn print_output(output: io::Result<Output>) -> io::Result<()> {
    let mut out = io::stdout();
    match output {
        Ok(output) if output.stdout.trim_ascii().is_empty() => Ok(()),
        Ok(output) => {
            out.write_all(output.stdout.trim_ascii_end())?;
            writeln!(out)
        }
        Err(error) => writeln!(out, "argos: cannot run the command of --after: {error}"),
    }
}

fn parts(status: &StatusLine, now: Time) -> Vec<String> {
    let mut parts: Vec<_> = status.model.iter().cloned().collect();
    parts.extend(
        status
            .context_percent
            .map(|percent| format!("context {percent:.0}%")),
    );
    for (name, totals) in [
        ("session", status.session),
        ("today", Some(status.today)),
        ("period", status.period),
    ] {
        parts.extend(totals.map(|totals| format!("{name} {}", totals.cost_with_extra())));
    }
    for window in &status.current_windows {
        let agent = if status.session.is_some() {
            String::new()
        } else {
            format!("{} ", window.agent)
        };
        let rate = match window.totals.cost() {
            Some(_) => format!("{}/h, ", dollars(window.usd_per_hour)),
            None => String::new(),
        };
        let left = time_left(window.end.since(now));
        parts.push(format!(
            "{agent}block {} ({rate}{left} left)",
            window.totals.cost_text()
        ));
    }
    for limit in &status.limits {
        let text = if limit.is_close() {
            limit.brief(now)
        } else {
            limit.share()
        };
        // An agent's own line need not name it.
        match text.strip_prefix(limit.agent.as_str()) {
            Some(rest) if status.session.is_some() => {
                parts.push(rest.trim_start_matches([' ', '_']).into());
            }
            _ => parts.push(text),
        }
    }
    parts.extend(status.budgets.iter().map(|budget| budget.brief()));
    parts
}
