//! The sessions that people started, each with its sub-agents rolled up into it.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::outline::SessionOutline;
use super::{Depth, Filter, Ledger, Reports, Spend};
use crate::event::{AgentName, Kind, Time};

/// A killed agent never ends its turn, and a command may run this long in silence.
const OPEN_TURN_SILENCE: u64 = 10 * Time::MINUTE as u64;
/// Nothing marks the end of a sub-agent that outlives its turn.
const SUBAGENT_SILENCE: u64 = 2 * Time::MINUTE as u64;

#[derive(Clone, Debug, Serialize)]
pub struct Session {
    pub session_id: String,
    /// Its title, else the start of its first prompt.
    pub title: Option<String>,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub agent: AgentName,
    pub models: BTreeSet<String>,
    pub started: Time,
    pub last_active: Time,
    pub running: bool,
    /// These, and the spend, count only what the filter selects.
    pub turns: usize,
    pub subagents: usize,
    #[serde(flatten)]
    pub spend: Spend,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Order {
    #[default]
    Recent,
    Cost,
    Tokens,
    Turns,
    Rebuilds,
    Project,
    Title,
}

impl Session {
    pub fn name(&self) -> &str {
        self.title.as_deref().unwrap_or("(no prompt)")
    }

    /// Whether each word is in its id, title, project or branch.
    pub fn matches(&self, words: &str) -> bool {
        let known = [&self.title, &self.project, &self.branch]
            .into_iter()
            .flatten()
            .chain([&self.session_id]);
        let text = known
            .map(|text| text.to_lowercase())
            .collect::<Vec<_>>()
            .join(" ");
        words
            .to_lowercase()
            .split_whitespace()
            .all(|word| text.contains(word))
    }
}

impl Order {
    pub fn sort(self, sessions: &mut [Session]) {
        let rebuilt = |session: &Session| session.spend.split.of(super::Part::CacheRebuilds);
        sessions.sort_by_cached_key(|session| std::cmp::Reverse(session.last_active));
        match self {
            Order::Recent => {}
            Order::Cost => {
                sessions.sort_by(|a, b| b.spend.totals.cost_usd.total_cmp(&a.spend.totals.cost_usd))
            }
            Order::Rebuilds => sessions.sort_by(|a, b| rebuilt(b).total_cmp(&rebuilt(a))),
            Order::Tokens => {
                sessions.sort_by_key(|session| std::cmp::Reverse(session.spend.totals.tokens()))
            }
            Order::Turns => sessions.sort_by_key(|session| std::cmp::Reverse(session.turns)),
            Order::Project => sessions.sort_by_cached_key(|session| session.project.clone()),
            Order::Title => sessions.sort_by_cached_key(|session| session.name().to_lowercase()),
        }
    }
}

/// What the filter selects of one session.
#[derive(Default)]
struct Sum<'a> {
    spend: Spend,
    turns: BTreeSet<usize>,
    models: BTreeSet<&'a str>,
    subagents: BTreeSet<&'a str>,
    subagents_last_active: Time,
}

impl Reports {
    /// The latest first.
    pub fn sessions(&self, filter: &Filter) -> Result<Vec<Session>> {
        Ok(self.sessions_in(&self.ledger(filter, Depth::Turns)?))
    }

    pub fn sessions_in(&self, ledger: &Ledger) -> Vec<Session> {
        let outline = &ledger.outline;
        let mut sums: Vec<Sum> = outline.sessions.iter().map(|_| Sum::default()).collect();
        for stretch in &ledger.stretches {
            let sum = &mut sums[stretch.place.session];
            sum.spend.add(stretch);
            sum.turns.insert(stretch.place.turn);
            sum.models.insert(&stretch.model);
            sum.subagents.extend(
                stretch
                    .context
                    .root_session_id
                    .as_ref()
                    .map(|_| &*stretch.context.session_id),
            );
        }
        for (index, session) in outline.sessions.iter().enumerate() {
            let sum = &mut sums[outline.root(index)];
            match session.parent {
                None => sum.turns.extend(
                    (0..session.turns.len()).filter(|&turn| session.turns[turn].is_selected()),
                ),
                Some(_) => {
                    sum.subagents_last_active =
                        sum.subagents_last_active.max(self.last_active(session))
                }
            }
        }
        let selected = outline
            .sessions
            .iter()
            .zip(sums)
            .filter(|(_, sum)| !sum.turns.is_empty());
        let mut sessions: Vec<_> = selected
            .map(|(session, sum)| self.summary(session, sum))
            .collect();
        Order::Recent.sort(&mut sessions);
        sessions
    }

    /// Every project that a session began in.
    pub fn projects(&self) -> Result<BTreeSet<String>> {
        let mut projects = BTreeSet::new();
        self.each(&Filter::default(), Kind::Session, |spot, _| {
            projects.extend(spot.context.site.project.clone())
        })?;
        Ok(projects)
    }

    /// A session in which nothing was asked yet.
    pub(super) fn idle_session(&self, session: &SessionOutline) -> Session {
        self.summary(session, Sum::default())
    }

    fn last_active(&self, session: &SessionOutline) -> Time {
        self.ids
            .last_time(&session.id)
            .unwrap_or_default()
            .max(session.started)
    }

    fn summary(&self, session: &SessionOutline, sum: Sum) -> Session {
        let own_last = self.last_active(session);
        let last_active = own_last.max(sum.subagents_last_active);
        let silence = self.time().0.abs_diff(last_active.0);
        // A command such as `/model` opens a turn that nothing closes.
        let is_open = session.turns.last().is_some_and(|turn| {
            turn.end.is_none()
                && (turn.has_requests || turn.has_selected_prompt && !turn.is_slash_command)
        });
        Session {
            session_id: session.id.clone(),
            title: session.title().map(str::to_owned),
            project: session.context.site.project.clone(),
            branch: session.context.site.branch.clone(),
            agent: session.context.site.agent,
            models: sum.models.into_iter().map(str::to_owned).collect(),
            started: session.started,
            last_active,
            running: is_open && silence < OPEN_TURN_SILENCE
                || last_active > own_last && silence < SUBAGENT_SILENCE,
            turns: sum.turns.len(),
            subagents: sum.subagents.len(),
            spend: sum.spend,
        }
    }
}
