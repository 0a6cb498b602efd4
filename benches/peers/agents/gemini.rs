//! Gemini CLI's sessions, as from 0.52.

use serde_json::{Value, json};

use super::writer::{COMMAND, FOLDER, Ledger, Turn, Writer};
use crate::measure::support::Sandbox;

/// The SHA-256 of [`FOLDER`].
const PROJECT_HASH: &str = "d3d5b9d00bef48ff68971327df5f7e64b03cdfede8e44ad416f6210db4ce8c2c";
const TOOL: &str = "run_shell_command";

#[derive(Default)]
pub struct Gemini {
    path: String,
}

fn message(ledger: &mut Ledger, kind: &str, content: Value) -> Value {
    ledger.tick();
    json!({"id": ledger.id(), "timestamp": ledger.stamp(), "type": kind, "content": content})
}

fn response(ledger: &mut Ledger, text: &str) -> Value {
    let tokens = ledger.request(0);
    let input = tokens.input + tokens.cache_read;
    let mut response = message(ledger, "gemini", text.into());
    response["model"] = "gemini-2.5-pro".into();
    response["tokens"] = json!({
        "input": input, "output": tokens.output, "cached": tokens.cache_read,
        "thoughts": 0, "tool": 0, "total": input + tokens.output,
    });
    response
}

impl Writer for Gemini {
    fn begin_session(&mut self, home: &Sandbox, ledger: &mut Ledger) {
        let id = ledger.id();
        let time = ledger.tick().strftime("%Y-%m-%dT%H-%M");
        self.path = format!(".gemini/tmp/shop/chats/session-{time}-{}.jsonl", &id[..8]);
        home.write(".gemini/tmp/shop/.project_root", FOLDER);
        let header = json!({
            "sessionId": id, "projectHash": PROJECT_HASH, "kind": "main",
            "startTime": ledger.stamp(), "lastUpdated": ledger.stamp(),
        });
        ledger.append(home, &self.path, &[header]);
    }

    /// A response is written again as its call moves on, and the output stands twice.
    fn turn(&mut self, home: &Sandbox, ledger: &mut Ledger, turn: &Turn) {
        let prompt = message(ledger, "user", json!([{"text": turn.prompt}]));
        let id = ledger.id();
        let asked = response(ledger, "");
        let mut scheduled = asked.clone();
        scheduled["toolCalls"] = json!([{
            "id": id, "name": TOOL, "args": {"command": COMMAND},
            "status": "scheduled", "timestamp": ledger.stamp(),
        }]);
        let result = json!([{"functionResponse": {"id": id, "name": TOOL, "response": {"output": turn.output}}}]);
        let mut done = scheduled.clone();
        done["toolCalls"][0]["status"] = "success".into();
        done["toolCalls"][0]["result"] = result.clone();
        let records = [
            prompt,
            asked,
            scheduled,
            done,
            message(ledger, "user", result),
            response(ledger, &turn.reply),
            json!({"$set": {"lastUpdated": ledger.stamp()}}),
        ];
        ledger.append(home, &self.path, &records);
    }
}
