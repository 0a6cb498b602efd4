//! The filters that every report takes, and what to say when they leave nothing.

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::cli::text::note;
use crate::cli::{App, backfill};
use crate::event::AgentName;
use crate::event::period;
use crate::ingest::Ingest;
use crate::present::format;
use crate::pricing::Prices;
use crate::project::Project;
use crate::report::usage::Key;
use crate::report::{Condition, Filter, Reports};

const MAX_SUGGESTIONS: usize = 12;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// From this date or time on: 2026-12-01, 20261201, 2026-12, today, 7d, 12h
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// Up to and including this date, or up to this time
    #[arg(long, value_name = "WHEN")]
    pub until: Option<String>,
    /// A repository's name, or `.` for the one you are in
    #[arg(long, value_name = "NAME")]
    pub project: Option<String>,
    /// A git branch
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// One agent
    #[arg(long, ignore_case = true)]
    pub agent: Option<AgentName>,
    /// A model's id, or a part such as `opus`
    #[arg(long, value_name = "ID")]
    pub model: Option<String>,
    /// The start of a session's id, or `last`
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// Where days begin, such as Asia/Seoul [default: this machine's zone]
    #[arg(long, value_name = "ZONE")]
    pub timezone: Option<String>,
}

impl Filters {
    pub fn now(&self) -> Result<ZonedDateTime> {
        let named = |name: &String| {
            TimeZone::get(name).ok().with_context(|| {
                format!("{name:?} is not a time zone. Write one such as Asia/Seoul or UTC")
            })
        };
        Ok(Timestamp::now().to_zoned_datetime(
            self.timezone
                .as_ref()
                .map_or_else(|| Ok(TimeZone::system()), named)?,
        ))
    }

    /// Everything but the session, which only a store can name.
    pub fn filter(&self, now: &ZonedDateTime) -> Result<Filter> {
        let since = self
            .since
            .as_ref()
            .map(|text| period::start(text, now))
            .transpose()?;
        let until = self
            .until
            .as_ref()
            .map(|text| period::end(text, now))
            .transpose()?;
        ensure!(
            since.zip(until).is_none_or(|(since, until)| since < until),
            "--since is after --until. Swap them"
        );
        let project = match self.project.as_deref() {
            Some(".") => {
                Some(Project::of(&std::env::current_dir()?.to_string_lossy(), "", None).name)
            }
            _ => self.project.clone(),
        };
        let (branch, model) = (self.branch.clone(), self.model.clone());
        Ok(Filter {
            since,
            until,
            project,
            branch,
            agent: self.agent,
            model,
            sessions: None,
        })
    }

    /// Takes in what is new, and makes ready for a question.
    pub(in crate::cli) fn open(&self, app: &App) -> Result<(Reports, Filter)> {
        let (config, now) = (app.config()?, self.now()?);
        let mut filter = self.filter(&now)?;
        let reports = Reports::new(app.synced_store(&config)?, Prices::new(&config), now)?;
        if let Some(start) = &self.session {
            filter.sessions = Some(
                reports
                    .ids
                    .tree(&reports.store, reports.ids.resolve(start)?)?,
            );
        }
        Ok((reports, filter))
    }

    /// Says on stderr why there are no `things`.
    pub(in crate::cli) fn explain_empty(
        &self,
        app: &App,
        (reports, filter): (&Reports, &Filter),
        things: &str,
        has_rows: impl Fn(&Filter) -> Result<bool>,
    ) -> Result<()> {
        if reports.ids.latest().is_none() {
            note(backfill::no_transcripts(&Ingest::new(
                &app.home,
                &app.config()?,
            )?));
            return Ok(());
        }
        match filter.culprits(has_rows)?[..] {
            [] => note(format_args!("No {things}.")),
            [one] => note(format_args!(
                "No {things} with {}. {}",
                self.flag(one),
                advice(reports, filter, one)?
            )),
            ref all => {
                let flags: Vec<_> = all.iter().map(|&condition| self.flag(condition)).collect();
                note(format_args!(
                    "No {things} with {} together. Leave some of them out.",
                    flags.join(" and ")
                ));
            }
        }
        Ok(())
    }

    pub fn flag(&self, condition: Condition) -> String {
        let (name, value) = match condition {
            Condition::Project => ("project", self.project.as_deref()),
            Condition::Branch => ("branch", self.branch.as_deref()),
            Condition::Model => ("model", self.model.as_deref()),
            Condition::Agent => ("agent", self.agent.map(Agent::name)),
            Condition::Session => ("session", self.session.as_deref()),
            Condition::Since => ("since", self.since.as_deref()),
            Condition::Until => ("until", self.until.as_deref()),
        };
        format!("--{name} {}", value.unwrap_or_default())
    }
}

fn advice(reports: &Reports, filter: &Filter, condition: Condition) -> Result<String> {
    let rest = filter.without(condition).unwrap_or_default();
    let key = match (condition, reports.ids.latest()) {
        (Condition::Project, _) => Key::Project,
        (Condition::Branch, _) => Key::Branch,
        (Condition::Model, _) => Key::Model,
        (Condition::Since, Some(latest)) if !filter.covers(latest) => {
            return Ok(format!(
                "The latest activity was on {}.",
                format::formatted(latest, &reports.now, "%Y-%m-%d at %H:%M")
            ));
        }
        _ => return Ok("Without it there are some.".into()),
    };
    let rows = reports.usage(&rest, &[key], MAX_SUGGESTIONS)?.rows;
    let names: Vec<_> = rows.iter().map(|row| row.keys[0].1.as_str()).collect();
    Ok(if names.is_empty() {
        "Without it there are some.".into()
    } else {
        format!("In use: {}.", names.join(", "))
    })
}
