//! The shell commands that fail again and again, and the requests from each failure to its retry.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::evidence::Evidence;
use super::finding::Topic;
use crate::model::{SessionTree, TurnIndex};
use crate::report::context::{History, Request};

/// With fewer, a command does not fail again and again.
const MIN_RETRIES: usize = 3;
/// A run that comes more requests after a failure is other work.
const MAX_REQUESTS: usize = 10;

/// By the name of the command.
#[derive(Default)]
pub struct Retries(BTreeMap<String, Vec<Retry>>);

struct Retry {
    turn: Option<TurnIndex>,
    dollars: f64,
}

/// A command's latest run, which failed.
struct Failure {
    turn: Option<TurnIndex>,
    /// The index of the request that made the call.
    request: usize,
}

impl Retries {
    pub fn add(&mut self, history: &History, tree: &SessionTree) {
        let mut failures = HashMap::<&str, Failure>::default();
        // The last request that a retry is charged with. None is charged twice.
        let mut counted = 0;
        for addition in &history.additions {
            let Some(ended) = addition.call() else {
                continue;
            };
            let Some(line) = &ended.asked.input.line else {
                continue;
            };
            let next = addition.first_request.unwrap_or(history.requests.len());
            let Some(request) = next.checked_sub(1) else {
                continue;
            };
            let result = &ended.result;
            let turn = tree.locate_event(&addition.context, addition.time);
            for program in &line.programs {
                if let Some(failure) = failures.remove(&*program.name)
                    && failure.turn == turn
                    && request <= failure.request + MAX_REQUESTS
                    && addition.is_selected
                    && let first = counted.max(failure.request) + 1
                    && first <= request
                {
                    let requests = history.requests[first..=request].iter();
                    let dollars = requests.map(Request::dollars).sum();
                    let retries = self.0.entry(program.name.clone()).or_default();
                    retries.push(Retry { turn, dollars });
                    counted = request;
                }
                let has_failed = result.failed && result.not_run.is_none();
                if has_failed && program.is_to_blame(result.exit_code) {
                    failures.insert(&program.name, Failure { turn, request });
                }
            }
        }
    }

    pub fn finish(mut self) -> (Topic, Evidence) {
        self.0.retain(|_, retries| retries.len() >= MIN_RETRIES);
        let mut evidence = Evidence::default();
        for (name, retries) in self.0 {
            for retry in retries {
                evidence.add(retry.turn, 1, retry.dollars);
                evidence.add_part(&name, retry.dollars);
            }
        }
        (Topic::Retries, evidence)
    }
}
