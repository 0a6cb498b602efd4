//! Finds the call that a result, an edit or a wait belongs to.

use foldhash::HashMap;

use crate::event::{Context, Id};

/// Calls by their session and id, each with what its reader keeps of it, such as an index.
///
/// Give it events in `seq` order. Some gateways use an id again, so an event belongs to the
/// latest call before it.
pub struct CallJoin<T> {
    calls: HashMap<Id, T>,
}

impl<T> Default for CallJoin<T> {
    fn default() -> Self {
        CallJoin {
            calls: HashMap::default(),
        }
    }
}

fn key(context: &Context, call_id: &str) -> Id {
    Id::of(&context.session_id).with(call_id)
}

impl<T> CallJoin<T> {
    /// Notes a call. Returns the earlier one with its id, which nothing can belong to any more.
    pub fn open(&mut self, context: &Context, call_id: &str, call: T) -> Option<T> {
        self.calls.insert(key(context, call_id), call)
    }

    pub fn get(&mut self, context: &Context, call_id: &str) -> Option<&mut T> {
        self.calls.get_mut(&key(context, call_id))
    }

    /// Takes a call out, for a reader that needs nothing more after its result.
    pub fn close(&mut self, context: &Context, call_id: &str) -> Option<T> {
        self.calls.remove(&key(context, call_id))
    }

    /// The calls that were never closed, in no order.
    pub fn into_open(self) -> impl Iterator<Item = T> {
        self.calls.into_values()
    }
}
