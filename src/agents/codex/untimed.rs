//! Names the events of lines that have no time.
//!
//! The file's own time stands in for theirs, and changes with a touch. So each is the n-th event
//! of its kind in its thread. The upgrade from format 2 counts stored events in the same way.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::event::{Body, Id, Kind, NewEvent};

/// How many such events there were, by the number of their kind.
#[derive(Default, Serialize, Deserialize)]
pub struct UntimedEvents(BTreeMap<u8, u64>);

impl UntimedEvents {
    pub fn rename(&mut self, event: &mut NewEvent) {
        let kind = event.body.kind();
        if kind == Kind::Session {
            return;
        }
        let count = self.0.entry(kind as u8).or_default();
        *count += 1;
        event.id = Id::of("untimed")
            .with(&event.context.session_id)
            .with_number(kind as u64)
            .with_number(*count);
        if let Body::Usage(usage) = &mut event.body {
            usage.request_id = event.id;
        }
    }
}
