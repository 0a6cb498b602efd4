//! The five-hour billing windows. One opens on the hour of an agent's first request after the last has closed.

use anyhow::Result;
use serde::Serialize;

use super::{Depth, Filter, Ledger, Reports, Spend, Totals};
use crate::event::{AgentName, Time};
use crate::pricing::rounded;

pub const LENGTH: i64 = 5 * Time::HOUR;
/// Over a shorter time, one request would make a wild rate.
const MIN_BURN_TIME: u64 = 10 * Time::MINUTE as u64;

/// The start of every window, in order.
pub(super) struct Blocks(Vec<(AgentName, Time)>);

/// A window that is still open.
#[derive(Clone, Debug, Serialize)]
pub struct CurrentBlock {
    pub agent: AgentName,
    pub start: Time,
    pub end: Time,
    #[serde(flatten)]
    pub totals: Totals,
    /// From the window's first request until now.
    pub usd_per_hour: f64,
    pub tokens_per_minute: u64,
    /// The cost at the window's end, if that rate holds.
    pub projected_usd: f64,
}

impl Blocks {
    pub fn of(ledger: &Ledger) -> Blocks {
        let mut starts: Vec<_> = ledger.hours.iter().copied().collect();
        starts.dedup_by(|(agent, hour), (opener, start)| {
            agent == opener && hour.0 < start.0 + LENGTH
        });
        Blocks(starts)
    }

    pub fn start(&self, agent: AgentName, time: Time) -> Time {
        self.0[self.0.partition_point(|&start| start <= (agent, time)) - 1].1
    }
}

impl Reports {
    /// A ledger that reaches back to a pause of five hours before `since`, so that it knows where windows begin.
    pub fn ledger_with_blocks(&self, filter: &Filter, depth: Depth) -> Result<Ledger> {
        for days in [1, 8] {
            let Some(since) = filter.since else { break };
            let reach = Time(since.0 - days * Time::DAY);
            let sessions = self.ids.families(|session| session.last_time >= reach);
            let ledger = Ledger::load(&self.store, &self.prices, filter, Some(sessions), depth)?;
            let has_pause = |agent| {
                let hours = ledger
                    .hours
                    .range((agent, reach)..(agent, since))
                    .map(|(_, hour)| hour.0);
                let marks: Vec<_> = [reach.0]
                    .into_iter()
                    .chain(hours)
                    .chain([since.0 - Time::HOUR])
                    .collect();
                marks.windows(2).any(|pair| pair[1] - pair[0] >= LENGTH)
            };
            if has_pause(crate::agents::claude::NAME) && has_pause(crate::agents::codex::NAME) {
                return Ok(ledger);
            }
        }
        Ledger::load(&self.store, &self.prices, filter, None, depth)
    }
}

impl Ledger {
    pub fn current_blocks(&self, now: Time) -> Vec<CurrentBlock> {
        let open = Blocks::of(self)
            .0
            .into_iter()
            .filter(|(_, start)| (start.0..start.0 + LENGTH).contains(&now.0));
        let current = |(agent, start): (AgentName, Time)| {
            let (end, mut spend) = (Time(start.0 + LENGTH), Spend::default());
            let within = self
                .stretches
                .iter()
                .filter(|one| one.context.site.agent == agent && (start..end).contains(&one.first));
            let first = within
                .inspect(|stretch| spend.add(stretch))
                .map(|stretch| stretch.first)
                .min()?;
            let hours = |milliseconds: u64| milliseconds as f64 / Time::HOUR as f64;
            let (totals, elapsed) = (spend.totals, hours(now.since(first).max(MIN_BURN_TIME)));
            Some(CurrentBlock {
                agent,
                start,
                end,
                totals,
                usd_per_hour: rounded(totals.cost_usd / elapsed),
                tokens_per_minute: (totals.tokens() as f64 / elapsed / 60.0) as u64,
                projected_usd: rounded(totals.cost_usd * (1.0 + hours(end.since(now)) / elapsed)),
            })
        };
        open.filter_map(current).collect()
    }
}
