//! A block read in place, for reports that go through every request or every tool call.
//!
//! Making an `Event` of each would take several times as long as the report itself.

mod cursor;

use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::block::Block;

use crate::event::{AgentName, Body, Context, Kind, Time, Usage};
use cursor::Cursor;

/// What every event has.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub seq: u64,
    pub time: Time,
    /// Without its `turn_id`, so that the turns of a session share one.
    pub context: &'a Arc<Context>,
    pub turn_id: Option<&'a str>,
}

/// A `ToolCall`, borrowed.
#[derive(Debug, PartialEq)]
pub struct CallView<'a> {
    pub call_id: &'a [u8],
    pub name: &'a str,
    pub command: Option<&'a str>,
    pub mcp_server: Option<&'a str>,
    pub skill: Option<&'a str>,
    pub subagent_type: Option<&'a str>,
    pub polls_call_id: Option<&'a [u8]>,
}

/// A `ToolResult`, borrowed.
#[derive(Debug, PartialEq)]
pub struct ResultView<'a> {
    pub call_id: &'a [u8],
    pub failed: bool,
    pub exit_code: Option<i64>,
    pub duration_ms: Option<u64>,
}

pub struct View<'a> {
    block: &'a Block,
    contexts: Vec<Arc<Context>>,
    /// For each stored context that is selected, its index in `contexts` and its turn.
    places: Vec<Option<(usize, Option<&'a str>)>>,
}

const DAMAGED: &str = "a block of events cannot be decoded. Run `argos doctor`";

impl Block {
    pub fn view(&self) -> Result<View<'_>> {
        View::of(self).context(DAMAGED)
    }
}

impl<'a> View<'a> {
    fn of(block: &'a Block) -> Option<View<'a>> {
        let (mut cursor, mut contexts) = (Cursor::new(&block.contexts), Vec::new());
        let (mut places, mut before, mut index) = (Vec::new(), None, None);
        for _ in 0..cursor.number()? {
            let mut fields = cursor.fields()?;
            let (agent, session, root): (AgentName, _, _) =
                (fields.decode()??, fields.bytes()?, fields.bytes()?);
            let (turn, rest) = (
                fields.text()?,
                [
                    session,
                    root,
                    fields.bytes()?,
                    fields.bytes()?,
                    fields.bytes()?,
                ],
            );
            fields.skip_rest()?;
            if before.replace((agent, rest)) != Some((agent, rest)) {
                let [session, root_session_id, project, branch, checkout] =
                    rest.map(|text| Some(String::from_utf8_lossy(text?).into_owned()));
                let context = Context {
                    agent,
                    session_id: session?,
                    root_session_id,
                    turn_id: None,
                    project,
                    branch,
                    checkout,
                };
                let is_selected = block
                    .selection
                    .sessions
                    .as_ref()
                    .is_none_or(|names| names.contains(&context.session_id));
                index = is_selected.then_some(contexts.len());
                contexts.push(Arc::new(context));
            }
            places.push(index.map(|index| (index, turn)));
        }
        Some(View {
            block,
            contexts,
            places,
        })
    }

    /// Gives `read` the body of each event of a kind, and its head if it is selected.
    fn walk<'v>(
        &'v self,
        kind: Kind,
        mut read: impl FnMut(Option<Head<'v>>, &mut Cursor<'a>) -> Option<()>,
    ) -> Result<()> {
        let (block, mut cursor) = (self.block, Cursor::new(self.block.lane(kind)));
        let mut next = |cursor: &mut Cursor<'a>| {
            let (seq, place) = (
                block.last_seq().saturating_sub(cursor.number()?),
                self.places.get(cursor.number()? as usize)?,
            );
            let (time, _id, _text) = (
                Time(cursor.integer()?),
                cursor.bytes()?,
                (cursor.number()?, cursor.number()?, cursor.number()?),
            );
            let place = place.filter(|_| seq > block.after_seq && block.selection.covers(time));
            read(
                place.map(|(index, turn_id)| Head {
                    seq,
                    time,
                    context: &self.contexts[index],
                    turn_id,
                }),
                cursor,
            )
        };
        while !cursor.is_empty() {
            next(&mut cursor).context(DAMAGED)?;
        }
        Ok(())
    }

    /// The selected events of any kind, in `seq` order.
    pub fn each<'v>(&'v self, kind: Kind, mut each: impl FnMut(Head<'v>, Body)) -> Result<()> {
        self.walk(kind, |head, cursor| {
            let body = cursor.decode()?;
            if let Some(head) = head {
                each(head, body);
            }
            Some(())
        })
    }

    /// `request_id` is not filled in.
    pub fn each_request<'v>(&'v self, mut each: impl FnMut(Head<'v>, &Usage)) -> Result<()> {
        let (mut usage, mut names) = (Usage::default(), [None; 3]);
        self.walk(Kind::Usage, |head, cursor| {
            let mut fields = cursor.body()?;
            let (_id, model) = (fields.bytes()?, fields.bytes()?);
            let Usage {
                input,
                cache_read,
                cache_write,
                cache_write_1h,
                output,
                reasoning,
                web_searches,
                ..
            } = &mut usage;
            for count in [
                input,
                cache_read,
                cache_write,
                cache_write_1h,
                output,
                reasoning,
                web_searches,
            ] {
                *count = fields.number()??;
            }
            let own_names = [model, fields.bytes()?, fields.bytes()?];
            if std::mem::replace(&mut names, own_names) != own_names {
                let [model, tier, region] =
                    names.map(|name| Some(String::from_utf8_lossy(name?).into_owned()));
                (usage.model, usage.tier, usage.region) = (model?, tier, region);
            }
            (usage.earlier, usage.side_request) = (fields.decode()?, fields.flag()?);
            if let Some(head) = head {
                each(head, &usage);
            }
            fields.skip_rest()
        })
    }

    pub fn each_call<'v>(&'v self, mut each: impl FnMut(Head<'v>, CallView<'a>)) -> Result<()> {
        self.walk(Kind::ToolCall, |head, cursor| {
            let mut fields = cursor.body()?;
            let (call_id, name, _nested) = (fields.bytes()??, fields.text()??, fields.flag()?);
            let (command, mcp_server, skill, subagent_type) = (
                fields.text()?,
                fields.text()?,
                fields.text()?,
                fields.text()?,
            );
            let call = CallView {
                call_id,
                name,
                command,
                mcp_server,
                skill,
                subagent_type,
                polls_call_id: fields.bytes()?,
            };
            if let Some(head) = head {
                each(head, call);
            }
            fields.skip_rest()
        })
    }

    pub fn each_result<'v>(&'v self, mut each: impl FnMut(Head<'v>, ResultView<'a>)) -> Result<()> {
        self.walk(Kind::ToolResult, |head, cursor| {
            let mut fields = cursor.body()?;
            let (call_id, _name, failed, _nested) = (
                fields.bytes()??,
                fields.bytes()?,
                fields.flag()??,
                fields.flag()?,
            );
            let result = ResultView {
                call_id,
                failed,
                exit_code: fields.integer()?,
                duration_ms: fields.number()?,
            };
            if let Some(head) = head {
                each(head, result);
            }
            fields.skip_rest()
        })
    }
}

#[cfg(test)]
mod tests;
