//! Looks for every kind of finding in one pass over the history.

use anyhow::Result;

use super::carried::Carried;
use super::compaction::EarlyCompaction;
use super::finding::Advice;
use super::rebuilds::Rebuilds;
use super::retries::Retries;
use crate::pricing::rounded;
use crate::report::filter::Filter;
use crate::report::reports::Reports;
use crate::report::usage_table::Detail;
use crate::store::Text;

/// A finding under this share of the spend is not worth a habit.
const MIN_SHARE: f64 = 0.01;
const CENT: f64 = 0.01;

impl Reports {
    pub fn advice(&self, filter: &Filter) -> Result<Advice> {
        let table = self.usage_table(filter, Detail::Turns)?;
        let tree = &table.tree;
        let mut compaction = EarlyCompaction::default();
        let mut carried = Carried::default();
        let mut rebuilds = Rebuilds::of(&table);
        let mut retries = Retries::default();
        self.each_history(&table, Text::With, |history| {
            compaction.add(history, tree);
            carried.add(history, tree);
            rebuilds.name_waits(history, tree);
            retries.add(history, tree);
        })?;

        let totals = table.cost().totals;
        let least = CENT.max(MIN_SHARE * totals.cost_usd);
        let mut found = carried.finish(least);
        found.extend(compaction.finish());
        found.extend(rebuilds.finish());
        found.push(retries.finish());
        found.retain(|(_, evidence)| evidence.dollars >= least);
        found.sort_by(|a, b| b.1.dollars.total_cmp(&a.1.dollars));
        let findings = found
            .into_iter()
            .map(|(topic, evidence)| evidence.finding(topic, tree, totals.cost_usd));
        Ok(Advice {
            findings: findings.collect(),
            spend_usd: rounded(totals.cost_usd),
            unpriced_requests: totals.unpriced_requests,
        })
    }
}
