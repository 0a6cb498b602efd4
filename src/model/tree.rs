//! Sessions with their sub-agents, and the turn that a sub-agent worked for.

use foldhash::HashMap;

use super::session::Session;
use super::turn::{Turn, TurnKey};
use crate::event::{Context, Time};

/// Ends the walk up a chain of parents that a damaged file has made a loop.
const MAX_DEPTH: usize = 32;

/// A turn of a session that a person started, as indexes into a [`SessionTree`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TurnIndex {
    pub session: usize,
    pub turn: usize,
}

/// Whole sessions. Each has at least one turn, and its turns are in order of time.
#[derive(Default)]
pub struct SessionTree {
    pub sessions: Vec<Session>,
    parents: Vec<Option<usize>>,
    session_indexes: HashMap<String, usize>,
    turn_indexes: HashMap<(usize, TurnKey), usize>,
}

impl SessionTree {
    /// A session that is known only as the root of a sub-agent gets a stand-in.
    pub fn new(sessions: Vec<Session>) -> SessionTree {
        let mut tree = SessionTree::default();
        for session in sessions {
            tree.insert(session);
        }
        for index in 0..tree.sessions.len() {
            tree.parents[index] = tree.find_parent(index);
        }
        for (index, session) in tree.sessions.iter_mut().enumerate() {
            if session.turns.is_empty() {
                session.turns.push(Turn {
                    started: session.started,
                    last: session.started,
                    ..Turn::default()
                });
            }
            session
                .turns
                .sort_by_key(|turn| (turn.started, turn.first_seq));
            for (turn_index, turn) in session.turns.iter().enumerate() {
                tree.turn_indexes.insert((index, turn.key()), turn_index);
            }
        }
        tree
    }

    fn insert(&mut self, session: Session) -> usize {
        let index = self.sessions.len();
        self.session_indexes.insert(session.id.clone(), index);
        self.sessions.push(session);
        self.parents.push(None);
        index
    }

    fn find_parent(&mut self, index: usize) -> Option<usize> {
        let child = &self.sessions[index];
        let named = child.about.parent_session_id.as_ref();
        if let Some(parent) = named.and_then(|id| self.find(id)) {
            return Some(parent);
        }
        let root_id = child.root_id.as_ref()?;
        if let Some(root) = self.find(root_id) {
            return Some(root);
        }
        let stand_in = Session::new(root_id, &child.origin, child.started);
        Some(self.insert(stand_in))
    }

    pub fn find(&self, session_id: &str) -> Option<usize> {
        self.session_indexes.get(session_id).copied()
    }

    pub fn parent(&self, session: usize) -> Option<usize> {
        self.parents[session]
    }

    /// A session and those above it, up to the one that a person started.
    pub fn lineage(&self, session: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(session), |&session| self.parent(session)).take(MAX_DEPTH)
    }

    pub fn root(&self, session: usize) -> usize {
        self.lineage(session).last().unwrap_or(session)
    }

    pub fn turn(&self, index: TurnIndex) -> &Turn {
        &self.sessions[index.session].turns[index.turn]
    }

    /// The turn that an event is in, if the tree has its session.
    pub fn locate_event(&self, context: &Context, time: Time) -> Option<TurnIndex> {
        let turn = context.turn_id.as_deref().map(TurnKey::of);
        Some(self.locate(self.find(&context.session_id)?, turn, time))
    }

    /// The turn that something happened in. A sub-agent's work belongs to the turn that gave it
    /// its task.
    pub fn locate(&self, session: usize, turn: Option<TurnKey>, mut time: Time) -> TurnIndex {
        if self.parent(session).is_none()
            && let Some(&turn) = turn.and_then(|key| self.turn_indexes.get(&(session, key)))
        {
            return TurnIndex { session, turn };
        }
        let mut found = TurnIndex::default();
        for index in self.lineage(session) {
            let session = &self.sessions[index];
            found = TurnIndex {
                session: index,
                turn: session.turn_at(time),
            };
            time = match found.turn {
                0 => session.started,
                turn => session.turns[turn].started,
            };
        }
        found
    }
}
