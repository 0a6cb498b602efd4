//! Under which session's id a sub-agent is shipped.

use std::collections::HashSet;

use anyhow::Result;

use crate::model::SessionTree;
use crate::store::Store;

/// A session and those above it, without their turns. It is empty for one that is excluded or
/// forgotten, and otherwise starts with the session itself.
pub fn of(store: &Store, id: &str) -> Result<SessionTree> {
    let mut sessions = Vec::new();
    let mut seen = HashSet::new();
    let mut wanted = vec![id.to_owned()];
    while let Some(id) = wanted.pop() {
        if seen.insert(id.clone())
            && let Some(session) = store.session(&id)?
        {
            wanted.extend(session.root_id.clone());
            wanted.extend(session.about.parent_session_id.clone());
            sessions.push(session);
        }
    }
    Ok(SessionTree::new(sessions))
}

/// The session that this one is shipped as: its root, as a rule. But one that was shipped under its
/// own id before its parent was known must not be shipped again under another's.
pub fn shipped_as(store: &Store, tree: &SessionTree, session: usize) -> Result<usize> {
    let root = tree.root(session);
    for index in tree.lineage(session) {
        if index != root && store.has_team_state(&tree.sessions[index].id)? {
            return Ok(index);
        }
    }
    Ok(root)
}

/// The sub-agents that are shipped as this session.
pub fn subagents(store: &Store, id: &str) -> Result<HashSet<String>> {
    let tree = store.tree(id)?;
    let own = tree.find(id);
    let mut ids = HashSet::new();
    for (index, session) in tree.sessions.iter().enumerate() {
        if session.id != id && Some(shipped_as(store, &tree, index)?) == own {
            ids.insert(session.id.clone());
        }
    }
    Ok(ids)
}
