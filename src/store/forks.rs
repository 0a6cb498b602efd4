//! Records which session a fork came from, where only the turns that they share tell.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use rusqlite::{Connection, params};

use super::dedup::links::Links;
use super::index;
use super::log::{self, Header, Row, Rows, Selection, StoredText};
use super::rewrite::Verdict;
use super::transaction::WriteTransaction;
use crate::event::{self, Body, Context, DedupScope, ForkPoint, Id, NewEvent, TextRange};
use crate::model::{Session, TurnKey};

/// A session that holds copies of these turns of another.
pub(super) struct Fork<'a> {
    pub session: &'a Session,
    pub parent: &'a Session,
    pub copied: &'a HashSet<TurnKey>,
}

impl Fork<'_> {
    /// Absent where the copies got new ids.
    fn point(&self) -> Option<ForkPoint> {
        let turns = self.parent.turns.iter();
        let copied = turns.filter(|turn| self.copied.contains(&turn.key()));
        let last = copied.max_by_key(|turn| turn.started)?;
        Some(ForkPoint {
            turn_id: last.id.clone(),
            started: last.started,
        })
    }

    /// The `session` event that says so, if that is news.
    fn event(&self) -> Option<NewEvent> {
        let about = event::Session {
            forked_from: Some(self.parent.id.clone()),
            fork_point: self.point(),
            ..event::Session::default()
        };
        if !self.session.is_nearer_fork(&about) {
            return None;
        }
        let turn_id = about.fork_point.as_ref().map_or("", |point| &point.turn_id);
        Some(NewEvent {
            id: Id::of("fork by shared turns")
                .with(&self.session.id)
                .with(&self.parent.id)
                .with(turn_id),
            time: self.session.turns.iter().map(|turn| turn.started).min()?,
            context: Arc::new(Context {
                session_id: self.session.id.clone(),
                root_session_id: None,
                turn_id: None,
                site: self.session.site.clone(),
            }),
            body: Body::Session(Box::new(about)),
            text: TextRange::default(),
            scope: DedupScope::Related,
        })
    }
}

impl WriteTransaction<'_> {
    pub(super) fn link_fork(&mut self, fork: &Fork) -> Result<()> {
        let Some(event) = fork.event() else {
            return Ok(());
        };
        let db = self.db;
        let number = self.seen.number_of(db, &event.context)?;
        if has_id(db, number, event.id)? {
            return Ok(());
        }
        self.head += 1;
        let mut links = Links::default();
        links.add(number, event.id);
        links.save(db, self.head)?;
        let mut rows = Rows::default();
        rows.push(event).seq = self.head;
        let header = Header {
            first_seq: self.head,
            last_seq: self.head,
            ..Header::default()
        };
        let text = StoredText::Inline(log::compress(&[])?);
        log::insert(db, &header, &rows, text)?;
        self.index(|| index::update(db, rows.rows.iter().map(Row::record)))
    }

    /// For a session that was taken for a fork of one that has turned out to be the copy.
    pub(super) fn unlink_fork(&mut self, session: &Session, copy: &Session) -> Result<()> {
        let names_copy = |about: &event::Session| about.forked_from.as_ref() == Some(&copy.id);
        if !names_copy(&session.about) {
            return Ok(());
        }
        let selection = Selection {
            sessions: Some([session.id.clone()].into()),
            ..Selection::of(&[event::Kind::Session])
        };
        for header in log::headers(self.db, &selection, usize::MAX)? {
            self.rewrite(header, |editable| match &editable.event.body {
                Body::Session(about)
                    if editable.event.context.session_id == session.id && names_copy(about) =>
                {
                    Verdict::Drop
                }
                _ => Verdict::Keep,
            })?;
        }
        Ok(())
    }
}

fn has_id(db: &Connection, session: i64, id: Id) -> Result<bool> {
    let mut select =
        db.prepare_cached("SELECT 1 FROM session_segments WHERE session = ? AND instr(ids, ?)")?;
    Ok(select.exists(params![session, id.short().to_le_bytes()])?)
}
