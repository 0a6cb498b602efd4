//! `argos statusline`.

use std::io::{self, IsTerminal, Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::filters::Filters;
use super::output::Format;
use super::style::line;
use crate::cli::App;
use crate::event::AgentName;
use crate::present::format::{dollars, time_left};
use crate::report::blocks::CurrentBlock;
use crate::report::limits::Limit;
use crate::report::{Depth, Filter, Reports, Totals};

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

#[skip_serializing_none]
#[derive(Serialize)]
struct Status {
    model: Option<String>,
    context_percent: Option<f64>,
    session: Option<Totals>,
    today: Totals,
    /// What `--since` and `--until` select.
    period: Option<Totals>,
    current_blocks: Vec<CurrentBlock>,
    limits: Vec<Limit>,
}

/// Claude Code's JSON. Anything else, or nothing, is a shell prompt.
fn read_input() -> serde_json::Value {
    if io::stdin().is_terminal() {
        return Default::default();
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input =
            serde_json::Deserializer::from_reader(io::stdin().lock().take(MAX_INPUT_BYTES));
        sender.send(serde_json::Value::deserialize(&mut input).unwrap_or_default())
    });
    receiver.recv_timeout(STDIN_PATIENCE).unwrap_or_default()
}

pub fn run(app: &App, Arguments { filters, format }: Arguments) -> Result<()> {
    let input = read_input();
    let (reports, filter) = filters.open(app)?;
    let total =
        |filter: &Filter| anyhow::Ok(reports.ledger(filter, Depth::Requests)?.spend().totals);
    let session = input["session_id"].as_str();
    let of_session = |id| {
        total(&Filter {
            sessions: Some(reports.ids.tree(&reports.store, id)?),
            ..Filter::default()
        })
    };
    let mut today = reports.today(&Filter {
        until: None,
        ..filter.clone()
    })?;
    today
        .current_blocks
        .retain(|block| session.is_none() || block.agent == crate::agents::claude::NAME);
    let codex = today
        .current_blocks
        .iter()
        .find(|block| block.agent == crate::agents::codex::NAME);
    let limits = codex.map(|block| {
        reports.limits(&Filter {
            since: Some(block.start),
            ..Filter::default()
        })
    });
    let status = Status {
        model: input["model"]["display_name"].as_str().map(str::to_owned),
        context_percent: input["context_window"]["used_percentage"].as_f64(),
        session: session.map(of_session).transpose()?,
        today: today.today,
        period: filter
            .since
            .or(filter.until)
            .map(|_| total(&filter))
            .transpose()?,
        limits: limits.transpose()?.unwrap_or_default(),
        current_blocks: today.current_blocks,
    };
    format.print(&status, &[&status], |out| {
        writeln!(out, "{}", line(&parts(&status, &reports).join(" · ")))
    })
}

fn parts(status: &Status, reports: &Reports) -> Vec<String> {
    let mut parts: Vec<_> = status.model.iter().cloned().collect();
    parts.extend(
        status
            .context_percent
            .map(|percent| format!("context {percent:.0}%")),
    );
    let sums = [
        ("session", status.session),
        ("today", Some(status.today)),
        ("period", status.period),
    ];
    parts.extend(
        sums.iter()
            .filter_map(|(name, totals)| Some(format!("{name} {}", totals.as_ref()?.cost_text()))),
    );
    parts.extend(status.current_blocks.iter().map(|block| {
        let left = time_left(block.end.since(reports.time()));
        let agent = if status.session.is_some() {
            String::new()
        } else {
            format!("{} ", block.agent.as_str())
        };
        let rate = block
            .totals
            .cost()
            .map(|_| format!("{}/h, ", dollars(block.usd_per_hour)))
            .unwrap_or_default();
        format!(
            "{agent}block {} ({rate}{left} left)",
            block.totals.cost_text()
        )
    }));
    parts.extend(
        status
            .limits
            .iter()
            .map(|limit| format!("{} {:.0}%", limit.name(), limit.used_percent)),
    );
    parts
}
