//! The stored form of a segment's lanes.

use std::sync::Arc;

use foldhash::HashMap;
use minicbor::{Decode, Encode};

use crate::event::{Context, DedupScope, Id, Site, TextRange, Time};

/// The lanes that are no kind of event. The others are numbered as the kinds are.
pub const CONTEXTS: i64 = -1;
pub const TEXT: i64 = -2;

/// What stands before each event's body in its lane.
#[derive(Encode, Decode)]
pub struct EventHead {
    /// How far its `seq` is below the segment's last.
    #[n(0)]
    pub seq_distance: u64,
    /// An index into the segment's contexts.
    #[n(1)]
    pub context: usize,
    #[n(2)]
    pub time: Time,
    #[n(3)]
    pub id: Id,
    #[n(4)]
    pub text: TextRange,
    #[n(5)]
    pub scope: DedupScope,
}

/// A segment's contexts, with each site once.
#[derive(Default, Encode, Decode)]
pub struct ContextLane {
    #[n(0)]
    sites: Vec<Site>,
    #[n(1)]
    contexts: Vec<StoredContext>,
    #[cbor(skip)]
    site_indexes: HashMap<Arc<Site>, usize>,
    #[cbor(skip)]
    context_indexes: HashMap<Arc<Context>, usize>,
}

#[derive(Encode, Decode)]
struct StoredContext {
    #[n(0)]
    site: usize,
    #[n(1)]
    session_id: String,
    #[n(2)]
    turn_id: Option<String>,
    #[n(3)]
    root_session_id: Option<String>,
}

impl ContextLane {
    /// Adds a context unless it is there, and returns its index.
    pub fn index_of(&mut self, context: &Arc<Context>) -> usize {
        if let Some(&index) = self.context_indexes.get(context) {
            return index;
        }
        let site = *self
            .site_indexes
            .entry(context.site.clone())
            .or_insert_with(|| {
                self.sites.push(Site::clone(&context.site));
                self.sites.len() - 1
            });
        let index = self.contexts.len();
        self.context_indexes.insert(context.clone(), index);
        self.contexts.push(StoredContext {
            site,
            session_id: context.session_id.clone(),
            turn_id: context.turn_id.clone(),
            root_session_id: context.root_session_id.clone(),
        });
        index
    }

    /// The contexts in the order of their indexes. `None` if one has no site.
    pub fn into_contexts(self) -> Option<Vec<Context>> {
        let sites: Vec<_> = self.sites.into_iter().map(Arc::new).collect();
        let context = |stored: StoredContext| {
            Some(Context {
                site: sites.get(stored.site)?.clone(),
                session_id: stored.session_id,
                turn_id: stored.turn_id,
                root_session_id: stored.root_session_id,
            })
        };
        self.contexts.into_iter().map(context).collect()
    }
}
