//! What the team server holds of each session, and when each session was last active.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::event::Time;
use crate::store::connection::Store;

/// The latest that happened in a session or its sub-agents.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub session: String,
    pub last_seq: u64,
    /// Of its latest event that becomes usage or a message. 0 while it has none.
    pub last_time: Time,
    /// When this machine last saw it grow.
    pub noted_time: Time,
}

/// A session in a project on the server.
#[derive(Clone, Copy)]
pub struct RemoteKey<'a> {
    pub project: &'a str,
    pub session: &'a str,
}

#[derive(Clone, Copy)]
pub enum Durability {
    Usual,
    /// On the disk when the call returns. An upload that a power cut made us forget would be repeated.
    Synced,
}

const ACTIVITY: &str = "session, last_seq, last_time, noted_time";

fn activity_of(row: &Row) -> rusqlite::Result<Activity> {
    Ok(Activity {
        session: row.get(0)?,
        last_seq: row.get(1)?,
        last_time: Time(row.get(2)?),
        noted_time: Time(row.get(3)?),
    })
}

pub(in crate::store) fn is_on_server(db: &Connection, session: &str) -> Result<bool> {
    let mut select = db.prepare_cached("SELECT 1 FROM team_remote WHERE session = ?")?;
    Ok(select.exists([session])?)
}

impl Store {
    /// Adds to what is known, and returns each session's activity as it is afterwards.
    pub fn note_team_activity(&self, activities: &[Activity]) -> Result<Vec<Activity>> {
        self.write(|db| {
            let mut upsert = db.prepare_cached(&format!(
                "INSERT INTO team_activity ({ACTIVITY}) VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT DO UPDATE SET last_seq = max(last_seq, ?2), last_time = max(last_time, ?3),
                     noted_time = iif(?2 > last_seq, ?4, noted_time)
                 RETURNING {ACTIVITY}"
            ))?;
            let mut noted = Vec::new();
            for new in activities {
                let values = params![new.session, new.last_seq, new.last_time.0, new.noted_time.0];
                noted.push(upsert.query_row(values, activity_of)?);
            }
            Ok(noted)
        })
    }

    pub fn team_activities(&self) -> Result<Vec<Activity>> {
        self.read(|db| {
            let mut select = db.prepare_cached(&format!("SELECT {ACTIVITY} FROM team_activity"))?;
            Ok(select
                .query_map([], activity_of)?
                .collect::<Result<_, _>>()?)
        })
    }

    /// Whether the session was ever shipped under its own id, to any project.
    pub fn has_team_state(&self, session: &str) -> Result<bool> {
        self.read(|db| is_on_server(db, session))
    }

    pub fn team_status<T: DeserializeOwned + Default>(&self, key: RemoteKey) -> Result<T> {
        self.team_column("status", key)
    }

    pub fn team_state<T: DeserializeOwned + Default>(&self, key: RemoteKey) -> Result<T> {
        self.team_column("state", key)
    }

    fn team_column<T: DeserializeOwned + Default>(
        &self,
        column: &str,
        key: RemoteKey,
    ) -> Result<T> {
        let text: Option<String> = self.read(|db| {
            let mut select = db.prepare_cached(&format!(
                "SELECT {column} FROM team_remote WHERE session = ? AND project = ?"
            ))?;
            let found = select.query_row([key.session, key.project], |row| row.get(0));
            Ok(found.optional()?)
        })?;
        match text {
            Some(text) => Ok(serde_json::from_str(&text)?),
            None => Ok(T::default()),
        }
    }

    pub fn save_team_state(
        &self,
        key: RemoteKey,
        status: &impl Serialize,
        state: &impl Serialize,
        durability: Durability,
    ) -> Result<()> {
        let status = serde_json::to_string(status)?;
        let state = serde_json::to_string(state)?;
        let save = |db: &Connection| {
            let mut upsert = db.prepare_cached(
                "INSERT INTO team_remote (session, project, status, state) VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT DO UPDATE SET status = ?3, state = ?4 WHERE status != ?3 OR state != ?4",
            )?;
            upsert.execute([key.session, key.project, &status, &state])?;
            Ok(())
        };
        match durability {
            Durability::Usual => self.write(save),
            Durability::Synced => self.write_durably(save),
        }
    }

    /// The time of the last upload that an earlier, lost store made: the first `time` that this
    /// is ever given.
    pub fn team_lost_until(&self, time: Time) -> Result<Time> {
        self.write(|db| {
            let insert = "INSERT OR IGNORE INTO team_lost_store (id, time) VALUES (1, ?)";
            db.execute(insert, [time.0])?;
            let kept = db.query_row("SELECT time FROM team_lost_store", [], |row| row.get(0))?;
            Ok(Time(kept))
        })
    }
}
