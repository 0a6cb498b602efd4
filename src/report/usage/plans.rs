//! How many times over a subscription paid off.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;

use super::key::Key;
use crate::agents;
use crate::config::PlanPrice;
use crate::event::AgentName;
use crate::pricing::rounded;
use crate::report::filter::Filter;
use crate::report::reports::Reports;

/// One month of one agent's plan.
#[derive(Serialize)]
pub struct PlanMonth {
    pub month: String,
    pub agent: AgentName,
    pub plan_usd: f64,
    /// Of the selected requests, at API prices.
    pub cost_usd: f64,
    pub times_paid_off: f64,
    /// Some requests have no price or no final count.
    pub is_lower_bound: bool,
}

impl Reports {
    /// The months in which an agent with a plan has a known cost, in order.
    pub fn plan_months(
        &self,
        filter: &Filter,
        plans: &BTreeMap<String, PlanPrice>,
    ) -> Result<Vec<PlanMonth>> {
        let mut months = Vec::new();
        for (name, &PlanPrice(plan_usd)) in plans {
            let agent = agents::parse_name(name).context("cannot use [plans] in config.toml")?;
            if filter.agent.is_some_and(|wanted| wanted != agent) {
                continue;
            }
            let of_agent = Filter {
                agent: Some(agent),
                ..filter.clone()
            };
            for row in self.usage(&of_agent, &[Key::Month], usize::MAX)?.rows {
                let Some(cost) = row.totals.cost() else {
                    continue;
                };
                months.push(PlanMonth {
                    month: row.keys[0].value.clone(),
                    agent,
                    plan_usd,
                    cost_usd: rounded(cost),
                    times_paid_off: rounded(cost / plan_usd),
                    is_lower_bound: row.totals.is_lower_bound(),
                });
            }
        }
        months.sort_by(|a, b| a.month.cmp(&b.month));
        Ok(months)
    }
}
