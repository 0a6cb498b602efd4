//! What `argos forget` removed, so that it is not read in again.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::{Connection, params};

use crate::event::{Context, Time};

/// The events before a time: all of them, or those of some sessions or of one project.
#[derive(Clone, Debug)]
pub struct Forget {
    pub sessions: HashSet<String>,
    /// In any case, as the filter of a report takes it.
    pub project: Option<String>,
    pub before: Time,
}

impl Forget {
    pub fn covers(&self, context: &Context, time: Time) -> bool {
        let is_its_session = self.sessions.is_empty()
            || self.sessions.contains(&context.session_id)
            || self.sessions.contains(context.root());
        let is_its_project = |name: &String| context.site.is_project(name);
        time < self.before && is_its_session && self.project.as_ref().is_none_or(is_its_project)
    }
}

/// Everything that was forgotten so far.
pub struct Tombstones(Vec<Forget>);

impl Tombstones {
    pub fn load(db: &Connection) -> Result<Tombstones> {
        let mut select = db.prepare_cached("SELECT session, project, before FROM forgotten")?;
        let mut rows = select.query([])?;
        let mut tombstones: Vec<Forget> = Vec::new();
        while let Some(row) = rows.next()? {
            let session: Option<String> = row.get(0)?;
            let before = Time(row.get(2)?);
            match tombstones.last_mut() {
                Some(last)
                    if session.is_some() && !last.sessions.is_empty() && last.before == before =>
                {
                    last.sessions.extend(session);
                }
                _ => tombstones.push(Forget {
                    sessions: session.into_iter().collect(),
                    project: row.get(1)?,
                    before,
                }),
            }
        }
        Ok(Tombstones(tombstones))
    }

    pub fn covers(&self, context: &Context, time: Time) -> bool {
        self.0.iter().any(|forget| forget.covers(context, time))
    }
}

pub fn add(db: &Connection, forget: &Forget) -> Result<()> {
    let mut insert =
        db.prepare("INSERT INTO forgotten (session, project, before) VALUES (?, ?, ?)")?;
    if forget.sessions.is_empty() {
        insert.execute(params![None::<String>, forget.project, forget.before.0])?;
    }
    for session in &forget.sessions {
        insert.execute(params![session, forget.project, forget.before.0])?;
    }
    Ok(())
}
