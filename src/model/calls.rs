//! Each tool call with its result, and each long command with its end.

use std::sync::Arc;

use super::call_join::CallJoin;
use crate::event::{Body, Context, Event, NotRun, Time, ToolCall, ToolResult};

/// A call, with all that is known of how it ended.
pub struct JoinedCall {
    pub seq: u64,
    pub time: Time,
    pub context: Arc<Context>,
    pub call: ToolCall,
    /// As its own result says.
    pub end: Option<CallEnd>,
    /// For a command that outlived its call: how it ended, as a later call found.
    pub late_end: Option<CallEnd>,
}

#[derive(Clone, Copy, Debug)]
pub struct CallEnd {
    pub failed: bool,
    pub exit_code: Option<i64>,
    pub duration_ms: Option<u64>,
    pub not_run: Option<NotRun>,
    /// The call has ended, and its command has not.
    pub is_still_running: bool,
}

impl JoinedCall {
    /// How its command ended, which may be long after the call did.
    pub fn final_end(&self) -> Option<CallEnd> {
        self.late_end.or(self.end)
    }
}

/// The calls that later events may still say something about.
#[derive(Default)]
pub struct OpenCalls(CallJoin<JoinedCall>);

impl OpenCalls {
    /// Takes the next event in `seq` order. Returns the call that it has made final, if any.
    pub fn add(&mut self, event: Event) -> Option<JoinedCall> {
        match event.body {
            Body::ToolCall(call) => {
                let call_id = call.call_id.clone();
                let joined = JoinedCall {
                    seq: event.seq,
                    time: event.time,
                    context: event.context.clone(),
                    call,
                    end: None,
                    late_end: None,
                };
                self.0.open(&event.context, &call_id, joined)
            }
            Body::ToolResult(result) => self.end(&event.context, event.time, &result),
            _ => None,
        }
    }

    fn end(&mut self, context: &Context, time: Time, result: &ToolResult) -> Option<JoinedCall> {
        let mut joined = self.0.close(context, &result.call_id)?;
        let end = CallEnd {
            failed: result.failed,
            exit_code: result.exit_code,
            duration_ms: result.duration_ms,
            not_run: result.not_run,
            is_still_running: result.is_still_running,
        };
        joined.end = Some(end);
        if let Some(polled_id) = &joined.call.polls_call_id
            && result.exit_code.is_some()
            && let Some(command) = self.0.get(context, polled_id)
        {
            let duration_ms = Some(time.since(command.time));
            command.late_end = Some(CallEnd { duration_ms, ..end });
        }
        if result.is_still_running && joined.call.command.is_some() {
            return self.0.open(context, &result.call_id, joined);
        }
        Some(joined)
    }

    /// The calls that have no result, and the commands that outlived theirs.
    pub fn finish(self) -> impl Iterator<Item = JoinedCall> {
        self.0.into_open()
    }
}
