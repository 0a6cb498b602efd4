//! Writes small transcripts in both agents' formats, and keeps their true totals.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    /// Uncached.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Tokens {
    pub fn new(input: u64, cache_read: u64, cache_write: u64, output: u64) -> Tokens {
        Tokens {
            input,
            cache_read,
            cache_write,
            output,
        }
    }
}

impl std::ops::Add for Tokens {
    type Output = Tokens;

    fn add(self, other: Tokens) -> Tokens {
        Tokens::new(
            self.input + other.input,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.output + other.output,
        )
    }
}

pub trait Transcript {
    /// Within a home.
    fn path(&self) -> String;
    /// The lines written since the last call.
    fn take(&mut self) -> String;
    /// The tokens of every request so far.
    fn total(&self) -> Tokens;
    /// A prompt, a command with this output, and a reply: two requests.
    fn turn(&mut self, prompt: &str, output: &str);
}

/// 2026-12-01T09:00:00Z.
const START_MS: i64 = 1_796_115_600_000;

fn tick(time_ms: &mut i64) -> String {
    *time_ms += 1000;
    format!(
        "{:.3}",
        jiff::Timestamp::from_millisecond(*time_ms).unwrap()
    )
}

/// Adds the entries of `more` to the object `base`.
fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    base
}

#[derive(Clone)]
pub struct Claude {
    pub session: String,
    pub agent_id: Option<String>,
    pub cwd: String,
    pub branch: String,
    pub version: String,
    pub model: String,
    /// Each line is a second after the one before.
    pub time_ms: i64,
    number: u32,
    counter: u64,
    total: Tokens,
    lines: String,
}

impl Claude {
    pub fn new(number: u32) -> Claude {
        Claude {
            session: format!("{number:08x}-c1a0-4000-8000-000000000000"),
            agent_id: None,
            cwd: "/work/dev/shop".into(),
            branch: "main".into(),
            version: "2.1.200".into(),
            model: "claude-sonnet-4-6".into(),
            time_ms: START_MS,
            number,
            counter: 0,
            total: Tokens::default(),
            lines: String::new(),
        }
    }

    /// The transcript of a sub-agent that starts now. `number` must be new, as for a session.
    pub fn subagent(&self, number: u32) -> Claude {
        Claude {
            agent_id: Some(format!("a{number:016x}")),
            number,
            counter: 0,
            total: Tokens::default(),
            lines: String::new(),
            ..self.clone()
        }
    }

    fn id(&mut self, prefix: &str) -> String {
        self.counter += 1;
        format!("{prefix}{:08x}{:012x}", self.number, self.counter)
    }

    pub fn line(&mut self, fields: Value) -> &mut Self {
        let base = json!({
            "isSidechain": self.agent_id.is_some(), "agentId": self.agent_id, "cwd": self.cwd, "sessionId": self.session,
            "version": self.version, "gitBranch": self.branch, "uuid": self.id("line-"), "timestamp": tick(&mut self.time_ms),
        });
        self.lines += &format!("{}\n", merged(base, fields));
        self
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    /// One line for each block. As in real files, only the last has the final output count.
    pub fn respond(&mut self, blocks: &[Value], tokens: Tokens, more_usage: Value) -> &mut Self {
        let id = self.id("msg_");
        let request = self.id("req_");
        self.total = self.total + tokens;
        for (index, block) in blocks.iter().enumerate() {
            let is_last = index + 1 == blocks.len();
            let usage = json!({
                "input_tokens": tokens.input, "cache_read_input_tokens": tokens.cache_read, "cache_creation_input_tokens": tokens.cache_write,
                "output_tokens": if is_last { tokens.output } else { tokens.output.min(1) },
            });
            let stop = is_last.then_some(if block["type"] == "tool_use" {
                "tool_use"
            } else {
                "end_turn"
            });
            let message = json!({"id": id, "model": self.model, "content": [block], "stop_reason": stop, "usage": merged(usage, more_usage.clone())});
            self.line(json!({"message": message, "requestId": request, "type": "assistant"}));
        }
        self
    }

    pub fn reply(&mut self, text: &str, tokens: Tokens) -> &mut Self {
        self.respond(&[json!({"type": "text", "text": text})], tokens, json!({}))
    }

    /// Returns the call's id.
    pub fn call(&mut self, tool: &str, input: Value, tokens: Tokens) -> String {
        let id = self.id("toolu_");
        let blocks = [
            json!({"type": "thinking", "thinking": "private musing"}),
            json!({"type": "tool_use", "id": id, "name": tool, "input": input}),
        ];
        self.respond(&blocks, tokens, json!({}));
        id
    }

    pub fn result(&mut self, call: &str, output: &str, failed: bool, detail: Value) -> &mut Self {
        let block = json!({"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed});
        self.line(json!({"type": "user", "message": {"role": "user", "content": [block]}, "toolUseResult": detail}))
    }

    pub fn tool(&mut self, tool: &str, input: Value, output: &str, failed: bool) -> &mut Self {
        let call = self.call(tool, input, Tokens::new(3, 9000, 400, 60));
        self.result(&call, output, failed, json!({"stdout": output}))
    }
}

impl Transcript for Claude {
    fn path(&self) -> String {
        match &self.agent_id {
            Some(agent) => format!(
                ".claude/projects/-work-dev/{}/subagents/agent-{agent}.jsonl",
                self.session
            ),
            None => format!(".claude/projects/-work-dev/{}.jsonl", self.session),
        }
    }

    fn take(&mut self) -> String {
        std::mem::take(&mut self.lines)
    }

    fn total(&self) -> Tokens {
        self.total
    }

    fn turn(&mut self, prompt: &str, output: &str) {
        self.prompt(prompt)
            .tool("Bash", json!({"command": "cargo test"}), output, false)
            .reply("All done.", Tokens::new(5, 9400, 200, 120));
    }
}

/// A rollout with events and turn ids, and usage in `token_count`.
#[derive(Clone)]
pub struct Codex {
    pub session: String,
    pub turn_id: String,
    pub cwd: String,
    pub model: String,
    /// Each line is a second after the one before.
    pub time_ms: i64,
    pub rate_limits: Value,
    number: u32,
    counter: u64,
    total: Tokens,
    lines: String,
}

impl Codex {
    /// Ids sort by `number`, as real ones sort by time.
    pub fn new(number: u32) -> Codex {
        Codex::with(number, json!({}))
    }

    /// `meta` adds to the header or overrides it.
    pub fn with(number: u32, meta: Value) -> Codex {
        let session = format!("{number:08x}-c0de-7000-8000-000000000000");
        let base = json!({"id": session, "cwd": "/work/dev/billing", "originator": "codex_cli_rs", "cli_version": "0.133.0", "source": "cli", "git": {"branch": "main"}});
        let meta = merged(base, meta);
        let mut codex = Codex {
            session,
            turn_id: String::new(),
            cwd: meta["cwd"].as_str().unwrap().into(),
            model: "gpt-5.4".into(),
            time_ms: meta["timestamp"].as_str().map_or(START_MS, |time| {
                time.parse::<jiff::Timestamp>().unwrap().as_millisecond()
            }),
            rate_limits: Value::Null,
            number,
            counter: 0,
            total: Tokens::default(),
            lines: String::new(),
        };
        codex.line("session_meta", meta);
        codex
    }

    pub fn line(&mut self, kind: &str, payload: Value) -> &mut Self {
        self.lines += &format!(
            "{}\n",
            json!({"timestamp": tick(&mut self.time_ms), "type": kind, "payload": payload})
        );
        self
    }

    pub fn event(&mut self, kind: &str, fields: Value) -> &mut Self {
        self.line("event_msg", merged(json!({"type": kind}), fields))
    }

    pub fn item(&mut self, kind: &str, fields: Value) -> &mut Self {
        self.line("response_item", merged(json!({"type": kind}), fields))
    }

    /// Starts a turn.
    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.counter += 1;
        self.turn_id = format!("{:08x}-c0de-7000-8000-{:012x}", self.number, self.counter);
        self.event("task_started", json!({"turn_id": self.turn_id}));
        self.line(
            "turn_context",
            json!({"turn_id": self.turn_id, "cwd": self.cwd, "model": self.model}),
        );
        self.item(
            "message",
            json!({"role": "user", "content": [{"type": "input_text", "text": text}]}),
        );
        self.event("user_message", json!({"message": text}))
    }

    pub fn count(&mut self, tokens: Tokens) -> &mut Self {
        self.total = self.total + tokens;
        let usage = |tokens: Tokens| {
            json!({
                "input_tokens": tokens.input + tokens.cache_read + tokens.cache_write, "cached_input_tokens": tokens.cache_read,
                "cache_write_input_tokens": tokens.cache_write, "output_tokens": tokens.output, "reasoning_output_tokens": tokens.output / 4,
            })
        };
        let info =
            json!({"total_token_usage": usage(self.total), "last_token_usage": usage(tokens)});
        self.event(
            "token_count",
            json!({"info": info, "rate_limits": self.rate_limits}),
        )
    }

    /// Returns the call's id.
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.counter += 1;
        let id = format!("call_{:08x}{:012x}", self.number, self.counter);
        self.item(
            "function_call",
            json!({"name": tool, "arguments": arguments.to_string(), "call_id": id}),
        );
        id
    }

    pub fn output(&mut self, call: &str, output: &str) -> &mut Self {
        self.item(
            "function_call_output",
            json!({"call_id": call, "output": output}),
        )
    }

    pub fn command(&mut self, command: &str, output: &str, exit_code: i32) -> &mut Self {
        let call = self.call("exec_command", json!({"cmd": command}));
        self.output(
            &call,
            &format!(
                "Wall time: 1 seconds\nProcess exited with code {exit_code}\nOutput:\n{output}"
            ),
        );
        self.count(Tokens::new(700, 8000, 0, 80))
    }

    /// Ends the turn.
    pub fn reply(&mut self, text: &str, tokens: Tokens) -> &mut Self {
        self.item(
            "message",
            json!({"role": "assistant", "content": [{"type": "output_text", "text": text}]}),
        )
        .count(tokens);
        self.event(
            "task_complete",
            json!({"turn_id": self.turn_id, "last_agent_message": text}),
        )
    }
}

impl Transcript for Codex {
    fn path(&self) -> String {
        format!(
            ".codex/sessions/2026/12/01/rollout-2026-12-01T09-00-00-{}.jsonl",
            self.session
        )
    }

    fn take(&mut self) -> String {
        std::mem::take(&mut self.lines)
    }

    fn total(&self) -> Tokens {
        self.total
    }

    fn turn(&mut self, prompt: &str, output: &str) {
        self.prompt(prompt)
            .command("cargo test", output, 0)
            .reply("All done.", Tokens::new(300, 8700, 0, 140));
    }
}
