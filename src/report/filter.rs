//! The filters that every report shares.

use std::collections::HashSet;

use anyhow::Result;

use crate::event::{AgentName, Context, Time};
use crate::pricing;

/// Stands for the project or branch of events that have none.
pub const NONE: &str = "(none)";

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Inclusive.
    pub since: Option<Time>,
    /// Exclusive.
    pub until: Option<Time>,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub agent: Option<AgentName>,
    pub model: Option<String>,
    /// Whole ids, sub-agents' included.
    pub sessions: Option<HashSet<String>>,
}

/// One part of a filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Project,
    Branch,
    Model,
    Agent,
    Session,
    Since,
    Until,
}

impl Condition {
    const ALL: [Condition; 7] = {
        use Condition::*;
        [Since, Until, Project, Branch, Model, AgentName, Session]
    };
}

impl Filter {
    pub fn covers(&self, time: Time) -> bool {
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time < until)
    }

    pub fn admits(&self, context: &Context) -> bool {
        let is = |wanted: &Option<String>, value: &Option<String>| {
            wanted
                .as_ref()
                .is_none_or(|wanted| wanted.eq_ignore_ascii_case(value.as_deref().unwrap_or(NONE)))
        };
        self.agent.is_none_or(|agent| agent == context.site.agent)
            && is(&self.project, &context.site.project)
            && is(&self.branch, &context.site.branch)
            && self
                .sessions
                .as_ref()
                .is_none_or(|sessions| sessions.contains(&context.session_id))
    }

    /// A whole id names one model, so `gpt-5.4` is not `gpt-5.4-mini`. A later part, such as `opus`, names all that have it.
    pub fn admits_model(&self, model: &str) -> bool {
        self.model.as_ref().is_none_or(|wanted| {
            let (wanted, model) = (wanted.to_lowercase(), model.to_lowercase());
            let plain = pricing::plain(&model);
            wanted == model
                || wanted == plain
                || format!("{plain}-").contains(&format!("-{wanted}-"))
                || plain
                    .strip_suffix(&wanted)
                    .is_some_and(|maker| maker.ends_with(['.', '/']))
        })
    }

    pub fn is_set(&self) -> bool {
        Condition::ALL
            .iter()
            .any(|&condition| self.without(condition).is_some())
    }

    pub fn without(&self, condition: Condition) -> Option<Filter> {
        let mut rest = self.clone();
        let was_set = match condition {
            Condition::Project => rest.project.take().is_some(),
            Condition::Branch => rest.branch.take().is_some(),
            Condition::Model => rest.model.take().is_some(),
            Condition::Agent => rest.agent.take().is_some(),
            Condition::Session => rest.sessions.take().is_some(),
            Condition::Since => rest.since.take().is_some(),
            Condition::Until => rest.until.take().is_some(),
        };
        was_set.then_some(rest)
    }

    /// What emptied a report: one condition if dropping it is enough, else all. None if it is empty anyway.
    pub fn culprits(&self, has_rows: impl Fn(&Filter) -> Result<bool>) -> Result<Vec<Condition>> {
        let mut set = Vec::new();
        for condition in Condition::ALL {
            let Some(rest) = self.without(condition) else {
                continue;
            };
            if has_rows(&rest)? {
                return Ok(vec![condition]);
            }
            set.push(condition);
        }
        Ok(if set.len() > 1 && has_rows(&Filter::default())? {
            set
        } else {
            Vec::new()
        })
    }
}
