//! The five-hour billing windows, which users know as blocks. One opens on the hour of an agent's
//! first request after the last has closed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::reports::Reports;
use super::totals::Totals;
use super::usage_table::UsageTable;
use crate::event::{AgentName, Time};
use crate::pricing::rounded;

pub const LENGTH: i64 = 5 * Time::HOUR;
/// Over a shorter time, one request would make a wild rate.
const MIN_BURN_TIME: u64 = 10 * Time::MINUTE as u64;

/// The start of every window that a table's requests are in.
#[derive(Default)]
pub struct Windows(BTreeSet<(AgentName, Time)>);

/// A window that is still open.
#[derive(Clone, Debug, Serialize)]
pub struct CurrentWindow {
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

impl Reports {
    /// A window opens with any request, selected or not. So this reads back from the table's
    /// last request to a pause of five hours before its first.
    pub(super) fn windows(&self, table: &UsageTable) -> Result<Windows> {
        let mut earliest = BTreeMap::<AgentName, Time>::new();
        let mut last = Time::MIN;
        for group in table.groups.iter().map(|group| &group.requests) {
            let hour = group.first.floor(Time::HOUR);
            let known = earliest.entry(group.site.agent).or_insert(hour);
            *known = hour.min(*known);
            last = last.max(group.last);
        }
        let mut hours = BTreeSet::new();
        self.store.sums_before(last.plus(1), |sum| {
            let hour = sum.first.floor(Time::HOUR);
            let is_in_reach = |earliest: Time| hour.plus(LENGTH) > earliest;
            if let Some(known) = earliest.get_mut(&sum.site.agent)
                && is_in_reach(*known)
            {
                *known = hour.min(*known);
                hours.insert((sum.site.agent, hour));
            }
            earliest.values().copied().any(is_in_reach)
        })?;
        let mut starts: Vec<_> = hours.into_iter().collect();
        starts.dedup_by(|(agent, hour), (opener, start)| {
            agent == opener && *hour < start.plus(LENGTH)
        });
        Ok(Windows(starts.into_iter().collect()))
    }
}

impl Windows {
    /// Of the window that holds this time.
    pub(super) fn start(&self, agent: AgentName, time: Time) -> Time {
        let before = self.0.range((agent, Time::MIN)..=(agent, time)).next_back();
        before.map_or(time.floor(Time::HOUR), |(_, start)| *start)
    }

    /// The open ones, with what the table has of them.
    pub(super) fn current(&self, table: &UsageTable, now: Time) -> Vec<CurrentWindow> {
        let open = self
            .0
            .iter()
            .filter(|(_, start)| (*start..start.plus(LENGTH)).contains(&now));
        open.filter_map(|&(agent, start)| CurrentWindow::new(table, agent, start, now))
            .collect()
    }
}

impl CurrentWindow {
    fn new(table: &UsageTable, agent: AgentName, start: Time, now: Time) -> Option<CurrentWindow> {
        let end = start.plus(LENGTH);
        let within = table.groups.iter().filter(|group| {
            group.requests.site.agent == agent && (start..end).contains(&group.requests.first)
        });
        let first = within.clone().map(|group| group.requests.first).min()?;
        let mut totals = Totals::default();
        for group in within {
            totals += group.cost().totals;
        }
        let hours = |milliseconds: u64| milliseconds as f64 / Time::HOUR as f64;
        let elapsed = hours(now.since(first).max(MIN_BURN_TIME));
        Some(CurrentWindow {
            agent,
            start,
            end,
            totals,
            usd_per_hour: rounded(totals.cost_usd / elapsed),
            tokens_per_minute: (totals.tokens() as f64 / elapsed / 60.0) as u64,
            projected_usd: rounded(totals.cost_usd * (1.0 + hours(end.since(now)) / elapsed)),
        })
    }
}
