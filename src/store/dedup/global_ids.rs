//! The events that any session could repeat, and the revisions of requests.
//!
//! A parser always states a request's whole counts. Here a statement that changes them becomes
//! an event with the difference, so that a plain sum of events is exact.

use anyhow::Result;
use minicbor::{Decode, Encode};
use rusqlite::{Connection, OptionalExtension, params};

use crate::event::{Id, Tokens, Usage};
use crate::store::checksum::{sealed, verified};

/// What was counted so far for a request.
#[derive(Clone, Copy, PartialEq, Encode, Decode)]
pub struct Counted {
    #[n(0)]
    pub tokens: Tokens,
    #[n(1)]
    revision: u64,
}

pub struct Claim {
    /// The number of the session that the event is credited to.
    pub session: i64,
    /// Absent for what is no request, and for a request that was forgotten.
    pub counted: Option<Counted>,
}

fn key(id: Id) -> i64 {
    id.short() as i64
}

fn encode(id: Id, counted: Option<Counted>) -> Option<Vec<u8>> {
    let bytes = minicbor::to_vec(counted?).expect("writing to memory cannot fail");
    Some(sealed(bytes, [key(id), 0]))
}

/// Claims an event for a session. Returns whether it is new.
pub fn claim(db: &Connection, id: Id, session: i64, counted: Option<Counted>) -> Result<bool> {
    let mut insert = db.prepare_cached(
        "INSERT OR IGNORE INTO global_ids (id, session, counts) VALUES (?, ?, ?)",
    )?;
    Ok(insert.execute(params![key(id), session, encode(id, counted)])? == 1)
}

pub fn find(db: &Connection, id: Id) -> Result<Option<Claim>> {
    let mut select = db.prepare_cached("SELECT session, counts FROM global_ids WHERE id = ?")?;
    let claim = select.query_row([key(id)], |row| {
        let stored = row.get_ref(1)?.as_blob().ok();
        let bytes = stored.and_then(|stored| verified(stored, [key(id), 0]));
        Ok(Claim {
            session: row.get(0)?,
            counted: bytes.and_then(|bytes| minicbor::decode(bytes).ok()),
        })
    });
    Ok(claim.optional()?)
}

/// With `None`, no later statement revises the request.
pub fn set_counted(db: &Connection, id: Id, counted: Option<Counted>) -> Result<()> {
    db.prepare_cached("UPDATE global_ids SET counts = ? WHERE id = ?")?
        .execute(params![encode(id, counted), key(id)])?;
    Ok(())
}

pub fn set_session(db: &Connection, id: Id, session: i64) -> Result<()> {
    db.prepare_cached("UPDATE global_ids SET session = ? WHERE id = ?")?
        .execute([session, key(id)])?;
    Ok(())
}

impl Counted {
    /// The request's counts as of this event.
    pub fn of(usage: &Usage) -> Counted {
        Counted {
            tokens: usage.whole(),
            revision: usage.revision,
        }
    }

    /// What is counted once `stated` is taken in.
    pub fn revised_by(self, stated: Counted) -> Counted {
        match stated.revision.cmp(&self.revision) {
            std::cmp::Ordering::Less => self,
            std::cmp::Ordering::Greater => stated,
            std::cmp::Ordering::Equal => Counted {
                tokens: self.tokens.max(stated.tokens),
                ..self
            },
        }
    }

    /// The event that leads from `before` to these counts, and its id.
    pub fn difference(self, before: Counted, stated: &Usage) -> (Id, Usage) {
        let tokens = self.tokens;
        let growing = [tokens.output, tokens.reasoning, tokens.web_searches];
        let mut id = stated
            .request_id
            .with(growing.map(i64::to_le_bytes).as_flattened());
        if self.revision > 0 || tokens.context() != before.tokens.context() {
            id = id
                .with_number(self.revision)
                .with_number(tokens.context() as u64);
        }
        let usage = Usage {
            tokens: tokens - before.tokens,
            earlier: Some(before.tokens),
            revision: self.revision,
            ..stated.clone()
        };
        (id, usage)
    }
}
