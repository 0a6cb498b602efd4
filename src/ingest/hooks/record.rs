//! One run of a hook.

use std::io;

use serde::{Deserialize, Serialize};

use super::spool::Spool;
use crate::agents::{self, HookEvent, HookPayload};
use crate::event::{AgentName, Time};
use crate::os::Home;

pub(super) const SPOOL: Spool<HookRecord> = Spool::named("hook-notes");

/// Leaves a record for the next reader.
pub fn write(home: &Home, record: &HookRecord) -> io::Result<()> {
    SPOOL.write(home, record)
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct HookRecord {
    pub(super) time: Time,
    pub(super) agent: AgentName,
    #[serde(flatten)]
    pub(super) payload: HookPayload,
}

impl HookRecord {
    /// `None` for anything that is not an agent's payload. Without `agent`, the payload tells whose it is.
    pub fn of(bytes: &[u8], agent: Option<AgentName>) -> Option<HookRecord> {
        let agent = match agent {
            Some(name) => agents::named(name)?,
            None => agents::hook_caller(bytes)?,
        };
        let mut payload = agent.hooks()?.payload(bytes)?;
        if payload.cwd.is_none() {
            payload.cwd = Some(std::env::current_dir().ok()?);
        }
        Some(HookRecord {
            time: Time::now(),
            agent: agent.name(),
            payload,
        })
    }

    /// Whether the agent has stopped working, so that there is something to ship.
    pub fn is_an_end(&self) -> bool {
        matches!(self.payload.event, HookEvent::Stop | HookEvent::SessionEnd)
    }
}
