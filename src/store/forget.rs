//! Takes events or their text out of the store for good.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use rusqlite::{Connection, params};

use super::pack::has_text;
use super::rewrite::Verdict;
use super::{Selection, Store};
use crate::event::{Body, Context, Event, Time};

/// The events before a time: all of them, or those of some sessions or of one project.
#[derive(Clone, Debug)]
pub struct Forget {
    pub sessions: HashSet<String>,
    pub project: Option<String>,
    pub before: Time,
}

impl Forget {
    fn covers(&self, context: &Context, time: Time) -> bool {
        time < self.before
            && (self.project.is_none() || self.project == context.site.project)
            && (self.sessions.is_empty()
                || self.sessions.contains(&context.session_id)
                || self.sessions.contains(context.root()))
    }
}

/// Everything that was forgotten so far.
pub(super) struct Forgotten(Vec<Forget>);

impl Forgotten {
    pub fn load(db: &Connection) -> Result<Forgotten> {
        let mut select = db.prepare_cached("SELECT session, project, before FROM forgotten")?;
        let (mut rows, mut rules) = (select.query([])?, Vec::<Forget>::new());
        while let Some(row) = rows.next()? {
            let (session, project, before): (Option<String>, _, _) =
                (row.get(0)?, row.get(1)?, Time(row.get(2)?));
            match rules.last_mut() {
                Some(rule)
                    if session.is_some() && !rule.sessions.is_empty() && rule.before == before =>
                {
                    rule.sessions.extend(session)
                }
                _ => rules.push(Forget {
                    sessions: session.into_iter().collect(),
                    project,
                    before,
                }),
            }
        }
        Ok(Forgotten(rules))
    }

    pub fn covers(&self, context: &Context, time: Time) -> bool {
        self.0.iter().any(|rule| rule.covers(context, time))
    }
}

impl Store {
    /// How many events `forget` would remove, and from how many sessions.
    pub fn count_covered(&self, what: &Forget) -> Result<(u64, usize)> {
        let (mut events, mut sessions) = (0, HashSet::new());
        self.scan(
            &Selection {
                until: Some(what.before),
                ..Selection::default()
            },
            |event| {
                if what.covers(&event.context, event.time) {
                    events += 1;
                    if !sessions.contains(event.context.root()) {
                        sessions.insert(event.context.root().to_owned());
                    }
                }
            },
        )?;
        Ok((events, sessions.len()))
    }

    /// Removes the events. Their ids stay, so that a fork's copies of them are still known as repeats.
    pub fn forget(&mut self, what: &Forget) -> Result<()> {
        let last_times = self.last_times()?;
        let mut whole_sessions = HashSet::new();
        self.scan(&Selection::of(&[crate::event::Kind::Session]), |event| {
            let ended = last_times
                .get(&event.context.session_id)
                .is_none_or(|&time| time < what.before);
            if ended && what.covers(&event.context, event.time) {
                whole_sessions.insert(event.context.session_id.clone());
            }
        })?;
        let writing = self.begin()?;
        let sessions = what
            .sessions
            .iter()
            .map(Some)
            .chain(what.sessions.is_empty().then_some(None));
        for session in sessions {
            writing.db.execute(
                "INSERT INTO forgotten VALUES (?, ?, ?)",
                params![session, what.project, what.before.0],
            )?;
        }
        for session in &whole_sessions {
            writing.db.execute(
                "UPDATE sessions SET last_time = 0 WHERE name = ?",
                [session],
            )?;
            writing.db.execute(
                "UPDATE team_sessions SET folder = NULL, repository = NULL WHERE name = ?",
                [session],
            )?;
        }
        super::sources::drop_states(&writing.db, &whole_sessions)?;
        super::late_counts::drop_waiting(&writing.db, |context, time| what.covers(context, time))?;
        writing.commit()?;
        self.rewrite_where(&Selection::default(), |event| match &event.body {
            // A title can be recorded apart from its session, and later.
            Body::Session(_) if whole_sessions.contains(&event.context.session_id) => Verdict::Drop,
            _ if !what.covers(&event.context, event.time) => Verdict::Keep,
            // What is left of the session still needs to say where it ran.
            Body::Session(_) if what.project.is_none() => Verdict::DropText,
            _ => Verdict::Drop,
        })
    }

    /// Drops the text of events before `time`, and keeps their figures.
    pub fn expire_text(&mut self, time: Time) -> Result<()> {
        let mut select = self
            .db
            .prepare_cached("SELECT min(last_seq) FROM blocks WHERE text_time < ?")?;
        let Some(first) = select.query_row([time.0], |row| row.get::<_, Option<u64>>(0))? else {
            return Ok(());
        };
        drop(select);
        let old = Selection {
            after_seq: self.seq_before_block(first)?,
            until: Some(time),
            ..Selection::default()
        };
        self.rewrite_where(&old, |event| {
            if event.time < time {
                Verdict::DropText
            } else {
                Verdict::Keep
            }
        })
    }

    fn seq_before_block(&self, last_seq: u64) -> Result<u64> {
        Ok(self.db.query_row(
            "SELECT coalesce(max(last_seq), 0) FROM blocks WHERE last_seq < ?",
            [last_seq],
            |row| row.get(0),
        )?)
    }

    /// Rewrites each block that `judge` would change, and leaves none of the old bytes on the disk.
    fn rewrite_where(
        &mut self,
        selection: &Selection,
        judge: impl Fn(&Event) -> Verdict,
    ) -> Result<()> {
        let mut rest = selection.clone();
        loop {
            let Some(block) = self.blocks(&rest).next().transpose()? else {
                break;
            };
            let mut changes = false;
            block.for_each(|event, span| {
                changes |= match judge(&event) {
                    Verdict::Keep => false,
                    Verdict::DropText => has_text(&event.body, span),
                    Verdict::Drop => true,
                };
            })?;
            rest.after_seq = block.last_seq();
            if changes {
                let mut writing = self.begin()?;
                // It may have been merged into a later block since it was read.
                let holder = writing.db.query_row(
                    "SELECT min(last_seq) FROM blocks WHERE last_seq >= ?",
                    [rest.after_seq],
                    |row| row.get::<_, Option<u64>>(0),
                )?;
                writing.rewrite(holder.as_slice(), &judge)?;
                writing.commit()?;
            }
        }
        self.remove_unused_text()?;
        let is_busy: bool = self
            .db
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        ensure!(
            !is_busy,
            "another program is reading the store, so old text is still in its log. Close it, and run this again"
        );
        Ok(())
    }
}
