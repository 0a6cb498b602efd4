//! Sessions by their ids: the start of one as people type it, and the sessions that belong to it.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};

use super::Filter;
use crate::event::{Body, Kind, Time};
use crate::store::{Selection, Store, StoredSession};

const SHORT_LENGTH: usize = 8;
const FEW_SESSIONS: usize = 100;

/// Every stored session, in order of id.
pub struct SessionIds(Vec<StoredSession>);

impl SessionIds {
    pub fn load(store: &Store) -> Result<SessionIds> {
        Ok(SessionIds(store.sessions()?))
    }

    fn starting_with<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a StoredSession> {
        let first = self
            .0
            .partition_point(|session| session.name.as_str() < start);
        self.0[first..]
            .iter()
            .take_while(move |session| session.name.starts_with(start))
    }

    /// The time of a session's latest event.
    pub fn last_time(&self, id: &str) -> Option<Time> {
        self.starting_with(id)
            .next()
            .filter(|session| session.name == id)
            .map(|session| session.last_time)
    }

    /// How many have events.
    pub fn count(&self) -> usize {
        self.0
            .iter()
            .filter(|session| session.last_time.0 > 0)
            .count()
    }

    /// The time of the latest event of all.
    pub fn latest(&self) -> Option<Time> {
        self.0
            .iter()
            .map(|session| session.last_time)
            .max()
            .filter(|time| time.0 > 0)
    }

    /// The shortest start of an id that names its session alone. Codex's ids begin with the time, so eight may not do.
    pub fn short<'a>(&self, id: &'a str) -> &'a str {
        let mut starts = (SHORT_LENGTH..id.len()).filter_map(|length| id.get(..length));
        starts
            .find(|start| {
                self.starting_with(start)
                    .all(|session| session.name.starts_with(id))
            })
            .unwrap_or(id)
    }

    /// The id of the one session that `start` names, or of the latest for `last`.
    pub fn resolve(&self, start: &str) -> Result<&str> {
        if start == "last" {
            let latest = self
                .0
                .iter()
                .filter(|session| session.last_time.0 > 0)
                .max_by_key(|session| session.last_time);
            return Ok(&latest
                .context("no session is stored yet. Run Codex or Claude Code first")?
                .name);
        }
        let mut found: Vec<&str> = Vec::new();
        let first = self
            .0
            .partition_point(|session| session.name.as_str() < start);
        for StoredSession { name, .. } in self.0[first..]
            .iter()
            .take_while(|session| session.name.starts_with(start))
        {
            let has_events = || {
                self.starting_with(name)
                    .any(|session| session.last_time.0 > 0)
            };
            // The id of a Claude Code sub-agent begins with that of its session.
            if found.last().is_none_or(|before| !name.starts_with(before)) && has_events() {
                found.push(name);
            }
        }
        match found[..] {
            [id] if !start.is_empty() => Ok(id),
            [] | [_] => bail!("no session's id starts with {start:?}. `argos sessions` lists them"),
            _ => {
                let some: Vec<_> = found.iter().take(5).map(|id| self.short(id)).collect();
                bail!(
                    "{} sessions start with {start:?}, such as {}. Type more of the id",
                    found.len(),
                    some.join(", ")
                )
            }
        }
    }

    /// The sessions that share history or a root with those that `is_wanted` picks.
    pub(super) fn families(&self, is_wanted: impl Fn(&StoredSession) -> bool) -> HashSet<String> {
        let families: HashSet<i64> = self
            .0
            .iter()
            .filter(|session| is_wanted(session))
            .map(|session| session.family)
            .collect();
        self.0
            .iter()
            .filter(|session| families.contains(&session.family))
            .map(|session| session.name.clone())
            .collect()
    }

    /// The sessions whose whole history is needed to explain what a filter selects; `None` for all.
    pub(super) fn behind(&self, filter: &Filter) -> Option<HashSet<String>> {
        let sessions = (filter.since.is_some() || filter.sessions.is_some()).then(|| {
            self.families(|session| {
                filter.since.is_none_or(|since| session.last_time >= since)
                    && filter
                        .sessions
                        .as_ref()
                        .is_none_or(|wanted| wanted.contains(&session.name))
            })
        });
        // Reading all costs less than finding most.
        sessions.filter(|sessions| sessions.len() <= FEW_SESSIONS.max(self.0.len() / 2))
    }

    /// Each parent in a session's family, with a sub-agent of its.
    fn links(&self, store: &Store, id: &str) -> Result<Vec<(String, String)>> {
        let family = Some(self.families(|session| session.name == id));
        let mut links = Vec::new();
        store.scan(
            &Selection {
                sessions: family,
                ..Selection::of(&[Kind::Session])
            },
            |event| {
                let Body::Session(session) = event.body else {
                    return;
                };
                let parents = session
                    .parent_session_id
                    .into_iter()
                    .chain(event.context.root_session_id.clone());
                links.extend(parents.map(|parent| (parent, event.context.session_id.clone())));
            },
        )?;
        Ok(links)
    }

    /// The session that a person started: this one, or the one that it works for.
    pub fn root(&self, store: &Store, id: &str) -> Result<String> {
        let (mut links, mut root) = (self.links(store, id)?, id.to_owned());
        while let Some(link) = links.iter().position(|(_, child)| *child == root) {
            root = links.swap_remove(link).0;
        }
        Ok(root)
    }

    /// A session with its sub-agents, to any depth.
    pub fn tree(&self, store: &Store, id: &str) -> Result<HashSet<String>> {
        let mut links = self.links(store, id)?;
        let (mut tree, mut known) = (HashSet::from([id.to_owned()]), 0);
        while known < tree.len() {
            known = tree.len();
            let children: Vec<_> = links
                .extract_if(.., |(parent, _)| tree.contains(parent))
                .collect();
            tree.extend(children.into_iter().map(|(_, child)| child));
        }
        Ok(tree)
    }
}
