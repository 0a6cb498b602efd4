//! Where a request meets a final output count that another file holds.

use std::sync::Arc;

use anyhow::Result;
use minicbor::{Decode, Encode};
use rusqlite::{Connection, params};

use crate::event::{Body, Completion, Context, DedupScope, NewEvent, TextRange, Time, Usage};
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

/// Stores a request that waits for its count. If that is there, it returns the request with it.
pub fn join_request(db: &Connection, key: Id, event: NewEvent) -> Result<Option<NewEvent>> {
    let key = key.short() as i64;
    join(db, key, 0, Waiting::encode(event, key))
}

/// Stores a final count. If its request is there, it returns the request with it.
pub fn join_output(db: &Connection, key: Id, output: i64) -> Result<Option<NewEvent>> {
    join(db, key.short() as i64, output, None)
}

fn join(
    db: &Connection,
    key: i64,
    output: i64,
    request: Option<Vec<u8>>,
) -> Result<Option<NewEvent>> {
    let mut upsert = db.prepare_cached(
        "INSERT INTO late_outputs (id, output, request) VALUES (?1, ?2, ?3)
         ON CONFLICT DO UPDATE SET output = max(output, ?2), request = coalesce(?3, request)
         RETURNING output, request",
    )?;
    let (output, request): (i64, Option<Vec<u8>>) =
        upsert.query_row((key, output, request), |row| row.try_into())?;
    let waiting = request.and_then(|bytes| Waiting::decode(&bytes, key));
    match waiting {
        Some(mut waiting) if output > waiting.usage.tokens.output => {
            waiting.usage.tokens.output = output;
            waiting.usage.completion = Completion::Final;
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
