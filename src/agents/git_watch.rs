//! Joins the calls that may make a commit or a pull request to their results, for every agent.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::git_output::Intent;
use crate::event::{Id, ToolCall, ToolResult};

/// A killed agent leaves calls that never end; the oldest make room.
const MAX_REMEMBERED: usize = 64;

/// What is remembered of one source. It is saved beside the parser's state, so it holds hashes.
#[derive(Default, Serialize, Deserialize)]
pub struct GitWatch {
    awaited: VecDeque<AwaitedCall>,
    /// The pull requests that have their event.
    told: VecDeque<u64>,
}

#[derive(Serialize, Deserialize)]
struct AwaitedCall {
    key: u64,
    intent: Intent,
}

impl GitWatch {
    /// Takes apart what [`save_after`](Self::save_after) made.
    pub fn split_state(state: &str) -> (&str, GitWatch) {
        match state.split_once('\n') {
            Some((of_parser, own)) => (of_parser, serde_json::from_str(own).unwrap_or_default()),
            None => (state, GitWatch::default()),
        }
    }

    /// A parser's state, which is one line, and then this, if there is anything to remember.
    pub fn save_after(&self, of_parser: String) -> String {
        if self.awaited.is_empty() && self.told.is_empty() {
            return of_parser;
        }
        let own = serde_json::to_string(self).expect("the state is plain data");
        format!("{of_parser}\n{own}")
    }

    /// A call that waits on a running command prints the rest of that command's output.
    pub(super) fn note_call(&mut self, call: &ToolCall, input: &[u8]) {
        // Some gateways use a call's id again.
        self.forget(&call.call_id);
        let intent = match &call.polls_call_id {
            Some(polled) => self.intent_of(polled),
            None => Intent::of_input(input),
        };
        if let Some(intent) = intent {
            let key = key_of(&call.call_id);
            remember(&mut self.awaited, AwaitedCall { key, intent });
        }
    }

    /// What the result's call set out to make.
    pub(super) fn note_result(&mut self, result: &ToolResult) -> Option<Intent> {
        let intent = self.intent_of(&result.call_id)?;
        if !result.is_still_running {
            self.forget(&result.call_id);
        }
        Some(intent)
    }

    /// Returns whether this is the first that the source says of a pull request.
    pub(super) fn note_pull_request(&mut self, url: &str) -> bool {
        let key = key_of(url);
        let is_new = !self.told.contains(&key);
        if is_new {
            remember(&mut self.told, key);
        }
        is_new
    }

    fn intent_of(&self, call_id: &str) -> Option<Intent> {
        let mut awaited = self.awaited.iter();
        Some(awaited.find(|call| call.key == key_of(call_id))?.intent)
    }

    fn forget(&mut self, call_id: &str) {
        self.awaited.retain(|call| call.key != key_of(call_id));
    }
}

fn key_of(text: &str) -> u64 {
    Id::of(text).short()
}

fn remember<T>(latest: &mut VecDeque<T>, item: T) {
    if latest.len() == MAX_REMEMBERED {
        latest.pop_front();
    }
    latest.push_back(item);
}
