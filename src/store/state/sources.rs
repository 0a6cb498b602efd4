//! How far each file was read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Row, params};
use xxhash_rust::xxh3::xxh3_64;

use super::Store;
use crate::event::AgentName;
use crate::source::{Position, Stamp};

#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub path: PathBuf,
    pub agent: AgentName,
    /// Its `changed_ns` is 0 until the file is read to its end.
    pub stamp: Stamp,
    /// Of the parser and the settings that read it.
    pub revision: u64,
    pub position: Position,
    pub problems: Option<String>,
    /// Why the rest of the file cannot be read.
    pub failure: Option<String>,
    pub state: Option<String>,
}

/// A file that has problems.
pub struct SourceReport {
    pub path: String,
    pub agent: String,
    pub problems: Option<String>,
    pub failure: Option<String>,
}

pub fn path_key(path: &Path) -> u64 {
    xxh3_64(path.as_os_str().as_encoded_bytes())
}

/// A moved, copied or restored file keeps this.
fn name_key(path: &Path) -> i64 {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    xxh3_64(name.strip_suffix(b".zst").unwrap_or(name)) as i64
}

fn stamp(row: &Row) -> rusqlite::Result<Stamp> {
    Ok(Stamp {
        size: row.get(0)?,
        inode: row.get::<_, i64>(1)? as u64,
        modified_ns: row.get(2)?,
        changed_ns: row.get(3)?,
    })
}

pub(super) fn save(db: &Connection, checkpoint: &Checkpoint) -> Result<()> {
    let Checkpoint {
        path,
        agent,
        stamp,
        revision,
        position,
        problems,
        failure,
        state,
    } = checkpoint;
    let mut upsert = db.prepare_cached(
        "INSERT INTO sources VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13) ON CONFLICT DO UPDATE
         SET (path, size, inode, modified_ns, changed_ns, revision, offset, fingerprint, problems, failure) = (?3, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)",
    )?;
    let keys = [name_key(path), path_key(path) as i64];
    upsert.execute(params![
        keys[0],
        keys[1],
        (problems.is_some() || failure.is_some()).then(|| path.to_string_lossy()),
        agent.as_str(),
        stamp.size,
        stamp.inode as i64,
        stamp.modified_ns,
        stamp.changed_ns,
        *revision as i64,
        position.offset,
        position.fingerprint as i64,
        problems,
        failure,
    ])?;
    db.prepare_cached(
        "REPLACE INTO parser_states VALUES ((SELECT id FROM sources WHERE name_key = ? AND path_key = ?), ?)",
    )?
    .execute(params![keys[0], keys[1], state])?;
    Ok(())
}

/// A parser's state names a folder and a branch, and can hold a prompt that is still queued.
pub(super) fn drop_states(db: &Connection, sessions: &HashSet<String>) -> Result<()> {
    let mut select =
        db.prepare("SELECT id, state ->> 'session' FROM parser_states WHERE json_valid(state)")?;
    let states: Vec<(i64, Option<String>)> = select
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    for (row, _) in states.iter().filter(|(_, session)| {
        session
            .as_ref()
            .is_some_and(|session| sessions.contains(session))
    }) {
        db.execute("UPDATE parser_states SET state = NULL WHERE id = ?", [row])?;
    }
    Ok(())
}

impl Store {
    /// For each file that was read under `revision`, the digest of its stamp, by [`path_key`].
    pub fn stamps(&self, revision: u64) -> Result<HashMap<u64, u64>> {
        let mut select = self.db.prepare_cached(
            "SELECT size, inode, modified_ns, changed_ns, path_key FROM sources WHERE revision = ?",
        )?;
        let rows = select.query_map([revision as i64], |row| {
            Ok((row.get::<_, i64>(4)? as u64, stamp(row)?.digest()))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn has_checkpoints(&self) -> Result<bool> {
        Ok(self
            .db
            .query_row("SELECT EXISTS (SELECT * FROM sources)", [], |row| {
                row.get(0)
            })?)
    }

    /// The checkpoint of this path, or else of a file with the same name, which it may be a move of.
    ///
    /// Where nothing was ever read, the parser's state is that of such a file.
    pub fn checkpoint(&self, path: &Path) -> Result<Option<Checkpoint>> {
        let mut select = self.db.prepare_cached(
            "SELECT size, inode, modified_ns, changed_ns, revision, offset, fingerprint, problems,
                    coalesce(state, (SELECT state FROM sources JOIN parser_states USING (id)
                                     WHERE own.offset = 0 AND name_key = ?1 AND state NOTNULL)),
                    path_key = ?2, failure FROM sources AS own JOIN parser_states USING (id)
             WHERE id = coalesce((SELECT id FROM sources WHERE name_key = ?1 AND path_key = ?2),
                                 (SELECT id FROM sources WHERE name_key = ?1 LIMIT 1))",
        )?;
        let found = select.query_row([name_key(path), path_key(path) as i64], |row| {
            Ok(Checkpoint {
                path: if row.get(9)? {
                    path.to_owned()
                } else {
                    PathBuf::new()
                },
                stamp: stamp(row)?,
                revision: row.get::<_, i64>(4)? as u64,
                position: Position {
                    offset: row.get(5)?,
                    fingerprint: row.get::<_, i64>(6)? as u64,
                },
                problems: row.get(7)?,
                state: row.get(8)?,
                failure: row.get(10)?,
                ..Checkpoint::default()
            })
        });
        Ok(found.optional()?)
    }

    /// A file that was moved is listed once, under its latest path.
    pub fn sources_with_problems(&self) -> Result<Vec<SourceReport>> {
        let mut select = self.db.prepare(
            "SELECT path, agent, problems, failure, max(id) FROM sources
             WHERE problems IS NOT NULL OR failure IS NOT NULL GROUP BY name_key, problems, failure ORDER BY path",
        )?;
        let rows = select.query_map([], |row| {
            Ok(SourceReport {
                path: row.get(0)?,
                agent: row.get(1)?,
                problems: row.get(2)?,
                failure: row.get(3)?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
