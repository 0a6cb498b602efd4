//! OpenCode's database as from 1.17, where `event` repeats each message and part.

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::writer::{self, COMMAND, FOLDER, Ledger, Turn, Writer};
use crate::measure::support::Sandbox;

const SCHEMA: &str = "
    CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, title text, version text, time_created integer);
    CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);
    CREATE TABLE part (id text PRIMARY KEY, message_id text, session_id text, time_created integer, time_updated integer, data text);
    CREATE TABLE event (id text PRIMARY KEY, aggregate_id text, seq integer, type text, data text);
    CREATE INDEX message_session_idx ON message (session_id, time_created, id);
    CREATE INDEX part_message_idx ON part (message_id, id);
    CREATE UNIQUE INDEX event_aggregate_seq_idx ON event (aggregate_id, seq);";

pub struct OpenCode {
    db: Connection,
    session: String,
    /// Of this session.
    events: u64,
}

impl OpenCode {
    pub fn new(home: &Sandbox) -> OpenCode {
        OpenCode {
            db: writer::database(home, ".local/share/opencode/opencode.db", SCHEMA),
            session: String::new(),
            events: 0,
        }
    }

    fn execute(&self, sql: &str, row: impl rusqlite::Params) {
        self.db.prepare_cached(sql).unwrap().execute(row).unwrap();
    }

    fn event(&mut self, ledger: &mut Ledger, kind: &str, data: Value) {
        let data = data.to_string();
        // The row that it repeats is about as large.
        ledger.bytes += 2 * data.len();
        let id = format!("evt_{}", ledger.id());
        let row = params![id, self.session, self.events, kind, data];
        self.execute("INSERT INTO event VALUES (?, ?, ?, ?, ?)", row);
        self.events += 1;
    }

    /// Returns its id.
    fn message(&mut self, ledger: &mut Ledger, mut info: Value, parts: Vec<Value>) -> String {
        let id = format!("msg_{}", ledger.id());
        let time = ledger.time.as_millisecond();
        let row = params![id, self.session, time, time, info.to_string()];
        self.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", row);
        info["id"] = id.clone().into();
        self.event(ledger, "message.updated.1", json!({"info": info}));
        for mut part in parts {
            let part_id = format!("prt_{}", ledger.id());
            let row = params![part_id, id, self.session, time, time, part.to_string()];
            self.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", row);
            part["id"] = part_id.into();
            part["messageID"] = id.clone().into();
            self.event(ledger, "message.part.updated.1", json!({"part": part}));
        }
        id
    }

    fn response(&mut self, ledger: &mut Ledger, prompt_id: &str, part: Value, finish: &str) {
        let counts = ledger.request(300);
        let tokens = json!({
            "input": counts.input, "output": counts.output, "reasoning": 0,
            "cache": {"read": counts.cache_read, "write": counts.cache_write},
            "total": counts.input + counts.output + counts.cache_read + counts.cache_write,
        });
        let time = ledger.time.as_millisecond();
        let info = json!({
            "role": "assistant", "parentID": prompt_id, "time": {"created": time, "completed": time + 900},
            "modelID": "claude-sonnet-4-5", "providerID": "anthropic", "path": {"cwd": FOLDER},
            "tokens": tokens, "finish": finish,
        });
        let parts = vec![
            json!({"type": "step-start"}),
            part,
            json!({"type": "step-finish", "tokens": tokens}),
        ];
        self.message(ledger, info, parts);
    }
}

/// The times of a part of the next message.
fn next_times(ledger: &mut Ledger) -> Value {
    let time = ledger.tick().as_millisecond();
    json!({"start": time + 100, "end": time + 200})
}

impl Writer for OpenCode {
    fn begin_session(&mut self, _home: &Sandbox, ledger: &mut Ledger) {
        self.session = format!("ses_{}", ledger.id());
        self.events = 0;
        let row = params![self.session, FOLDER, ledger.tick().as_millisecond()];
        let insert = "INSERT INTO session VALUES (?, NULL, ?, 'Mend the shop', '1.19.5', ?)";
        self.execute(insert, row);
    }

    fn turn(&mut self, _home: &Sandbox, ledger: &mut Ledger, turn: &Turn) {
        self.execute("BEGIN", []);
        let time = ledger.tick().as_millisecond();
        let info = json!({"role": "user", "time": {"created": time}, "agent": "build"});
        let prompt = json!({"type": "text", "text": turn.prompt});
        let prompt_id = self.message(ledger, info, vec![prompt]);
        let state = json!({
            "status": "completed", "input": {"command": COMMAND}, "output": turn.output,
            "metadata": {"exit": 0}, "time": next_times(ledger),
        });
        let call = json!({"type": "tool", "tool": "bash", "callID": ledger.id(), "state": state});
        self.response(ledger, &prompt_id, call, "tool-calls");
        let reply = json!({"type": "text", "text": turn.reply, "time": next_times(ledger)});
        self.response(ledger, &prompt_id, reply, "stop");
        self.execute("COMMIT", []);
    }
}
