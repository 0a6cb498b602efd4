//! The part of an event that sessions and turns are made from.

use std::sync::Arc;

use crate::event::{self, Body, Context, HookName, NoticeSource, Time, Usage};

/// What an event tells the model. It is far smaller than a call or a result, so that the store
/// can keep it at hand until it commits.
#[derive(Clone, Debug)]
pub enum Fact {
    Session(Box<event::Session>),
    Prompt(Box<event::Prompt>),
    Notice(Box<event::Notice>),
    Reply,
    Call {
        is_nested: bool,
        loads_skill: bool,
    },
    Result,
    Request(Box<Usage>),
    End(Box<event::TurnEnd>),
    /// A hook said that the turn is over.
    Stop,
    /// Anything else that a hook told, an alert, or a limit. None is the session's own activity.
    Hook,
    Compaction,
    /// The human named a skill.
    Skill,
    Other,
}

impl From<Body> for Fact {
    fn from(body: Body) -> Fact {
        match body {
            Body::Session(session) => Fact::Session(session),
            Body::Prompt(prompt) => Fact::Prompt(prompt.into()),
            // It is written before the command that asked for it, so its time tells its turn.
            Body::Notice(notice) if notice.source == NoticeSource::Summary => Fact::Other,
            Body::Notice(notice) => Fact::Notice(notice.into()),
            Body::Reply(_) => Fact::Reply,
            Body::ToolCall(call) => Fact::Call {
                is_nested: call.nested,
                loads_skill: call.skill.is_some(),
            },
            Body::ToolResult(_) => Fact::Result,
            Body::Usage(usage) => Fact::Request(usage.into()),
            Body::TurnEnd(end) => Fact::End(end.into()),
            Body::Hook(hook) if hook.name == HookName::Stop => Fact::Stop,
            Body::Compaction(_) => Fact::Compaction,
            Body::Hook(_) | Body::Alert(_) | Body::RateLimit(_) => Fact::Hook,
            Body::Skill(_) => Fact::Skill,
            Body::FileChange(_) | Body::Commit(_) | Body::PullRequest(_) => Fact::Other,
        }
    }
}

/// A fact, with where and when it happened.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub seq: u64,
    pub time: Time,
    pub context: &'a Arc<Context>,
    pub fact: &'a Fact,
}

impl Record<'_> {
    /// The id of the turn that it is part of. A prompt or an end that names none has the empty id.
    pub fn turn_id(&self) -> Option<&str> {
        let named = self.context.turn_id.as_deref();
        match self.fact {
            Fact::Prompt(_) | Fact::End(_) => Some(named.unwrap_or_default()),
            Fact::Reply
            | Fact::Call { .. }
            | Fact::Result
            | Fact::Request(_)
            | Fact::Notice(_)
            | Fact::Stop => named,
            Fact::Session(_) | Fact::Hook | Fact::Compaction | Fact::Skill | Fact::Other => None,
        }
    }
}
