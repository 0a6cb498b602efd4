//! The rebuilds of the cache that could have been avoided.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::evidence::Evidence;
use super::finding::Topic;
use crate::event::Time;
use crate::model::{Cause, SessionTree};
use crate::report::context::History;
use crate::report::usage_table::UsageTable;

/// The same that `usage` tells of, by their cause.
#[derive(Default)]
pub struct Rebuilds {
    causes: BTreeMap<Cause, Evidence>,
    /// What those after a wait cost, by their session and the time of their request.
    waits: HashMap<(usize, Time), f64>,
}

impl Rebuilds {
    pub fn of(table: &UsageTable) -> Rebuilds {
        let mut all = Rebuilds::default();
        for group in &table.groups {
            let Some(rates) = group.rates else { continue };
            if group.requests.is_subagent {
                continue;
            }
            for rebuild in &group.requests.tally.rebuilds {
                let dollars = rates.paid_again(&rebuild.paid);
                let evidence = all.causes.entry(rebuild.cause).or_default();
                evidence.add(Some(group.turn), rebuild.count, dollars);
                if rebuild.cause == Cause::Waiting {
                    all.waits.insert((group.session, rebuild.time), dollars);
                }
            }
        }
        all
    }

    /// Names the calls that were waited for: of those before a request, the last to end.
    pub fn name_waits(&mut self, history: &History, tree: &SessionTree) {
        for addition in history.additions.iter().rev() {
            if let Some(ended) = addition.call()
                && let Some(number) = addition.first_request
                && let Some(session) = tree.find(&addition.context.session_id)
                && let Some(dollars) = self.waits.remove(&(session, history.requests[number].time))
            {
                let evidence = self.causes.entry(Cause::Waiting).or_default();
                evidence.add_part(&ended.asked.call.name, dollars);
            }
        }
    }

    /// A compaction pays for itself, and nobody can act on a cause that is not known.
    pub fn finish(self) -> impl Iterator<Item = (Topic, Evidence)> {
        self.causes
            .into_iter()
            .filter(|(cause, _)| !matches!(cause, Cause::Compaction | Cause::Other))
            .map(|(cause, evidence)| (Topic::Rebuilds { cause }, evidence))
    }
}
