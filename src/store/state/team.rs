//! The team sink's ledger, and its list of sessions.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::{OptionalExtension, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use crate::event::Time;

/// Where a session began.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// In a worktree, this is the same folder of the main checkout.
    pub folder: String,
    pub repository: Option<String>,
}

/// What a run of events says about one session.
#[derive(Default)]
pub struct Activity {
    pub session: String,
    pub parent: Option<String>,
    pub site: Option<Site>,
    pub last_seq: u64,
    pub last_time: Time,
}

/// A session that a person started, together with its sub-agents.
pub struct Family {
    pub session: String,
    pub site: Site,
    pub last_seq: u64,
    pub last_time: Time,
}

const FAMILY: &str = "name, coalesce(folder, ''), repository, last_seq, last_time";

fn family(row: &Row) -> rusqlite::Result<Family> {
    let site = Site {
        folder: row.get(1)?,
        repository: row.get(2)?,
    };
    Ok(Family {
        session: row.get(0)?,
        site,
        last_seq: row.get(3)?,
        last_time: Time(row.get(4)?),
    })
}

impl Store {
    /// Returns each activity's family, as it is afterwards.
    pub fn note_team_activity(&mut self, activities: &[Activity]) -> Result<Vec<Family>> {
        let db = self.db.transaction()?;
        let mut families = Vec::new();
        for Activity {
            session,
            parent,
            site,
            last_seq,
            last_time,
        } in activities
        {
            for name in parent.iter().chain([session]) {
                db.prepare_cached("INSERT OR IGNORE INTO team_sessions (name) VALUES (?)")?
                    .execute([name])?;
            }
            let top_of = |name: &String| -> rusqlite::Result<String> {
                db.prepare_cached(
                    "WITH RECURSIVE up (name) AS (SELECT ?1 UNION SELECT parent FROM team_sessions JOIN up USING (name))
                     SELECT name FROM up JOIN team_sessions USING (name) WHERE parent IS NULL",
                )?
                .query_row([name], |row| row.get(0))
            };
            if let Some(parent) = parent
                && top_of(parent)? != *session
            {
                // What was shipped under its own name must not be shipped again under another's.
                db.prepare_cached(
                    "UPDATE team_sessions SET parent = ?2
                     WHERE name = ?1 AND parent IS NULL AND NOT EXISTS (SELECT 1 FROM team_ledger WHERE session = ?1)",
                )?
                .execute([session, parent])?;
            }
            let top = top_of(session)?;
            if let Some(Site { folder, repository }) = site {
                db.prepare_cached(
                    "UPDATE team_sessions SET folder = ?2, repository = ?3, is_own_folder = ?4
                     WHERE name = ?1 AND (folder IS NULL OR ?4 > is_own_folder)",
                )?
                .execute(params![top, folder, repository, top == *session])?;
            }
            let mut update = db.prepare_cached(&format!(
                "UPDATE team_sessions SET last_seq = max(last_seq, ?2), last_time = max(last_time, ?3)
                 WHERE name = ?1 RETURNING {FAMILY}"
            ))?;
            families.push(update.query_row(params![top, last_seq, last_time.0], family)?);
        }
        db.commit()?;
        Ok(families)
    }

    pub fn team_families(&self) -> Result<Vec<Family>> {
        let mut select = self.db.prepare_cached(&format!(
            "SELECT {FAMILY} FROM team_sessions WHERE parent IS NULL"
        ))?;
        Ok(select.query_map([], family)?.collect::<Result<_, _>>()?)
    }

    /// A session and its sub-agents, to any depth.
    pub fn team_members(&self, session: &str) -> Result<HashSet<String>> {
        let mut select = self.db.prepare_cached(
            "WITH RECURSIVE down (id) AS (SELECT ?1 UNION SELECT name FROM team_sessions JOIN down ON parent = id)
             SELECT id FROM down",
        )?;
        Ok(select
            .query_map([session], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    pub fn team_standing<T: DeserializeOwned + Default>(
        &self,
        project: &str,
        session: &str,
    ) -> Result<T> {
        self.team_column("standing", project, session)
    }

    pub fn team_ledger<T: DeserializeOwned + Default>(
        &self,
        project: &str,
        session: &str,
    ) -> Result<T> {
        self.team_column("ledger", project, session)
    }

    fn team_column<T: DeserializeOwned + Default>(
        &self,
        column: &str,
        project: &str,
        session: &str,
    ) -> Result<T> {
        let mut select = self.db.prepare_cached(&format!(
            "SELECT {column} FROM team_ledger WHERE session = ? AND project = ?"
        ))?;
        let text: Option<String> = select
            .query_row([session, project], |row| row.get(0))
            .optional()?;
        Ok(text
            .as_deref()
            .map(serde_json::from_str)
            .transpose()?
            .unwrap_or_default())
    }

    /// With `must_last`, it is on the disk when this returns: a request that a power cut made us forget would be repeated.
    pub fn save_team_ledger(
        &self,
        project: &str,
        session: &str,
        standing: &impl Serialize,
        ledger: &impl Serialize,
        must_last: bool,
    ) -> Result<()> {
        self.db.pragma_update(
            None,
            "synchronous",
            if must_last { "FULL" } else { "NORMAL" },
        )?;
        let mut upsert = self.db.prepare_cached(
            "INSERT INTO team_ledger VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET standing = ?3, ledger = ?4 WHERE standing != ?3 OR ledger != ?4",
        )?;
        upsert.execute([
            session,
            project,
            &serde_json::to_string(standing)?,
            &serde_json::to_string(ledger)?,
        ])?;
        Ok(self.db.pragma_update(None, "synchronous", "NORMAL")?)
    }

    /// Keeps the first `time` that it is ever given, and returns that.
    pub fn team_start(&self, time: Time) -> Result<Time> {
        self.db
            .execute("INSERT OR IGNORE INTO team_start VALUES (1, ?)", [time.0])?;
        Ok(Time(self.db.query_row(
            "SELECT time FROM team_start",
            [],
            |row| row.get(0),
        )?))
    }
}
