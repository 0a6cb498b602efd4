//! Tells a new event from a repeat, without an index entry for every event.
//!
//! Only a few kinds of event are looked up among all sessions. Finding one there joins two sessions
//! into a family, and every other event is looked up in its family's ids alone.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use rusqlite::{Connection, OptionalExtension, params};

use super::id_set::IdSet;
use super::pack::{Row, Rows};
use crate::event::{Body, Context, DedupScope, Earlier, NewEvent, Usage};

/// Past this, ids and sessions that the latest batch did not use are dropped from memory.
const MAX_CACHED_IDS: usize = 100_000;
const MAX_CACHED_SESSIONS: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct SessionRow {
    pub id: i64,
    family: i64,
}

/// What this connection remembers of the store. It holds only while nobody else has written.
#[derive(Default)]
pub(super) struct SeenIds {
    pub revision: Option<u64>,
    sessions: HashMap<String, SessionRow>,
    families: HashMap<i64, IdSet>,
}

impl SeenIds {
    /// Removes the repeats from `rows`, and returns the session of each that is left.
    pub fn admit(&mut self, db: &Connection, Rows { rows, bodies }: &mut Rows) -> Result<Vec<i64>> {
        let mut verdicts = Vec::with_capacity(rows.len());
        // Families must be complete before any of them is asked.
        for run in rows.chunk_by_mut(same_session) {
            if run[0].seen == DedupScope::KnownSessionOnly
                && self.find(db, &run[0].context.session_id)?.is_none()
            {
                verdicts.extend(run.iter().map(|_| false));
                continue;
            }
            let session = self.session(db, &run[0].context)?;
            for row in run {
                verdicts.push(
                    row.seen != DedupScope::Global || self.claim(db, row, bodies, session.id)?,
                );
            }
        }
        retain(rows, &mut verdicts);

        let (mut sessions, mut used) = (Vec::with_capacity(rows.len()), HashSet::default());
        for run in rows.chunk_by(same_session) {
            let session = self.session(db, &run[0].context)?;
            used.insert(session.family);
            let ids = self.family(db, session.family)?;
            ids.reserve(run.len());
            for row in run {
                let is_new = row.seen == DedupScope::Global || ids.insert(row.id.short());
                verdicts.push(is_new);
                sessions.extend(is_new.then_some(session.id));
            }
        }
        retain(rows, &mut verdicts);

        if self.sessions.len() > MAX_CACHED_SESSIONS
            || self.families.values().map(IdSet::len).sum::<usize>() > MAX_CACHED_IDS
        {
            self.sessions.clear();
            self.families.retain(|family, _| used.contains(family));
        }
        Ok(sessions)
    }

    fn find(&mut self, db: &Connection, name: &str) -> Result<Option<SessionRow>> {
        if let Some(&row) = self.sessions.get(name) {
            return Ok(Some(row));
        }
        let mut select = db.prepare_cached("SELECT id, family FROM sessions WHERE name = ?")?;
        let row = select
            .query_row([name], |row| {
                Ok(SessionRow {
                    id: row.get(0)?,
                    family: row.get(1)?,
                })
            })
            .optional()?;
        self.sessions.extend(row.map(|row| (name.to_owned(), row)));
        Ok(row)
    }

    fn session(&mut self, db: &Connection, context: &Context) -> Result<SessionRow> {
        if let Some(row) = self.find(db, &context.session_id)? {
            return Ok(row);
        }
        let root = context
            .root_session_id
            .as_ref()
            .filter(|root| **root != context.session_id);
        let root = root
            .map(|root| {
                self.session(
                    db,
                    &Context {
                        session_id: root.clone(),
                        ..Context::default()
                    },
                )
            })
            .transpose()?;
        let id: i64 = db
            .prepare_cached("SELECT coalesce(max(id), 0) + 1 FROM sessions")?
            .query_row([], |row| row.get(0))?;
        let row = SessionRow {
            id,
            family: root.map_or(id, |root| root.family),
        };
        db.prepare_cached("INSERT INTO sessions VALUES (?, ?, ?, 0)")?
            .execute(params![id, context.session_id, row.family])?;
        if root.is_none() {
            self.families.insert(id, IdSet::default());
        }
        self.sessions.insert(context.session_id.clone(), row);
        Ok(row)
    }

    fn family(&mut self, db: &Connection, family: i64) -> Result<&mut IdSet> {
        Ok(match self.families.entry(family) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(place) => {
                let mut ids = Vec::new();
                let mut select = db.prepare_cached(
                    "SELECT ids FROM sessions JOIN session_blocks ON session = id WHERE family = ?",
                )?;
                let mut rows = select.query([family])?;
                while let Some(row) = rows.next()? {
                    ids.extend(
                        row.get_ref(0)?
                            .as_blob()?
                            .as_chunks()
                            .0
                            .iter()
                            .copied()
                            .map(u64::from_le_bytes),
                    );
                }
                place.insert(IdSet::of(ids))
            }
        })
    }

    /// Whether an event that any session could repeat is new. A request that has grown becomes its difference.
    fn claim(
        &mut self,
        db: &Connection,
        row: &mut Row,
        bodies: &mut Vec<u8>,
        session: i64,
    ) -> Result<bool> {
        let (key, now) = (row.id.short() as i64, row.counts);
        if db
            .prepare_cached("INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?, ?)")?
            .execute(params![key, session, now[0], now[1], now[2]])?
            == 1
        {
            return Ok(true);
        }
        let mut select = db.prepare_cached(
            "SELECT output, reasoning, searches, family, (SELECT family FROM sessions WHERE id = ?2)
             FROM claims JOIN sessions ON sessions.id = session WHERE claims.id = ?1",
        )?;
        let (before, theirs, ours): ([u64; 3], i64, i64) =
            select.query_row([key, session], |row| {
                Ok((
                    [row.get(0)?, row.get(1)?, row.get(2)?],
                    row.get(3)?,
                    row.get(4)?,
                ))
            })?;
        if theirs != ours {
            db.prepare_cached("UPDATE sessions SET family = ? WHERE family = ?")?
                .execute([theirs, ours])?;
            self.sessions.clear();
            self.families
                .retain(|&family, _| family != theirs && family != ours);
        }
        let most = [0, 1, 2].map(|index| now[index].max(before[index]));
        if most == before {
            return Ok(false);
        }
        let Body::Usage(mut usage) = minicbor::decode(row.body.of(bodies))? else {
            return Ok(false);
        };
        db.prepare_cached(
            "UPDATE claims SET output = ?, reasoning = ?, searches = ? WHERE id = ?",
        )?
        .execute(params![most[0], most[1], most[2], key])?;
        let earlier = Some(Earlier {
            context: usage.context_tokens(),
            output: before[0],
            reasoning: before[1],
        });
        let [output, reasoning, web_searches] = [0, 1, 2].map(|index| most[index] - before[index]);
        (
            usage.input,
            usage.cache_read,
            usage.cache_write,
            usage.cache_write_1h,
        ) = (0, 0, 0, 0);
        let (id, context) = (
            row.id.with(most.map(u64::to_le_bytes).as_flattened()),
            row.context.clone(),
        );
        let body = Body::Usage(Usage {
            output,
            reasoning,
            web_searches,
            earlier,
            ..usage
        });
        *row = Row::encode(
            NewEvent {
                id,
                time: row.time,
                context,
                body,
                text: row.text,
                seen: row.seen,
            },
            bodies,
        );
        Ok(true)
    }
}

fn retain(rows: &mut Vec<Row>, verdicts: &mut Vec<bool>) {
    let mut verdicts = verdicts.drain(..);
    rows.retain(|_| verdicts.next() == Some(true));
}

fn same_session(a: &Row, b: &Row) -> bool {
    std::sync::Arc::ptr_eq(&a.context, &b.context) || a.context.session_id == b.context.session_id
}
