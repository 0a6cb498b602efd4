//! `argos events`.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use anyhow::Result;

use super::App;
use crate::event::period;
use crate::event::{AgentName, Event, Kind};
use crate::ingest::watch::Watcher;
use crate::pricing::Prices;
use crate::store::Selection;

const FOLLOW_INTERVAL: Duration = Duration::from_millis(25);

/// Print the events as NDJSON, in `seq` order
#[derive(clap::Args)]
#[command(after_help = "Examples:
  argos events --kind usage --since 7d | jq .cost_usd
  argos events --follow --since now --kind prompt,reply
  argos events --schema")]
pub struct Arguments {
    /// Keep printing new events as they happen
    #[arg(long, short)]
    follow: bool,
    /// From this date or time on: 2026-12-01, 20261201, today, 7d, 12h
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Up to and including this date, or up to this time
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    #[arg(long)]
    agent: Option<AgentName>,
    /// A session's id or its start, with its sub-agents
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[arg(long, value_delimiter = ',')]
    kind: Vec<Kind>,
    /// Only events after this `seq`
    #[arg(long, value_name = "SEQ", default_value_t = 0)]
    after: u64,
    /// Print the JSON Schema of an event instead
    #[arg(long)]
    schema: bool,
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    if arguments.schema {
        serde_json::to_writer_pretty(&mut out, &schemars::schema_for!(Event))?;
        return Ok(writeln!(out).and_then(|()| out.flush())?);
    }
    let now = jiff::ZonedDateTime::now();
    let mut selection = Selection {
        kinds: arguments.kind,
        after_seq: arguments.after,
        since: arguments
            .since
            .map(|text| period::start(&text, &now))
            .transpose()?,
        until: arguments
            .until
            .map(|text| period::end(&text, &now))
            .transpose()?,
        sessions: None,
        text: true,
    };
    let is_wanted = |event: &Event| {
        let in_session = |start: &String| {
            event.context.session_id.starts_with(start) || event.context.root().starts_with(start)
        };
        arguments
            .agent
            .is_none_or(|agent| agent == event.context.site.agent)
            && arguments.session.as_ref().is_none_or(in_session)
    };
    let config = app.config()?;
    let store = app.synced_store(&config)?;
    let mut prices = Prices::new(&config);
    if arguments.follow && !app.no_sync {
        let watcher = Watcher::new(&app.home, config)?;
        std::thread::spawn(|| watcher.run(|_| ()));
    }
    loop {
        let head = store.head()?;
        for event in store.events(&selection.clone()) {
            let mut event = event?;
            selection.after_seq = event.seq;
            if is_wanted(&event) {
                prices.fill(&mut event);
                serde_json::to_writer(&mut out, &event)?;
                out.write_all(b"\n")?;
            }
        }
        out.flush()?;
        if !arguments.follow {
            return Ok(());
        }
        selection.after_seq = selection.after_seq.max(head);
        while store.head()? <= selection.after_seq {
            std::thread::sleep(FOLLOW_INTERVAL);
        }
    }
}
