//! Lets a full statement of a request take the place of a sketch of it that has another id.

use anyhow::Result;
use rusqlite::Connection;

use super::global_ids;
use crate::model::Fact;
use crate::store::log::Row;

/// Makes a new request revise the first of its aliases that has a lower revision. Those that are
/// free are reserved, so that a sketch which comes later is a repeat.
pub fn resolve(db: &Connection, row: &mut Row, session: i64) -> Result<()> {
    let Fact::Request(usage) = &mut row.fact else {
        return Ok(());
    };
    let aliases = std::mem::take(&mut usage.aliases);
    if aliases.is_empty() || global_ids::find(db, row.id)?.is_some() {
        return Ok(());
    }
    let mut sketch = None;
    for alias in aliases {
        if !global_ids::reserve(db, alias, session)? && sketch.is_none() {
            let counted = global_ids::find(db, alias)?.and_then(|claim| claim.counted);
            if counted.is_some_and(|counted| counted.revision < usage.revision) {
                sketch = Some(alias);
            }
        }
    }
    if let Some(sketch) = sketch {
        global_ids::reserve(db, row.id, session)?;
        row.id = sketch;
        usage.request_id = sketch;
    }
    Ok(())
}
