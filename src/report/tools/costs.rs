//! What each tool, skill, MCP server and type of sub-agent cost.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use strum::EnumCount;

use super::uses::ToolKind;
use crate::model::{SessionTree, TurnIndex};
use crate::pricing::rounded;
use crate::report::context::{Addition, Asked};
use crate::report::filter::Filter;
use crate::report::reports::Reports;
use crate::report::usage_table::{Detail, PricedGroup};
use crate::store::Text;

#[derive(Default)]
pub(super) struct ToolCosts {
    dollars: [HashMap<String, f64>; ToolKind::COUNT],
    /// The type that a call asked for, by the sub-agent's session. Some do not name their own.
    asked_types: HashMap<String, String>,
    /// The types that a turn asked for in calls that never ended.
    unanswered_types: HashMap<TurnIndex, HashSet<String>>,
}

impl ToolCosts {
    pub fn of(&self, kind: ToolKind, name: &str) -> Option<f64> {
        self.dollars[kind as usize].get(name).copied().map(rounded)
    }

    fn add(&mut self, kind: ToolKind, name: Option<&str>, dollars: Option<f64>) {
        if let Some((name, dollars)) = name.zip(dollars) {
            *self.dollars[kind as usize].entry(name.into()).or_default() += dollars;
        }
    }

    fn add_carried(&mut self, addition: &Addition) {
        self.add(ToolKind::Skill, addition.skill(), addition.dollars);
        let Some(ended) = addition.call() else { return };
        let call = &ended.asked.call;
        self.add(ToolKind::Tool, Some(&call.name), addition.dollars);
        self.add(ToolKind::Mcp, call.mcp_server.as_deref(), addition.dollars);
        if let Some(session) = &ended.result.subagent_session_id
            && let Some(name) = &call.subagent_type
        {
            self.asked_types.insert(session.clone(), name.clone());
        }
    }

    fn add_unanswered(&mut self, asked: &Asked, tree: &SessionTree) {
        if let Some(name) = &asked.call.subagent_type
            && let Some(turn) = tree.locate_event(&asked.context, asked.time)
        {
            let types = self.unanswered_types.entry(turn).or_default();
            types.insert(name.clone());
        }
    }

    /// Where no result names a sub-agent, its turn tells, if that leaves one type open.
    fn subagent_type(&self, group: &PricedGroup, tree: &SessionTree) -> Option<String> {
        if !group.requests.is_subagent {
            return None;
        }
        let session = &tree.sessions[group.session];
        let asked = self.asked_types.get(&session.id);
        if let Some(name) = asked.or(session.about.subagent_type.as_ref()) {
            return Some(name.clone());
        }
        let open = self.unanswered_types.get(&group.turn)?;
        if open.len() > 1 {
            return None;
        }
        open.iter().next().cloned()
    }
}

impl Reports {
    /// It reads no text. No `kinds` stands for all.
    pub(super) fn tool_costs(&self, filter: &Filter, kinds: &[ToolKind]) -> Result<ToolCosts> {
        let mut costs = ToolCosts::default();
        if !kinds.is_empty() && !kinds.iter().any(|kind| kind.has_cost()) {
            return Ok(costs);
        }
        let table = self.usage_table(filter, Detail::Turns)?;
        self.each_history(&table, Text::Without, |history| {
            for addition in &history.additions {
                if addition.is_selected {
                    costs.add_carried(addition);
                }
            }
            for asked in &history.unanswered {
                costs.add_unanswered(asked, &table.tree);
            }
        })?;
        for group in &table.groups {
            let name = costs.subagent_type(group, &table.tree);
            let dollars = group.cost().totals.cost();
            costs.add(ToolKind::Subagent, name.as_deref(), dollars);
        }
        Ok(costs)
    }
}
