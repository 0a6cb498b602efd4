//! Stores alerts, each once.

use anyhow::Result;

use super::commit::Added;
use super::connection::Store;
use super::dedup::global_ids;
use super::log::Packer;
use crate::event::{Alert, Batch, Body, Context, DedupScope, Id, NewEvent, TextRange, Time};
use crate::privacy::Rules;

impl Store {
    /// Whether an alert with this id was stored, even if it has since been excluded or forgotten.
    pub fn has_alert(&self, id: Id) -> Result<bool> {
        self.read(|db| Ok(global_ids::find(db, id)?.is_some()))
    }

    /// Stores an alert in the session of `cause`, together with its id. Returns whether it is new.
    /// Only one process at a time may call it.
    pub fn add_alert(
        &mut self,
        id: Id,
        cause: &Context,
        alert: Alert,
        rules: &Rules,
    ) -> Result<bool> {
        // A commit would drop the repeat too, but take its two sessions for a fork and its parent.
        if self.has_alert(id)? {
            return Ok(false);
        }
        let mut body = Body::Alert(alert.into());
        rules.mask_fields(&mut body);
        let context = Context {
            turn_id: None,
            ..cause.clone()
        };
        let mut batch = Batch::default();
        batch.events.push(NewEvent {
            id,
            time: Time::now(),
            context: context.into(),
            body,
            text: TextRange::default(),
            scope: DedupScope::Global,
        });
        let packed = Packer::new(rules).pack(&mut batch, Vec::new())?;
        self.commit([packed], &mut Added::default())?;
        Ok(true)
    }
}
