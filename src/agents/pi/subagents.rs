//! The sub-agents of pi's example extension, whose only record is inside their call's result.

use super::record::{Arguments, Message, SubagentRun};
use super::thread::{At, Root, Thread};
use crate::agents::emitter::Emitter;
use crate::agents::problems::Problem;
use crate::event::{Session, Time};
use crate::project;

pub const TOOL: &str = "subagent";
/// Bounds the recursion on a line that nests without end.
const MAX_DEPTH: usize = 16;

impl Arguments<'_> {
    pub fn first_agent(&self) -> Option<String> {
        let first = self.chain.iter().chain(&self.tasks).next();
        first.map_or(self.agent, |task| task.agent).owned()
    }
}

impl Message<'_> {
    /// When it was complete. A response's own time is that of its request.
    fn finished(&self) -> Option<Time> {
        let time = Time(self.timestamp?);
        match self.duration_ms {
            Some(duration) if self.role == "assistant" => Some(time.plus(duration as i64)),
            _ => Some(time),
        }
    }
}

impl Thread {
    /// The working folder of each task of a call, in the order of its results.
    pub fn folders_of(&self, arguments: &Arguments) -> Vec<String> {
        let tasks = arguments.chain.iter().chain(&arguments.tasks);
        let mut named: Vec<_> = tasks.map(|task| task.cwd).collect();
        if named.is_empty() {
            named.push(arguments.cwd);
        }
        let folders = named.iter().map(|cwd| match cwd.owned() {
            Some(cwd) => project::resolve(&self.cwd, &cwd),
            None => self.cwd.clone(),
        });
        folders.collect()
    }

    /// Reads each run as a session of its own, and returns their ids.
    pub fn subagents(
        &mut self,
        call_id: &str,
        runs: &[SubagentRun],
        at: At,
        out: &mut Emitter,
    ) -> Vec<String> {
        if self.depth() == MAX_DEPTH {
            out.problem(Problem::Damaged);
            return Vec::new();
        }
        let folders = self.task_folders.remove(call_id).unwrap_or_default();
        let mut ids = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let Some(first) = run.messages.first() else {
                continue;
            };
            let at = at.part("subagent", index);
            let cwd = folders.get(index).unwrap_or(&self.cwd);
            let mut child = self.child(at.id.to_string(), cwd);
            let about = Session {
                cwd: Some(cwd.clone()),
                parent_session_id: Some(self.session_id.clone()),
                parent_call_id: Some(call_id.into()),
                subagent_type: run.agent.owned(),
                title: out.brief(&run.task.text()),
                ..Session::default()
            };
            let context = child.context(out);
            out.session(&context, first.finished().unwrap_or(at.time), at.id, about);
            for (index, message) in run.messages.iter().enumerate() {
                let at = At {
                    time: message.finished().unwrap_or(at.time),
                    ..at.part("message", index)
                };
                child.message(message, at, out);
            }
            ids.push(child.session_id);
        }
        ids
    }

    fn depth(&self) -> usize {
        self.root.as_ref().map_or(0, |root| root.depth)
    }

    fn child(&self, session_id: String, cwd: &str) -> Thread {
        let root = self.root.as_ref();
        let mut child = Thread::new(session_id, cwd.into(), self.user_home.clone());
        child.root = Some(Root {
            session_id: root
                .map_or(&self.session_id, |root| &root.session_id)
                .clone(),
            cwd: root.map_or(&self.cwd, |root| &root.cwd).clone(),
            depth: self.depth() + 1,
        });
        child
    }
}
