//! Copilot CLI's sessions as of 1.0.92, where only a row tells a request's counts.

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::writer::{self, COMMAND, FOLDER, Ledger, Turn, Writer};
use crate::measure::support::{Sandbox, Tokens};

const MODEL: &str = "claude-sonnet-4.5";
const SCHEMA: &str = "
    CREATE TABLE sessions (id TEXT PRIMARY KEY, cwd TEXT, branch TEXT, summary TEXT);
    CREATE TABLE assistant_usage_events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, agent_id TEXT, model TEXT NOT NULL,
        input_tokens INTEGER, cache_read_tokens INTEGER, cache_write_tokens INTEGER, output_tokens INTEGER,
        reasoning_tokens INTEGER, initiator TEXT, created_at TEXT);";

pub struct Copilot {
    db: Connection,
    session: String,
    /// Of this session.
    total: Tokens,
    requests: u64,
}

fn line(ledger: &mut Ledger, kind: &str, data: Value) -> Value {
    ledger.tick();
    json!({"type": kind, "data": data, "id": ledger.id(), "timestamp": ledger.stamp()})
}

fn whole_input(tokens: Tokens) -> u64 {
    tokens.input + tokens.cache_read + tokens.cache_write
}

impl Copilot {
    pub fn new(home: &Sandbox) -> Copilot {
        Copilot {
            db: writer::database(home, ".copilot/session-store.db", SCHEMA),
            session: String::new(),
            total: Tokens::default(),
            requests: 0,
        }
    }

    fn path(&self) -> String {
        format!(".copilot/session-state/{}/events.jsonl", self.session)
    }

    /// Writes a request's row, and returns its line.
    fn response(&mut self, ledger: &mut Ledger, text: &str, calls: Value) -> Value {
        let tokens = ledger.request(300);
        self.total = self.total + tokens;
        self.requests += 1;
        let data = json!({"model": MODEL, "content": text, "toolRequests": calls});
        let message = line(ledger, "assistant.message", data);
        let insert = "INSERT INTO assistant_usage_events VALUES (NULL, ?, NULL, ?, ?, ?, ?, ?, 0, 'user', ?)";
        let row = params![
            self.session,
            MODEL,
            whole_input(tokens),
            tokens.cache_read,
            tokens.cache_write,
            tokens.output,
            ledger.stamp(),
        ];
        self.db.execute(insert, row).unwrap();
        message
    }
}

impl Writer for Copilot {
    fn begin_session(&mut self, home: &Sandbox, ledger: &mut Ledger) {
        self.session = ledger.id();
        self.total = Tokens::default();
        self.requests = 0;
        let insert = "INSERT INTO sessions VALUES (?, ?, 'main', NULL)";
        self.db.execute(insert, [&self.session, FOLDER]).unwrap();
        let data = json!({
            "sessionId": self.session, "producer": "copilot-agent", "copilotVersion": "1.0.92",
            "startTime": ledger.stamp(), "context": {"cwd": FOLDER, "gitRoot": FOLDER, "branch": "main"},
        });
        let start = line(ledger, "session.start", data);
        ledger.append(home, &self.path(), &[start]);
    }

    fn turn(&mut self, home: &Sandbox, ledger: &mut Ledger, turn: &Turn) {
        let id = ledger.id();
        let calls = json!([{"toolCallId": id, "name": "bash", "arguments": {"command": COMMAND}}]);
        let result = json!({"toolCallId": id, "success": true, "result": {"content": turn.output}});
        let lines = [
            line(ledger, "user.message", json!({"content": turn.prompt})),
            line(ledger, "assistant.turn_start", json!({})),
            self.response(ledger, "", calls),
            line(ledger, "tool.execution_complete", result),
            line(ledger, "assistant.turn_end", json!({})),
            line(ledger, "assistant.turn_start", json!({})),
            self.response(ledger, &turn.reply, json!([])),
            line(ledger, "assistant.turn_end", json!({})),
        ];
        ledger.append(home, &self.path(), &lines);
    }

    fn end_session(&mut self, home: &Sandbox, ledger: &mut Ledger) {
        let usage = json!({
            "inputTokens": whole_input(self.total), "outputTokens": self.total.output,
            "cacheReadTokens": self.total.cache_read, "cacheWriteTokens": self.total.cache_write,
        });
        let data = json!({
            "eventsFileSizeBytes": home.path(self.path()).metadata().unwrap().len(),
            "modelMetrics": {MODEL: {"requests": {"count": self.requests}, "usage": usage}},
        });
        let shutdown = line(ledger, "session.shutdown", data);
        ledger.append(home, &self.path(), &[shutdown]);
    }
}
