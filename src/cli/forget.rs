//! `argos forget`.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail, ensure};

use super::App;
use super::text::{counted, note};
use crate::event::Time;
use crate::event::period;
use crate::report::SessionIds;
use crate::store::Forget;

/// Remove a session, a project or everything before a date, for good
#[derive(clap::Args)]
#[command(after_help = "Examples:
  argos forget --session 3f2a91c0
  argos forget --project shop
  argos forget --before 2026-06-01 --yes")]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args)]
#[group(required = true)]
struct Target {
    /// A session's id, its start, or `last`. Its sub-agents go too, and so does what it does later
    #[arg(long, value_name = "ID", conflicts_with = "project")]
    session: Option<String>,
    /// A project's whole name. To keep its later sessions out too, add its folder to `exclude`
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only what happened before this date or time: 2026-06-01, 90d
    #[arg(long, value_name = "WHEN")]
    before: Option<String>,
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let Target {
        session,
        project,
        before,
    } = arguments.target;
    let before = before
        .map(|text| period::start(&text, &jiff::ZonedDateTime::now()))
        .transpose()?;
    let mut store = app.synced_store(&app.config()?)?;
    let so_far = Time(
        store
            .count_after(0)?
            .1
            .unwrap_or_default()
            .max(Time::now())
            .0
            + 1,
    );
    let what = match &session {
        Some(start) => {
            let ids = SessionIds::load(&store)?;
            Forget {
                sessions: ids.tree(&store, ids.resolve(start)?)?,
                project: None,
                before: before.unwrap_or(Time(i64::MAX)),
            }
        }
        // A date that is yet to come would also swallow the work until then.
        None => Forget {
            sessions: [].into(),
            project,
            before: before.unwrap_or(so_far).min(so_far),
        },
    };
    let (events, sessions) = store.count_covered(&what)?;
    if let Some(project) = what.project.as_ref().filter(|_| events == 0) {
        bail!(
            "nothing of the project {project:?} is stored. `argos usage --by project` lists the names"
        );
    }
    let amount = format!(
        "{} of {}",
        counted(events, "event"),
        counted(sessions as u64, "session")
    );
    if !arguments.yes {
        ensure!(
            io::stdin().is_terminal(),
            "this would remove {amount} for good. Add --yes to go ahead"
        );
        note(format_args!("Remove {amount} for good? [y/N]"));
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(
            matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
            "nothing was removed"
        );
    }
    store.forget(&what).map_err(|error| store.explain(error))?;
    note(format_args!(
        "Forgot {amount}. The agents' own transcripts, and what sinks already have, are untouched."
    ));
    Ok(())
}
