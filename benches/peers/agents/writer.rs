//! What the generators of histories share.

use jiff::{SignedDuration, Timestamp};

use crate::measure::support::{Sandbox, Tokens};

pub const FOLDER: &str = "/work/dev/shop";
pub const COMMAND: &str = "cargo test";

/// Writes one session after another, as an agent does.
pub trait Writer {
    fn begin_session(&mut self, home: &Sandbox, ledger: &mut Ledger);
    /// A prompt, a command with its output, and a reply: two requests.
    fn turn(&mut self, home: &Sandbox, ledger: &mut Ledger, turn: &Turn);
    fn end_session(&mut self, _home: &Sandbox, _ledger: &mut Ledger) {}
}

pub struct Turn {
    pub prompt: String,
    pub output: String,
    pub reply: String,
}

/// Hands out times, ids and counts, and keeps the truth about a history.
pub struct Ledger {
    pub time: Timestamp,
    pub total: Tokens,
    pub bytes: usize,
    counter: u64,
}

impl Ledger {
    pub fn new() -> Ledger {
        Ledger {
            time: Timestamp::now() - SignedDuration::from_hours(90 * 24),
            total: Tokens::default(),
            bytes: 0,
            counter: 0,
        }
    }

    /// Moves on by a second.
    pub fn tick(&mut self) -> Timestamp {
        self.time += SignedDuration::from_secs(1);
        self.time
    }

    /// The present time, as the agents write it.
    pub fn stamp(&self) -> String {
        format!("{:.3}", self.time)
    }

    /// Each sorts after the one before.
    pub fn id(&mut self) -> String {
        self.counter += 1;
        format!("{:08x}-0000-4000-8000-000000000000", self.counter)
    }

    /// The counts of a new request, which differ from those of its neighbours.
    pub fn request(&mut self, cache_write: u64) -> Tokens {
        self.counter += 1;
        let tokens = Tokens {
            input: 10 + self.counter % 997,
            cache_read: 20_000 + self.counter % 50_021,
            cache_write,
            output: 40 + self.counter % 499,
        };
        self.total = self.total + tokens;
        tokens
    }

    pub fn append(&mut self, home: &Sandbox, path: &str, records: &[serde_json::Value]) {
        let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
        self.bytes += lines.len();
        home.append(path, lines);
    }
}

/// A new database in WAL mode.
pub fn database(home: &Sandbox, path: &str, schema: &str) -> rusqlite::Connection {
    let db = rusqlite::Connection::open(home.write(path, "")).unwrap();
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;")
        .unwrap();
    db.execute_batch(schema).unwrap();
    db
}
