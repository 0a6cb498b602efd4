//! Sends the next request for what the server lacks of a session.

use super::api::{Posted, Trouble};
use super::ledger::{Flight, Ledger};
use super::link::refusal;
use super::messages::READ_BACK_BYTES;
use super::session::{Mark, Session};
use super::sync::{Step, Sync};
use super::usage;
use super::wire::{self, Envelope, MAX_NAME, Occasion, Post, Row};
use crate::event::{AgentName, Time};

/// The hosted service takes 4.5 MB in a request, and gives no more in a reply.
const BUDGET: usize = 3_500_000;
const MIN_MESSAGE_BUDGET: usize = 500_000;
const MAX_ROWS: usize = 4096;
const MAX_HALVINGS: u32 = 8;

/// A request that counts as something on the dashboard, and the marks that it tells.
type Telling<'a> = (Post<'a>, Vec<u64>);

impl Sync<'_> {
    pub fn send_what_is_missing(&mut self) -> Result<Step, Trouble> {
        let is_first_look = self.ledger.since.is_none();
        self.ledger.allow(self.enrolment.since(self.session));
        let Session {
            agent,
            title,
            requests,
            marks,
            conversation,
            ..
        } = Session::load(self.store, self.session, self.link.sends_text, |time| {
            self.ledger.may_leave(time)
        })?;
        if is_first_look {
            self.ledger.infer_told(&marks, self.link.lost_until);
        }
        let ledger = &self.ledger;
        let checkable = || {
            requests
                .iter()
                .filter(|request| request.timestamp >= ledger.unseen_until)
        };
        let missing = usage::missing(checkable(), &ledger.contents.rows);
        // The last upload of a store that was just deleted may still be on its way.
        if is_first_look
            && missing
                .iter()
                .any(|row| row.timestamp <= self.link.lost_until)
            && let Some(waiting) = Step::awaiting(self.link.lost_until, self.link.settle)
        {
            self.ledger = Ledger::default();
            return Ok(waiting);
        }

        let row_bytes = (ledger.contents.rows.len() + missing.len()) * READ_BACK_BYTES;
        let messages = conversation
            .within(BUDGET.saturating_sub(row_bytes).max(MIN_MESSAGE_BUDGET) >> ledger.halvings);
        // Messages alone would put a session on the dashboard that has no usage there.
        let is_wanted = ledger.is_verified || checkable().next().is_some();
        let is_new = ![0, ledger.contents.messages, ledger.refused_messages]
            .contains(&wire::digest(&messages));
        let messages = (is_wanted && is_new).then_some(messages.as_slice());
        let max_rows = MAX_ROWS >> ledger.halvings;

        let (calls, mut stops) = self.untold(&marks, title.as_deref());
        let last_stop = stops.pop();
        for (post, marks) in calls.into_iter().chain(stops) {
            let step = self.post(agent, &post, marks, false)?;
            if self.ledger.flight.is_some() {
                return Ok(step);
            }
        }
        let (subagent_rows, rows): (Vec<_>, Vec<_>) =
            missing.into_iter().partition(|row| row.is_subagent);
        if let Some(rows) = subagent_rows.chunks(max_rows).next() {
            return self.post(
                agent,
                &Post {
                    rows,
                    ..Post::default()
                },
                Vec::new(),
                false,
            );
        }
        if rows.is_empty() && messages.is_none() && last_stop.is_none() {
            return Ok(Step::Done(self.seq));
        }
        let (post, marks) = last_stop.unwrap_or_default();
        let is_last = rows.len() <= max_rows;
        let post = Post {
            rows: &rows[..max_rows.min(rows.len())],
            messages: messages.filter(|_| is_last),
            ..post
        };
        self.post(agent, &post, marks, is_last)
    }

    /// The calls and the turns that the server has not heard of.
    ///
    /// It dates both by their upload. So old history gets one STOP, and none of its calls.
    fn untold<'m>(
        &self,
        marks: &'m [Mark],
        title: Option<&'m str>,
    ) -> (Vec<Telling<'m>>, Vec<Telling<'m>>) {
        let old = self.enrolment.enrolled.min(Time(Time::now().0 - Time::DAY));
        let is_untold = |mark: &&Mark| {
            mark.time > self.ledger.told_until && !self.ledger.told.contains(&mark.id)
        };
        let stop = |ids| {
            (
                Post {
                    occasion: Occasion::Stop,
                    title,
                    ..Post::default()
                },
                ids,
            )
        };
        let (mut calls, mut stops, mut old_turns) = (Vec::new(), Vec::new(), Vec::new());
        for mark in marks.iter().filter(is_untold) {
            match (&mark.call, mark.time < old) {
                (Some((name, input)), false) => {
                    let post = Post {
                        tool_name: Some(name),
                        tool_input: Some(input),
                        ..Post::default()
                    };
                    calls.push((
                        Post {
                            occasion: Occasion::PostToolUse,
                            ..post
                        },
                        vec![mark.id],
                    ));
                }
                (Some(_), true) => {}
                (None, false) => stops.push(stop(vec![mark.id])),
                (None, true) => old_turns.push(mark.id),
            }
        }
        stops.extend((!old_turns.is_empty()).then(|| stop(old_turns)));
        (calls, stops)
    }

    fn post(
        &mut self,
        agent: AgentName,
        post: &Post,
        marks: Vec<u64>,
        is_last: bool,
    ) -> Result<Step, Trouble> {
        let (rows, messages) = (
            post.rows.iter().map(Row::key).collect(),
            post.messages.map(wire::digest),
        );
        let completes = is_last.then_some(self.seq);
        self.ledger.flight = Some(Flight {
            time: Time::now(),
            marks,
            rows,
            messages,
            completes,
            ..Flight::default()
        });
        let (session_id, project_id) = (
            &wire::storable(self.session, MAX_NAME),
            &self.enrolment.project_id,
        );
        let envelope = Envelope {
            session_id,
            project_id,
            agent: wire::agent_name(agent),
            post,
        };
        let posted = self
            .save(true)
            .map_err(Trouble::from)
            .and_then(|()| self.link.upload(self.enrolment, &envelope));
        let mut flight = Flight {
            time: Time::now(),
            ..self.ledger.flight.take().unwrap_or_default()
        };
        let step = match posted? {
            Posted::Refused(status) => return self.give_way(status, flight),
            Posted::Unknown { reason, has_ended } => {
                (self.standing.trouble, flight.has_failed) = (Some(reason), has_ended);
                Step::Waiting(200)
            }
            // The event itself is stored before the 202.
            Posted::Accepted(_) if flight.rows.is_empty() && flight.messages.is_none() => {
                self.ledger.assume(flight);
                return Ok(completes.map_or(Step::Sent, Step::Done));
            }
            Posted::Accepted(_) => {
                (self.standing.trouble, flight.is_accepted) = (None, true);
                completes
                    .filter(|_| !self.ledger.is_verified)
                    .map_or(Step::Sent, Step::Done)
            }
        };
        self.ledger.flight = Some(flight);
        Ok(step)
    }

    /// Usage is never set aside: it goes on without what the server objects to.
    fn give_way(&mut self, status: u16, flight: Flight) -> Result<Step, Trouble> {
        match status {
            413 if self.ledger.halvings < MAX_HALVINGS => self.ledger.halvings += 1,
            400 | 413 if flight.messages.is_some() => {
                self.ledger.refused_messages = flight.messages.unwrap_or_default()
            }
            400 if !flight.marks.is_empty() => self.ledger.told.extend(flight.marks),
            _ => return Err(Trouble::Local(refusal(status))),
        }
        self.standing.has_set_aside |= status == 400 || self.ledger.refused_messages != 0;
        Ok(Step::Sent)
    }
}
