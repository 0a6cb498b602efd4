//! Finds the segments that may hold selected events.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use rusqlite::{Connection, params};

use super::header::Header;
use super::selection::Selection;

/// The first `limit` of them, in `seq` order.
pub fn headers(db: &Connection, selection: &Selection, limit: usize) -> Result<Vec<Header>> {
    let [since, until] = selection.bounds();
    let Some(sessions) = &selection.sessions else {
        return Header::all_where(
            db,
            "last_seq > ? AND max_time >= ? AND min_time < ? ORDER BY last_seq LIMIT ?",
            params![
                selection.after_seq,
                since,
                until,
                limit.min(i32::MAX as usize)
            ],
        );
    };
    let mut headers = Vec::new();
    let mut passed = selection.after_seq;
    for seq in segments_of(db, sessions, selection.after_seq)? {
        // Several of them may since have been merged into one.
        if seq <= passed {
            continue;
        }
        let Some(header) = Header::holding(db, seq)? else {
            break;
        };
        passed = header.last_seq;
        if header.max_time.0 >= since && header.min_time.0 < until {
            headers.push(header);
        }
        if headers.len() == limit {
            break;
        }
    }
    Ok(headers)
}

/// All of them, from the one with the latest event back.
pub fn headers_latest_first(db: &Connection, selection: &Selection) -> Result<Vec<Header>> {
    let mut headers = headers(db, selection, usize::MAX)?;
    headers.sort_by_key(|header| Reverse(header.max_time));
    Ok(headers)
}

/// For each segment that holds events of these sessions, a `seq` inside it.
pub fn segments_of(
    db: &Connection,
    sessions: &HashSet<String>,
    after_seq: u64,
) -> Result<BTreeSet<u64>> {
    let mut select = db.prepare_cached(
        "SELECT last_seq FROM session_segments JOIN session_keys ON id = session
         WHERE name = ? AND last_seq > ?",
    )?;
    let mut seqs = BTreeSet::new();
    for name in sessions {
        for seq in select.query_map(params![name, after_seq], |row| row.get(0))? {
            seqs.insert(seq?);
        }
    }
    Ok(seqs)
}
