//! One session, turn by turn.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Context, Result};
use serde::Serialize;

use super::sessions::Session;
use super::steps::{self, Step};
use super::{Depth, Filter, Ledger, Reports, Spend, Unpriced};
use crate::event::{Kind, Outcome, Time};
use crate::store::Selection;

/// A turn's events may lie this far outside the times that its outline knows.
const SLACK: i64 = 10 * Time::MINUTE;
/// A page ends with the turn that brings it to this many requests.
const PAGE_REQUESTS: u64 = 300;

#[derive(Serialize)]
pub struct Conversation {
    #[serde(flatten)]
    pub session: Session,
    pub cwd: Option<String>,
    pub forked_from: Option<String>,
    /// The shell command that continues it.
    pub resume: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unpriced: Vec<Unpriced>,
    #[serde(skip)]
    pub turns: Vec<Turn>,
    #[serde(skip)]
    ledger: Ledger,
    #[serde(skip)]
    tree: HashSet<String>,
}

#[derive(Clone, Default, Serialize)]
pub struct Turn {
    pub turn_number: usize,
    pub turn_id: String,
    pub started: Time,
    /// The start of its first prompt.
    pub prompt: Option<String>,
    /// Absent while it runs, and where the agent was killed.
    pub outcome: Option<Outcome>,
    pub duration_ms: Option<u64>,
    /// The largest input of one request.
    pub context_tokens: u64,
    pub compactions: usize,
    #[serde(flatten)]
    pub spend: Spend,
    /// The latest that it or one of its sub-agents is known to have worked.
    #[serde(skip)]
    last: Time,
}

impl Reports {
    /// The session that `start` names, or the one that it works for.
    pub fn conversation(&self, start: &str) -> Result<Conversation> {
        let id = self.ids.root(&self.store, self.ids.resolve(start)?)?;
        let tree = self.ids.tree(&self.store, &id)?;
        let ledger = self.ledger(
            &Filter {
                sessions: Some(tree.clone()),
                ..Filter::default()
            },
            Depth::Turns,
        )?;
        let index = ledger
            .outline
            .find(&id)
            .with_context(|| format!("nothing is stored of the session {id}"))?;
        let outline = &ledger.outline.sessions[index];
        let turns = outline.turns.iter().enumerate().map(|(index, turn)| Turn {
            turn_number: index + 1,
            turn_id: turn.id.clone(),
            started: turn.started,
            prompt: turn.prompt.clone(),
            outcome: turn.end.as_ref().map(|end| end.outcome),
            duration_ms: turn.end.as_ref().and_then(|end| end.duration_ms),
            last: turn.last,
            ..Turn::default()
        });
        let mut turns: Vec<_> = turns.collect();
        for stretch in ledger
            .stretches
            .iter()
            .filter(|stretch| stretch.place.session == index)
        {
            let turn = &mut turns[stretch.place.turn];
            turn.spend.add(stretch);
            turn.last = turn.last.max(stretch.last);
            if stretch.context.session_id == id {
                turn.context_tokens = turn.context_tokens.max(stretch.peak_context);
            }
        }
        for &time in ledger.compactions.get(&id).into_iter().flatten() {
            turns[outline.turn_at(time)].compactions += 1;
        }
        let session = self
            .sessions_in(&ledger)
            .into_iter()
            .find(|session| session.session_id == id);
        let session = session.unwrap_or_else(|| self.idle_session(outline));
        let (cwd, forked_from) = (outline.about.cwd.clone(), outline.about.forked_from.clone());
        let resume = resume_command(&session, cwd.as_deref());
        Ok(Conversation {
            session,
            cwd,
            forked_from,
            resume,
            unpriced: ledger.unpriced(),
            turns,
            ledger,
            tree,
        })
    }

    /// What was said and done in each of these turns, which are counted from 0.
    pub fn steps(
        &self,
        conversation: &Conversation,
        turns: Range<usize>,
    ) -> Result<Vec<Vec<Step>>> {
        use Kind::*;
        let all = &conversation.turns;
        let last = all[turns.clone()]
            .iter()
            .map(|turn| turn.last)
            .max()
            .unwrap_or_default();
        let selection = Selection {
            since: (turns.start > 0).then(|| Time(all[turns.start].started.0 - SLACK)),
            until: all
                .get(turns.end)
                .map(|next| Time(next.started.max(last).0 + SLACK)),
            sessions: Some(conversation.tree.clone()),
            text: true,
            ..Selection::of(&[
                Prompt, Reply, ToolCall, ToolResult, FileChange, TurnEnd, Compaction,
            ])
        };
        let mut builder = steps::Builder::new(&conversation.ledger, turns);
        self.store.decode(
            &selection,
            |block| block.events(),
            |events| events.into_iter().for_each(|event| builder.add(event)),
        )?;
        Ok(builder.finish())
    }
}

impl Turn {
    /// How it ended, if not well.
    pub fn trouble(&self) -> Option<&'static str> {
        self.outcome
            .filter(|&outcome| outcome != Outcome::Completed)
            .map(Outcome::name)
    }
}

impl Conversation {
    /// Runs of turns that are small enough to be read at once. Those before the last never change.
    pub fn pages(&self) -> Vec<Range<usize>> {
        let (mut pages, mut start, mut requests) = (Vec::new(), 0, 0);
        for (index, turn) in self.turns.iter().enumerate() {
            requests += 1 + turn.spend.totals.requests;
            if requests >= PAGE_REQUESTS || index + 1 == self.turns.len() {
                pages.push(start..index + 1);
                (start, requests) = (index + 1, 0);
            }
        }
        pages
    }
}

/// Claude Code finds a session only from the folder where it began.
fn resume_command(session: &Session, cwd: Option<&str>) -> String {
    let quoted = |words: &[&str]| {
        shlex::Quoter::new()
            .allow_nul(true)
            .join(words.iter().copied())
            .unwrap_or_default()
    };
    let command = quoted(&crate::agents::resume_command(
        session.agent,
        &session.session_id,
    ));
    cwd.map_or(command.clone(), |cwd| {
        format!("{} && {command}", quoted(&["cd", cwd]))
    })
}
