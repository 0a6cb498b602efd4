//! Where a request meets a final output count that another file holds.

use anyhow::Result;
use rusqlite::{Connection, params};

use crate::event::{Body, Context, DedupScope, LateCount, NewEvent, TextRange, Time, Usage};

/// Stores one half of a late count. If the other is there, returns the request with its final count.
pub(super) fn meet(db: &Connection, half: LateCount) -> Result<Option<NewEvent>> {
    let (key, output, request) = match half {
        LateCount::Output { key, output } => (key, output, None),
        LateCount::Request { key, draft } => (
            key,
            0,
            Some(minicbor::to_vec((
                draft.time,
                &*draft.context,
                &draft.body,
            ))?),
        ),
    };
    let mut upsert = db.prepare_cached(
        "INSERT INTO late_counts VALUES (?1, ?2, ?3)
         ON CONFLICT DO UPDATE SET output = max(output, ?2), request = coalesce(?3, request) RETURNING output, request",
    )?;
    let (output, request): (u64, Option<Vec<u8>>) = upsert
        .query_row(params![key.short() as i64, output, request], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })?;
    let Some(request) = request else {
        return Ok(None);
    };
    let (time, context, Body::Usage(usage)): (_, Context, _) = minicbor::decode(&request)? else {
        return Ok(None);
    };
    let (id, is_higher) = (usage.request_id, output > usage.output);
    let body = Body::Usage(Usage { output, ..usage });
    Ok(is_higher.then(|| NewEvent {
        id,
        time,
        context: context.into(),
        body,
        text: TextRange::default(),
        seen: DedupScope::Global,
    }))
}

/// Removes the requests that still wait, where `is_dropped` says so.
pub(super) fn drop_waiting(
    db: &Connection,
    is_dropped: impl Fn(&Context, Time) -> bool,
) -> Result<()> {
    let mut select = db.prepare("SELECT id, request FROM late_counts WHERE request NOTNULL")?;
    let waiting: Vec<(i64, Vec<u8>)> = select
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    for (key, request) in waiting {
        let (time, context, _): (Time, Context, Body) = minicbor::decode(&request)?;
        if is_dropped(&context, time) {
            db.prepare_cached("DELETE FROM late_counts WHERE id = ?")?
                .execute([key])?;
        }
    }
    Ok(())
}
