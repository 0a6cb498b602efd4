//! Whether a session is shipped, and to which project.

use std::path::Path;

use anyhow::Result;

use super::enrolment::{Enrolment, Enrolments};
use super::folders::Location;
use super::lineage;
use super::remote::SyncStatus;
use crate::agents;
use crate::event::{AgentName, Time};
use crate::model::{Session, SessionTree};
use crate::project::{Project, real};
use crate::store::Store;
use crate::store::team::{Activity, RemoteKey};

/// A session that may be shipped.
pub struct Enrolled<'a> {
    pub activity: Activity,
    pub enrolment: &'a Enrolment,
    /// The server's name for its agent.
    pub agent: &'static str,
    pub status: SyncStatus,
}

impl Enrolled<'_> {
    pub fn is_behind(&self) -> bool {
        self.activity.last_seq > self.status.synced_seq
            || self.enrolment.since(&self.activity.session) < self.status.since
    }
}

/// What becomes of a session that began in an enrolled folder.
pub enum Verdict<'a> {
    Ships(Enrolled<'a>),
    /// Its folder was gone when it was read, and may have been a repository of its own.
    InDoubt(&'a Enrolment),
    /// The server has no name for its agent.
    UnknownAgent(&'a Enrolment, AgentName),
}

/// Every session in an enrolled folder that the store lets out.
pub fn all<'a>(store: &Store, enrolments: &'a Enrolments) -> Result<Vec<Verdict<'a>>> {
    let tree = SessionTree::new(store.sessions()?);
    let mut verdicts = Vec::new();
    for activity in store.team_activities()? {
        if let Some(index) = tree.find(&activity.session)
            && lineage::shipped_as(store, &tree, index)? == index
        {
            verdicts.extend(judge(store, enrolments, &tree.sessions[index], activity)?);
        }
    }
    Ok(verdicts)
}

/// `None` for a session that no enrolment covers, in place or in time.
pub fn judge<'a>(
    store: &Store,
    enrolments: &'a Enrolments,
    session: &Session,
    activity: Activity,
) -> Result<Option<Verdict<'a>>> {
    let Some(location) = Location::of_session(session) else {
        return Ok(None);
    };
    let Some(enrolment) = enrolments.covering(&location) else {
        return Ok(None);
    };
    if activity.last_time == Time(0) || activity.last_time < enrolment.since(&session.id) {
        return Ok(None);
    }
    let name = session.origin.agent;
    let Some(agent) = agents::named(name).and_then(|agent| agent.team_name()) else {
        return Ok(Some(Verdict::UnknownAgent(enrolment, name)));
    };
    if !is_known_to_belong(session, &location, enrolment) {
        return Ok(Some(Verdict::InDoubt(enrolment)));
    }
    let key = RemoteKey {
        project: &enrolment.project_id,
        session: &session.id,
    };
    Ok(Some(Verdict::Ships(Enrolled {
        activity,
        enrolment,
        agent,
        status: store.team_status(key)?,
    })))
}

/// A subfolder that was gone when its session was read has left no `.git` to tell by. It needs
/// other evidence: the path of a worktree, or the remote that the transcript recorded.
fn is_known_to_belong(session: &Session, location: &Location, enrolment: &Enrolment) -> bool {
    let Some(folders) = &session.origin.folders else {
        return true;
    };
    if !folders.was_gone || real(Path::new(&location.folder)) == enrolment.folder {
        return true;
    }
    // A worktree is deleted whole, and only its path can then have told its repository.
    let checkout = session.origin.checkout.as_deref();
    let is_worktree = folders.repository.is_some() && checkout != folders.repository.as_deref();
    if is_worktree && checkout.is_some_and(|checkout| !Path::new(checkout).exists()) {
        return true;
    }
    let is_remote_recorded = folders.repository_name.is_some();
    is_remote_recorded
        && session.about.remote.is_some()
        && session.about.remote == Project::at(&enrolment.folder).remote
}
