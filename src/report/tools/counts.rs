//! The uses of each name, counted.

use std::cmp::Reverse;

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;
use strum::{EnumCount, VariantArray};

use super::uses::{CallOutcome, ToolKind, ToolUse};
use crate::report::filter::Filter;
use crate::report::reports::Reports;

#[derive(Serialize)]
pub struct Tool {
    pub kind: ToolKind,
    pub name: String,
    pub calls: u64,
    pub failed: u64,
    /// From 0 to 1, of the calls that are known to have succeeded or failed.
    pub failure_rate: Option<f64>,
    pub median_ms: Option<u64>,
    pub p95_ms: Option<u64>,
    pub declined: u64,
    pub cancelled: u64,
    pub no_result: u64,
    pub unclear: u64,
    /// An estimate: for a sub-agent type its requests, and else what carrying its results in the
    /// context cost. Absent for shell and slash commands, and where nothing has a count and a price.
    pub cost_usd: Option<f64>,
}

#[derive(Default)]
struct Counts {
    ok: u64,
    failed: u64,
    declined: u64,
    cancelled: u64,
    no_result: u64,
    unclear: u64,
    durations: Vec<u64>,
}

impl Reports {
    /// Kind by kind, the most used first; among shell commands, those that fail most. No `kinds`
    /// stands for all.
    pub fn tools(&self, filter: &Filter, kinds: &[ToolKind]) -> Result<Vec<Tool>> {
        let mut by_kind: [HashMap<String, Counts>; ToolKind::COUNT] = Default::default();
        self.each_use(filter, kinds, |one| {
            let by_name = &mut by_kind[one.kind as usize];
            match by_name.get_mut(one.name) {
                Some(counts) => counts.add(&one),
                None => by_name.entry(one.name.into()).or_default().add(&one),
            }
        })?;
        let costs = self.tool_costs(filter, kinds)?;
        let mut tools = Vec::new();
        for (&kind, by_name) in ToolKind::VARIANTS.iter().zip(by_kind) {
            for (name, counts) in by_name {
                let cost_usd = costs.of(kind, &name);
                tools.push(counts.row(kind, name, cost_usd));
            }
        }
        tools.sort_by_cached_key(|tool| {
            let failures = match tool.kind {
                ToolKind::Command => tool.failed,
                _ => 0,
            };
            let rank = Reverse((failures, tool.calls));
            (tool.kind, rank, tool.name.clone())
        });
        Ok(tools)
    }
}

impl Counts {
    fn add(&mut self, one: &ToolUse) {
        match one.outcome() {
            CallOutcome::Ok => self.ok += 1,
            CallOutcome::Failed => self.failed += 1,
            CallOutcome::Declined => self.declined += 1,
            CallOutcome::Cancelled => self.cancelled += 1,
            CallOutcome::NoResult => self.no_result += 1,
            CallOutcome::Unclear => self.unclear += 1,
        }
        self.durations.extend(one.own_duration_ms());
    }

    /// By nearest rank, so that it is a duration that a call had.
    fn percentile(&mut self, percent: usize) -> Option<u64> {
        let rank = (self.durations.len() * percent)
            .div_ceil(100)
            .checked_sub(1)?;
        Some(*self.durations.select_nth_unstable(rank).1)
    }

    fn row(mut self, kind: ToolKind, name: String, cost_usd: Option<f64>) -> Tool {
        let known = self.ok + self.failed;
        Tool {
            kind,
            name,
            calls: known + self.declined + self.cancelled + self.no_result + self.unclear,
            failed: self.failed,
            failure_rate: (known > 0).then(|| self.failed as f64 / known as f64),
            median_ms: self.percentile(50),
            p95_ms: self.percentile(95),
            declined: self.declined,
            cancelled: self.cancelled,
            no_result: self.no_result,
            unclear: self.unclear,
            cost_usd,
        }
    }
}
