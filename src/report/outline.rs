//! Sessions and their turns in order, and the turn that a sub-agent worked for.

use std::sync::Arc;

use foldhash::HashMap;

use super::Filter;
use super::spot::{Spot, TurnKey};
use super::stretch::Stretch;
use crate::event::{Body, Context, Session, Time, TurnEnd};

/// Ends the walk up a chain of parents that a damaged file has made a loop.
const MAX_DEPTH: usize = 32;

/// A turn of a session that a person started, as indexes into an [`Outline`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Place {
    pub session: usize,
    pub turn: usize,
}

#[derive(Default)]
pub(super) struct Outline {
    pub sessions: Vec<SessionOutline>,
    indexes: HashMap<String, usize>,
}

pub(super) struct SessionOutline {
    pub id: String,
    /// The latest that says where it ran.
    pub context: Arc<Context>,
    pub about: Session,
    pub started: Time,
    pub parent: Option<usize>,
    /// In order of time. A sub-agent has one for each task that it was given.
    pub turns: Vec<TurnOutline>,
    turn_indexes: HashMap<TurnKey, usize>,
}

#[derive(Default)]
pub(super) struct TurnOutline {
    pub id: String,
    pub started: Time,
    pub last: Time,
    /// The start of its first prompt.
    pub prompt: Option<String>,
    pub is_slash_command: bool,
    pub has_requests: bool,
    /// Whether the filter selects one of its prompts, and its end.
    pub has_selected_prompt: bool,
    pub has_selected_end: bool,
    pub end: Option<TurnEnd>,
}

impl TurnOutline {
    /// Whether it counts even if the filter selects none of its requests.
    pub fn is_selected(&self) -> bool {
        self.has_selected_prompt || self.has_selected_end && !self.has_requests
    }
}

impl Outline {
    fn index(&mut self, id: &str, context: &Arc<Context>, time: Time) -> usize {
        self.find(id).unwrap_or_else(|| {
            self.indexes.insert(id.to_owned(), self.sessions.len());
            self.sessions.push(SessionOutline {
                id: id.to_owned(),
                context: context.clone(),
                about: Session::default(),
                started: time,
                parent: None,
                turns: Vec::new(),
                turn_indexes: HashMap::default(),
            });
            self.sessions.len() - 1
        })
    }

    fn session(&mut self, context: &Arc<Context>, time: Time) -> &mut SessionOutline {
        let index = self.index(&context.session_id, context, time);
        if let Some(root) = context
            .root_session_id
            .as_ref()
            .filter(|_| self.sessions[index].parent.is_none())
        {
            self.sessions[index].parent = Some(self.index(root, context, time));
        }
        let session = &mut self.sessions[index];
        session.started = session.started.min(time);
        if context.site.project.is_some() && !Arc::ptr_eq(&session.context, context) {
            session.context = context.clone();
        }
        session
    }

    pub fn add_event(
        &mut self,
        &Spot {
            ref context, time, ..
        }: &Spot,
        turn_id: String,
        body: Body,
        filter: &Filter,
    ) {
        let session = self.session(context, time);
        let is_selected = filter.model.is_none() && filter.covers(time) && filter.admits(context);
        match body {
            Body::Session(about) => session.learn(*about),
            Body::Prompt(prompt) => {
                let turn = session.turn(turn_id, time);
                turn.has_selected_prompt |= is_selected;
                if turn.prompt.is_none() {
                    (turn.prompt, turn.is_slash_command) =
                        (prompt.preview, prompt.slash_command.is_some());
                }
            }
            Body::TurnEnd(end) => {
                // No prompt marks the start of a sub-agent's turn.
                let length = end
                    .duration_ms
                    .filter(|_| session.parent.is_some())
                    .unwrap_or(0);
                let turn = session.turn(turn_id, time);
                turn.has_selected_end = is_selected;
                (turn.started, turn.end) = (
                    turn.started
                        .min(Time(time.0.saturating_sub_unsigned(length))),
                    Some(end),
                );
            }
            _ => {}
        }
    }

    /// Old versions give all sub-agents of a session one id, and only a context that shrinks shows the next.
    pub fn add_stretch(&mut self, stretch: &Stretch, turn_id: Option<String>, has_shrunk: bool) {
        let session = self.session(&stretch.context, stretch.first);
        let Some(id) = turn_id else { return };
        if has_shrunk && session.parent.is_some() {
            session.turn_indexes.remove(&TurnKey::of(&id));
        }
        let turn = session.turn(id, stretch.first);
        (turn.last, turn.has_requests) = (turn.last.max(stretch.last), true);
    }

    pub fn finish(&mut self) {
        for session in &mut self.sessions {
            let named = session
                .about
                .parent_session_id
                .as_ref()
                .and_then(|parent| self.indexes.get(parent));
            session.parent = named.copied().or(session.parent);
            if session.turns.is_empty() {
                session.turn(String::new(), session.started);
            }
            if !session.turns.is_sorted_by_key(|turn| turn.started) {
                session.turns.sort_by_key(|turn| turn.started);
                session.turn_indexes = session
                    .turns
                    .iter()
                    .enumerate()
                    .map(|(at, turn)| (TurnKey::of(&turn.id), at))
                    .collect();
            }
        }
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.indexes.get(id).copied()
    }

    /// A session and those above it, up to the one that a person started.
    pub fn lineage(&self, session: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(session), |&session| self.sessions[session].parent)
            .take(MAX_DEPTH)
    }

    pub fn root(&self, session: usize) -> usize {
        self.lineage(session).last().unwrap_or(session)
    }

    /// The turn that something happened in. A sub-agent's work belongs to the turn that gave it its task.
    pub fn place(&self, spot: &Spot) -> Option<Place> {
        let (own, mut time) = (self.find(&spot.context.session_id)?, spot.time);
        let named = spot
            .turn
            .and_then(|key| self.sessions[own].turn_indexes.get(&key));
        if let Some(&turn) = named.filter(|_| self.sessions[own].parent.is_none()) {
            return Some(Place { session: own, turn });
        }
        let places = self.lineage(own).map(|session| {
            let outline = &self.sessions[session];
            let turn = outline.turn_at(time);
            time = if turn == 0 {
                outline.started
            } else {
                outline.turns[turn].started
            };
            Place { session, turn }
        });
        places.last()
    }

    pub fn turn(&self, place: Place) -> &TurnOutline {
        &self.sessions[place.session].turns[place.turn]
    }
}

impl SessionOutline {
    fn turn(&mut self, id: String, time: Time) -> &mut TurnOutline {
        let index = *self
            .turn_indexes
            .entry(TurnKey::of(&id))
            .or_insert_with(|| {
                self.turns.push(TurnOutline {
                    id,
                    started: time,
                    last: time,
                    ..TurnOutline::default()
                });
                self.turns.len() - 1
            });
        let turn = &mut self.turns[index];
        (turn.started, turn.last) = (turn.started.min(time), turn.last.max(time));
        turn
    }

    pub fn turn_at(&self, time: Time) -> usize {
        self.turns
            .partition_point(|turn| turn.started <= time)
            .saturating_sub(1)
    }

    /// The latest title holds, and of everything else the first.
    fn learn(&mut self, later: Session) {
        let known = std::mem::take(&mut self.about);
        self.about = Session {
            title: later.title.or(known.title),
            cwd: known.cwd.or(later.cwd),
            parent_session_id: known.parent_session_id.or(later.parent_session_id),
            parent_call_id: known.parent_call_id.or(later.parent_call_id),
            subagent_type: known.subagent_type.or(later.subagent_type),
            forked_from: known.forked_from.or(later.forked_from),
            ..Session::default()
        };
    }

    /// Its title, else its first prompt. One such as `/clear`, which asks the model nothing, says little.
    pub fn title(&self) -> Option<&str> {
        let prompts = || self.turns.iter().filter(|turn| turn.prompt.is_some());
        let first = || {
            prompts()
                .find(|turn| turn.has_requests || !turn.is_slash_command)
                .or(prompts().next())
        };
        self.about
            .title
            .as_deref()
            .or_else(|| first()?.prompt.as_deref())
    }
}
