use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rusqlite::Connection;

use super::cursor::Changes;
use crate::source::Cursor;

const FIXTURE: &str =
    include_str!("../../../fixtures/agents/opencode/home/.local/share/opencode/opencode.db.sql");

/// Adds sessions of one answer each, with its part and its event.
fn add_sessions(db: &Connection, first: u32, last: u32) {
    db.execute_batch(&format!(
        r#"CREATE TEMP TABLE numbers AS
               WITH RECURSIVE numbers (n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM numbers WHERE n < {last})
               SELECT n FROM numbers;
           INSERT INTO session SELECT 's' || n, NULL, '/work', '', '', 0 FROM numbers;
           INSERT INTO message
               SELECT 'm' || n, 's' || n, n, n, '{{"role":"assistant","time":{{"completed":1}}}}' FROM numbers;
           INSERT INTO part SELECT 'p' || n, 'm' || n, 's' || n, n, n, '{{}}' FROM numbers;
           INSERT INTO event SELECT 'e' || n, 's' || n, 0, 'session.updated.1', '{{}}' FROM numbers;
           INSERT INTO event SELECT 'r' || n, 's' || n, 1, 'message.removed.1', '{{}}' FROM numbers;
           DROP TABLE numbers;"#
    ))
    .unwrap();
}

fn drain(cursor: &mut Changes, db: &Connection) -> usize {
    let pages = std::iter::repeat_with(|| cursor.next_page(db).unwrap().len());
    pages.take_while(|length| *length > 0).sum()
}

/// How many steps SQLite takes for one new session, after so many others.
fn steps_after(sessions: u32) -> u64 {
    let mut db = Connection::open_in_memory().unwrap();
    db.execute_batch(FIXTURE).unwrap();
    add_sessions(&db, 1, sessions);
    let mut cursor = Changes::default();
    drain(&mut cursor, &db);
    add_sessions(&db, sessions + 1, sessions + 1);
    let steps = Arc::new(AtomicU64::new(0));
    let counter = steps.clone();
    let count = move || {
        counter.fetch_add(1, Relaxed);
        false
    };
    db.progress_handler(1, Some(count)).unwrap();
    assert_eq!(drain(&mut cursor, &db), 2);
    steps.load(Relaxed)
}

#[test]
fn a_new_row_costs_no_more_in_a_large_database() {
    let small = steps_after(50);
    let large = steps_after(5000);
    assert!(large < small + small / 2, "{small} steps became {large}");
}
