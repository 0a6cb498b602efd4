//! `argos statusline`.

use std::io::{self, IsTerminal, Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::filters::Filters;
use super::output::Format;
use super::style::line;
use crate::agents::{self, StatusInput};
use crate::app::catch_up::Migrating;
use crate::cli::app::App;
use crate::event::Time;
use crate::present::format::{dollars, time_left};
use crate::report::today::StatusLine;

/// A prompt or a status bar may leave stdin open and silent.
const STDIN_PATIENCE: Duration = Duration::from_millis(300);
const MAX_INPUT_BYTES: u64 = 1 << 20;

/// One line for Claude Code's status line, or for a shell prompt
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  argos statusline
  argos statusline --project . --since 7d
In ~/.claude/settings.json:
  "statusLine": { "type": "command", "command": "argos statusline" }"#)]
pub struct Arguments {
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
}

/// What an agent hands its status line. Anything else, or nothing, is a shell prompt.
fn read_input() -> Option<StatusInput> {
    if io::stdin().is_terminal() {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input =
            serde_json::Deserializer::from_reader(io::stdin().lock().take(MAX_INPUT_BYTES));
        sender.send(<Box<RawValue>>::deserialize(&mut input).ok())
    });
    let json = receiver.recv_timeout(STDIN_PATIENCE).ok()??;
    agents::status_input(json.get().as_bytes())
}

pub fn run(app: &App, Arguments { filters, format }: Arguments) -> Result<()> {
    let input = read_input();
    let (reports, filter) = match filters.open_with(app, App::store_at_once) {
        Err(error) if error.is::<Migrating>() && format.is_table() => {
            return Ok(writeln!(io::stdout(), "{error}")?);
        }
        opened => opened?,
    };
    let status = reports.status_line(&filter, input)?;
    let text = line(&parts(&status, reports.time()).join(" · "));
    format.print(&status, &[&status], |out| writeln!(out, "{text}"))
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
        parts.push(format!("{} {:.0}%", limit.name(), limit.used_percent));
    }
    parts
}
