//! Where a request meets a final output count that another file holds.

use std::sync::Arc;

use anyhow::Result;
use minicbor::{Decode, Encode};
use rusqlite::{Connection, params};

use crate::event::{Body, Context, DedupScope, LateCount, NewEvent, TextRange, Time, Usage};
use crate::event::{Id, Site};
use crate::store::checksum::{sealed, verified};

/// A request that waits for its count.
#[derive(Encode, Decode)]
struct Waiting {
    #[n(0)]
    time: Time,
    #[n(1)]
    session_id: String,
    #[n(2)]
    root_session_id: Option<String>,
    #[n(3)]
    turn_id: Option<String>,
    #[n(4)]
    site: Site,
    #[n(5)]
    usage: Usage,
}

impl Waiting {
    fn encode(event: NewEvent, key: i64) -> Option<Vec<u8>> {
        let Body::Usage(usage) = event.body else {
            return None;
        };
        let context = Arc::unwrap_or_clone(event.context);
        let waiting = Waiting {
            time: event.time,
            session_id: context.session_id,
            root_session_id: context.root_session_id,
            turn_id: context.turn_id,
            site: Arc::unwrap_or_clone(context.site),
            usage,
        };
        Some(sealed(minicbor::to_vec(waiting).ok()?, [key, 0]))
    }

    fn decode(bytes: &[u8], key: i64) -> Option<Waiting> {
        minicbor::decode(verified(bytes, [key, 0])?).ok()
    }

    fn into_event(self) -> NewEvent {
        NewEvent {
            id: self.usage.request_id,
            time: self.time,
            context: Arc::new(Context {
                session_id: self.session_id,
                root_session_id: self.root_session_id,
                turn_id: self.turn_id,
                site: self.site.into(),
            }),
            body: Body::Usage(self.usage),
            text: TextRange::default(),
            scope: DedupScope::Global,
        }
    }
}

/// Stores one half of a late count. If the other is there, it returns the request with its final
/// count.
pub fn join(db: &Connection, half: LateCount) -> Result<Option<NewEvent>> {
    let (LateCount::Output { key, .. } | LateCount::Request { key, .. }) = half;
    let key = Id::short(key) as i64;
    let mut upsert = db.prepare_cached(
        "INSERT INTO late_outputs (id, output, request) VALUES (?1, ?2, ?3)
         ON CONFLICT DO UPDATE SET output = max(output, ?2), request = coalesce(?3, request)
         RETURNING output, request",
    )?;
    let values = match half {
        LateCount::Output { output, .. } => (key, output, None),
        LateCount::Request { event, .. } => (key, 0, Waiting::encode(*event, key)),
    };
    let (output, request): (i64, Option<Vec<u8>>) =
        upsert.query_row(values, |row| row.try_into())?;
    let waiting = request.and_then(|bytes| Waiting::decode(&bytes, key));
    match waiting {
        Some(mut waiting) if output > waiting.usage.tokens.output => {
            waiting.usage.tokens.output = output;
            Ok(Some(waiting.into_event()))
        }
        _ => Ok(None),
    }
}

/// Removes the requests that still wait, where `is_dropped` says so.
pub fn drop_waiting(db: &Connection, is_dropped: impl Fn(&NewEvent) -> bool) -> Result<()> {
    let mut select = db.prepare("SELECT id, request FROM late_outputs WHERE request NOTNULL")?;
    let rows = select.query_map([], |row| row.try_into())?;
    for (key, bytes) in rows.collect::<Result<Vec<(i64, Vec<u8>)>, _>>()? {
        if Waiting::decode(&bytes, key).is_none_or(|waiting| is_dropped(&waiting.into_event())) {
            db.prepare_cached("DELETE FROM late_outputs WHERE id = ?")?
                .execute(params![key])?;
        }
    }
    Ok(())
}
