//! Names the session or the turn that a row is about.

use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::event::{Context, Time};
use crate::model::{Session, SessionTree, TurnIndex};

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct TurnLabel {
    pub session_id: String,
    /// From 1, as `argos show` counts. Absent for a whole session.
    pub turn_number: Option<usize>,
    pub started: Time,
    pub title: Option<String>,
    pub prompt: Option<String>,
}

impl TurnLabel {
    pub(super) fn of_session(session: &Session) -> TurnLabel {
        TurnLabel {
            session_id: session.id.clone(),
            turn_number: None,
            started: session.started,
            title: session.title().map(str::to_owned),
            prompt: None,
        }
    }

    pub(super) fn of_turn(tree: &SessionTree, index: TurnIndex) -> TurnLabel {
        let session = &tree.sessions[index.session];
        let turn = tree.turn(index);
        TurnLabel {
            session_id: session.id.clone(),
            turn_number: Some(index.turn + 1),
            started: turn.started,
            title: session.about.title.clone(),
            prompt: turn.preview.clone(),
        }
    }

    /// Of the turn that an event is in.
    pub(super) fn of_event(tree: &SessionTree, context: &Context, time: Time) -> TurnLabel {
        match tree.locate_event(context, time) {
            Some(index) => TurnLabel::of_turn(tree, index),
            None => TurnLabel {
                session_id: context.root().into(),
                turn_number: None,
                started: time,
                title: None,
                prompt: None,
            },
        }
    }
}
