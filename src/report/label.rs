//! Names the session or the turn that a row is about.

use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::event::{Context, NoticeSource, Time};
use crate::model::{Session, SessionTree, Turn, TurnIndex};

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct TurnLabel {
    pub session_id: String,
    /// From 1, as `argos show` counts. Absent for a whole session.
    pub turn_number: Option<usize>,
    pub started: Time,
    pub title: Option<String>,
    pub prompt: Option<String>,
    #[serde(flatten)]
    pub start: TurnStart,
}

/// What began a turn that no prompt did.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct TurnStart {
    pub started_by: Option<NoticeSource>,
    /// For a background task, the number of the turn that started it.
    pub task_turn_number: Option<usize>,
}

impl TurnStart {
    pub(super) fn of(turn: &Turn, session: &Session) -> TurnStart {
        let task_turn = turn.trigger.and_then(|trigger| trigger.task_turn);
        TurnStart {
            started_by: turn.trigger.map(|trigger| trigger.source),
            task_turn_number: task_turn.and_then(|key| session.turn_number(key)),
        }
    }
}

impl TurnLabel {
    pub(super) fn of_session(session: &Session) -> TurnLabel {
        TurnLabel {
            session_id: session.id.clone(),
            turn_number: None,
            started: session.started,
            title: session.title().map(str::to_owned),
            prompt: None,
            start: TurnStart::default(),
        }
    }

    pub(super) fn of_turn(tree: &SessionTree, index: TurnIndex) -> TurnLabel {
        let session = &tree.sessions[index.session];
        let turn = tree.turn(index);
        TurnLabel {
            session_id: session.id.clone(),
            turn_number: Some(index.turn + 1),
            started: turn.started,
            title: session.title().map(str::to_owned),
            prompt: turn.preview.clone(),
            start: TurnStart::of(turn, session),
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
                start: TurnStart::default(),
            },
        }
    }
}
