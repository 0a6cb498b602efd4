//! Brings a store of an earlier format up to date.

mod format_2;

use anyhow::Result;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::connection::known_format;

/// The scripts that lead to each format. A released one never changes.
const SCRIPTS: [&[&str]; 3] = [
    &[include_str!("../migrations/001_first.sql")],
    &[include_str!("../migrations/002_team.sql")],
    &[
        include_str!("../migrations/003_log.sql"),
        include_str!("../migrations/003_index.sql"),
        include_str!("../migrations/003_sources.sql"),
        include_str!("../migrations/003_sinks.sql"),
        include_str!("../migrations/003_bill.sql"),
        include_str!("../migrations/003_corrections.sql"),
    ],
];

/// It is one transaction and writes no other file, so a kill leaves the store as it was.
pub fn to_format(db: &Connection, wanted: u32, progress: &dyn Fn(u64, u64)) -> Result<()> {
    db.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL")?;
    let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
    for format in known_format(db)? + 1..=wanted {
        for script in SCRIPTS[format as usize - 1] {
            db.execute_batch(script)?;
        }
        if format == 3 {
            format_2::convert(db, progress)?;
        }
        db.pragma_update(None, "user_version", format)?;
    }
    Ok(transaction.commit()?)
}
