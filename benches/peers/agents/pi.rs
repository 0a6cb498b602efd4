//! pi's sessions.

use serde_json::{Value, json};

use super::writer::{COMMAND, FOLDER, Ledger, Turn, Writer};
use crate::measure::support::Sandbox;

#[derive(Default)]
pub struct Pi {
    path: String,
    last_entry: Option<String>,
}

impl Pi {
    fn entry(&mut self, ledger: &mut Ledger, mut message: Value) -> Value {
        message["timestamp"] = ledger.tick().as_millisecond().into();
        let id = ledger.id()[..8].to_owned();
        let parent = self.last_entry.replace(id.clone());
        json!({"type": "message", "id": id, "parentId": parent, "timestamp": ledger.stamp(), "message": message})
    }

    fn response(&mut self, ledger: &mut Ledger, block: Value, stop_reason: &str) -> Value {
        let tokens = ledger.request(300);
        let message = json!({
            "role": "assistant", "content": [block], "api": "anthropic-messages", "provider": "anthropic",
            "model": "claude-sonnet-4-5", "stopReason": stop_reason,
            "usage": {
                "input": tokens.input, "output": tokens.output,
                "cacheRead": tokens.cache_read, "cacheWrite": tokens.cache_write,
            },
        });
        self.entry(ledger, message)
    }
}

impl Writer for Pi {
    fn begin_session(&mut self, home: &Sandbox, ledger: &mut Ledger) {
        let id = ledger.id();
        let time = ledger.tick().strftime("%Y-%m-%dT%H-%M-%S-000Z");
        self.path = format!(".pi/agent/sessions/--work-dev-shop--/{time}_{id}.jsonl");
        self.last_entry = None;
        let header = json!({"type": "session", "version": 3, "id": id, "timestamp": ledger.stamp(), "cwd": FOLDER});
        ledger.append(home, &self.path, &[header]);
    }

    fn turn(&mut self, home: &Sandbox, ledger: &mut Ledger, turn: &Turn) {
        let text = |text: &str| json!({"type": "text", "text": text});
        let id = ledger.id();
        let prompt = json!({"role": "user", "content": [text(&turn.prompt)]});
        let call = json!({"type": "toolCall", "id": id, "name": "bash", "arguments": {"command": COMMAND}});
        let result = json!({
            "role": "toolResult", "toolCallId": id, "toolName": "bash",
            "content": [text(&turn.output)], "isError": false,
        });
        let entries = [
            self.entry(ledger, prompt),
            self.response(ledger, call, "toolUse"),
            self.entry(ledger, result),
            self.response(ledger, text(&turn.reply), "stop"),
        ];
        ledger.append(home, &self.path, &entries);
    }
}
