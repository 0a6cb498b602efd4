//! The results that cost much to carry in the context.

use std::collections::BTreeMap;

use super::evidence::Evidence;
use super::finding::Topic;
use crate::model::SessionTree;
use crate::pricing::rounded;
use crate::report::context::{Addition, Call, History};

/// A smaller result is not worth trimming.
pub const LARGE_RESULT: i64 = 2000;

#[derive(Default)]
pub struct Carried {
    reads: Evidence,
    unlimited_dollars: f64,
    commands: Evidence,
    tools: BTreeMap<String, Evidence>,
    servers: BTreeMap<String, Evidence>,
    skills: BTreeMap<String, Evidence>,
}

impl Carried {
    pub fn add(&mut self, history: &History, tree: &SessionTree) {
        for addition in &history.additions {
            if addition.is_selected
                && let Some(dollars) = addition.dollars
                && let Some(evidence) = self.sort(addition, dollars)
            {
                let turn = tree.locate_event(&addition.context, addition.time);
                evidence.add(turn, 1, dollars);
            }
        }
    }

    /// Notes what an addition is about, and gives the finding that it counts for.
    fn sort(&mut self, addition: &Addition, dollars: f64) -> Option<&mut Evidence> {
        if let Some(skill) = addition.skill() {
            return Some(self.skills.entry(skill.into()).or_default());
        }
        let ended = addition.call()?;
        let call = &ended.asked.call;
        if let Some(server) = &call.mcp_server {
            let evidence = self.servers.entry(server.clone()).or_default();
            evidence.add_part(&call.name, dollars);
            return Some(evidence);
        }
        if let Some(read) = &ended.asked.input.read {
            if !read.has_line_limit {
                self.unlimited_dollars += dollars;
                self.reads
                    .add_part(&in_checkout(&read.path, addition), dollars);
            }
            return Some(&mut self.reads);
        }
        // A sub-agent's report stands for far more that was kept out of the context.
        if addition.tokens? < LARGE_RESULT as f64 || call.subagent_type.is_some() {
            return None;
        }
        if let Some(program) = main_program(ended) {
            self.commands.add_part(program, dollars);
        }
        if call.command.is_some() {
            return Some(&mut self.commands);
        }
        Some(self.tools.entry(call.name.clone()).or_default())
    }

    /// Reads are a finding only if those with no line limit cost `least` dollars.
    pub fn finish(self, least: f64) -> Vec<(Topic, Evidence)> {
        let mut found = vec![(Topic::CommandOutput, self.commands)];
        if self.unlimited_dollars >= least {
            let unlimited_usd = rounded(self.unlimited_dollars);
            found.push((Topic::FileReads { unlimited_usd }, self.reads));
        }
        for (name, evidence) in self.tools {
            found.push((Topic::LargeResults { name }, evidence));
        }
        for (name, evidence) in self.servers {
            found.push((Topic::McpResults { name }, evidence));
        }
        for (name, evidence) in self.skills {
            found.push((Topic::Skill { name }, evidence));
        }
        found
    }
}

fn main_program(ended: &Call) -> Option<&str> {
    let programs = &ended.asked.input.line.as_ref()?.programs;
    let main = programs.iter().find(|program| program.is_main)?;
    Some(&main.name)
}

/// A path from the top of its checkout, so that a file is the same in every worktree.
fn in_checkout(path: &str, addition: &Addition) -> String {
    let site = &addition.context.site;
    let within = || {
        let rest = path.strip_prefix(site.checkout.as_deref()?)?;
        let rest = rest.strip_prefix(['/', '\\'])?;
        Some(format!("{}/{rest}", site.project.as_deref()?))
    };
    within().unwrap_or_else(|| path.to_owned())
}
