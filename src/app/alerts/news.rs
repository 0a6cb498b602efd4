//! What a rule is given, and what it gives back.

use std::sync::Arc;

use crate::event::{Alert, Context, Event, Id, Time};
use crate::report::Reports;

/// What has just happened.
pub struct News<'a> {
    /// In `seq` order, without text.
    pub events: &'a [Event],
    /// When a watcher first looked for alerts in this store. All before is history, which raises none.
    pub watched_since: Time,
    pub reports: &'a Reports,
}

/// An alert that is due, unless one with its id was raised before.
pub struct Finding {
    pub id: Id,
    /// Of the event that set it off.
    pub context: Arc<Context>,
    pub alert: Alert,
}

impl News<'_> {
    /// Such as `Session 3f2a91c0 in shop`.
    pub fn session_name(&self, context: &Context) -> String {
        let id = self.reports.short_id(context.root());
        match &context.site.project {
            Some(project) => format!("Session {id} in {project}"),
            None => format!("Session {id}"),
        }
    }
}
