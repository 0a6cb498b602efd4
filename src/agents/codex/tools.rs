//! Tool calls, their results, and the edits that they apply.

use std::borrow::Cow;

use super::outputs;
use super::record::{Arguments, FileEdit, JsonOutput, McpResult, Part, Payload};
use super::state::{Activity, CodexParser, Timed};
use crate::agents::calls::{Caller, Change, OpenCall, call_identity, lines, mcp_server};
use crate::agents::emitter::{Emitter, Text};
use crate::agents::patch;
use crate::event::{Body, Id, Operation, Time, ToolCall, ToolResult};
use crate::json::{self, Str, StrOr};
use crate::project::resolve;

const MAX_RUNNING: usize = 16;

fn is_shell(tool: &str) -> bool {
    matches!(
        tool,
        "shell"
            | "local_shell"
            | "shell_command"
            | "exec_command"
            | "container.exec"
            | "Bash"
            | "Shell"
    )
}

fn has_exit_code(tool: &str) -> bool {
    is_shell(tool) || matches!(tool, "apply_patch" | "write_stdin")
}

/// The script that a command runs: the command itself, or the argument of `bash -lc`.
fn script<'a>(command: &StrOr<'a, Vec<Str<'a>>>) -> Cow<'a, str> {
    match command.other.as_slice() {
        [] => command.string.text(),
        [_, .., flag, script]
            if ["-c", "-lc", "-Command", "/c"]
                .iter()
                .any(|known| flag == known) =>
        {
            script.text()
        }
        words => words
            .iter()
            .map(|word| word.text())
            .collect::<Vec<_>>()
            .join(" ")
            .into(),
    }
}

/// A skill that the model picks is only a command that reads its `SKILL.md`.
fn skill_read_by(command: &str) -> Option<String> {
    let reads = ["cat ", "sed ", "head ", "nl ", "Get-Content "]
        .iter()
        .any(|program| command.starts_with(program));
    if !reads {
        return None;
    }
    let (folder, _) = command.lines().next()?.split_once("/SKILL.md")?;
    folder
        .rsplit(['/', ' ', '"', '\''])
        .next()
        .map(str::to_owned)
}

fn texts<'a>(parts: &[Part<'a>]) -> Vec<Str<'a>> {
    parts
        .iter()
        .map(|part| {
            if part.kind.0.ends_with(b"image") {
                Str(b"[image]")
            } else {
                part.text
            }
        })
        .collect()
}

fn is_nested(call_id: &str) -> bool {
    call_id.starts_with("exec-")
}

/// A call made by a code-mode script. It leaves one item, when it ends.
struct NestedCall<'a> {
    call: ToolCall,
    input: Text<'a>,
    failed: bool,
    output: &'a [Str<'a>],
}

impl FileEdit<'_> {
    fn change(&self, path: String) -> Change {
        let count = |sign: &[u8]| {
            lines(self.diff)
                .skip_while(|line| line.starts_with(b"--- ") || line.starts_with(b"+++ "))
                .filter(|line| line.starts_with(sign))
                .count() as u64
        };
        let whole = || lines(self.content).count() as u64;
        match (self.kind.0, self.move_path.owned()) {
            (b"add", _) => Change {
                path,
                op: Operation::Add,
                added: whole(),
                ..Change::default()
            },
            (b"delete", _) => Change {
                path,
                op: Operation::Delete,
                removed: whole(),
                ..Change::default()
            },
            (_, Some(target)) => Change {
                path: target,
                op: Operation::Move,
                from: Some(path),
                added: count(b"+"),
                removed: count(b"-"),
            },
            _ => Change {
                path,
                op: Operation::Update,
                from: None,
                added: count(b"+"),
                removed: count(b"-"),
            },
        }
    }

    fn as_patch(&self, path: &str) -> String {
        match self.kind.0 {
            b"add" => self
                .content
                .text()
                .lines()
                .fold(format!("*** Add File: {path}\n"), |patch, line| {
                    patch + "+" + line + "\n"
                }),
            b"delete" => format!("*** Delete File: {path}\n"),
            _ => format!(
                "*** Update File: {path}\n{}\n",
                self.diff.text().trim_end_matches('\n')
            ),
        }
    }
}

impl CodexParser {
    pub(super) fn tool_call(&mut self, item: &Payload, out: &mut Emitter) {
        self.note_activity(Activity::Work(self.time_ms));
        let name = match (item.kind.0, item.namespace.text()) {
            (b"local_shell_call", _) => "local_shell".into(),
            (b"tool_search_call", _) => "tool_search".into(),
            (_, server) if server.starts_with("mcp__") => {
                format!("{}__{}", server.trim_end_matches('_'), item.name.text())
            }
            _ => item.name.text().into_owned(),
        };
        // `arguments` is mostly a string that holds JSON, which may be malformed.
        let quoted: Option<Str> = json::parse(item.arguments.0);
        let mut unquoted = Vec::new();
        json::unescape_into(quoted.unwrap_or_default().0, &mut unquoted);
        let source = if quoted.is_some() {
            unquoted.trim_ascii()
        } else if item.action.is_null() {
            item.arguments.0
        } else {
            item.action.0
        };
        let parsed: Option<Arguments> = json::parse(source);
        let freeform = [quoted.unwrap_or(item.input)];
        let input = if parsed.is_some() {
            Text::Json(source)
        } else {
            Text::Escaped(&freeform)
        };
        let arguments = parsed.unwrap_or_default();

        let call_id = item.call_id.or(item.id).text().into_owned();
        let mut call = ToolCall {
            call_id: call_id.clone(),
            name: name.clone(),
            mcp_server: mcp_server(&name),
            runs_script: name == "exec",
            ..ToolCall::default()
        };
        let mut open = OpenCall {
            call_id,
            name,
            started_ms: self.time_ms,
            id_time_ms: self.id_time().0,
            ..OpenCall::default()
        };

        self.read_arguments(&arguments, freeform[0], &mut call, &mut open, out);
        let context = self.context(out);
        out.emit(
            &context,
            self.time(),
            self.identity(&open),
            Body::ToolCall(call),
            input,
        );
        self.calls.open(open);
    }

    /// Takes from a call's arguments what its event and its result need.
    fn read_arguments(
        &self,
        arguments: &Arguments,
        freeform: Str,
        call: &mut ToolCall,
        open: &mut OpenCall,
        out: &Emitter,
    ) {
        let folder = || {
            resolve(
                &self.cwd,
                &arguments
                    .workdir
                    .or(arguments.working_directory)
                    .or(Str(b"."))
                    .text(),
            )
        };
        match open.name.as_str() {
            "apply_patch" => {
                open.changes = patch::changes(
                    &arguments.input.or(arguments.patch).or(freeform).text(),
                    &self.cwd,
                )
            }
            "write_stdin" => {
                let running = self
                    .processes
                    .running
                    .iter()
                    .find(|(process, _)| Some(*process) == arguments.process);
                call.polls_call_id = running.map(|(_, call_id)| call_id.clone());
            }
            "spawn_agent" => call.subagent_type = arguments.agent_type.or(Str(b"default")).owned(),
            tool if is_shell(tool) => {
                let has_cmd = !arguments.cmd.string.is_empty() || !arguments.cmd.other.is_empty();
                let script = script(if has_cmd {
                    &arguments.cmd
                } else {
                    &arguments.command
                });
                call.command = out.brief(&script);
                call.skill = skill_read_by(&script);
                open.command_lines = 1 + memchr::memchr_iter(b'\n', script.as_bytes()).count();
                if script.contains(patch::BEGIN) {
                    open.changes = patch::changes(&script, &folder());
                }
            }
            _ => {}
        }
    }

    fn identity(&self, call: &OpenCall) -> Id {
        call_identity(self.namespace(), &call.call_id, Time(call.id_time_ms))
    }

    /// The provider runs a search itself, so it has no result and often no id.
    pub(super) fn web_search(&mut self, item: &Payload, out: &mut Emitter) {
        let context = self.context(out);
        let id = self.timed_id(Timed::Search);
        let call = ToolCall {
            call_id: item.id.owned().unwrap_or_else(|| id.to_string()),
            name: "web_search".into(),
            ..ToolCall::default()
        };
        out.emit(
            &context,
            self.time(),
            id,
            Body::ToolCall(call),
            Text::Json(item.action.0),
        );
    }

    pub(super) fn tool_output(&mut self, item: &Payload, out: &mut Emitter) {
        let mut parts = if item.output.other.is_empty() {
            vec![item.output.string]
        } else {
            texts(&item.output.other)
        };
        // A script's `notify` writes an output too, before or after the real one.
        if item.name == "exec" && !parts[0].0.starts_with(b"Script ") {
            return;
        }
        self.note_activity(Activity::Work(self.time_ms));
        let call_id = item.call_id.text();
        let known = self.calls.close(&call_id);
        let mut result = ToolResult {
            call_id: call_id.to_string(),
            ..ToolResult::default()
        };
        if let Some(call) = &known {
            result.name = Some(call.name.clone());
            if !self.is_bare {
                result.duration_ms = Some(call.duration_ms(self.time()));
            }
        }
        let call = known.unwrap_or_else(|| OpenCall {
            call_id: call_id.into(),
            name: "shell".into(),
            started_ms: self.time_ms,
            id_time_ms: self.id_time().0,
            ..OpenCall::default()
        });
        let whole = parts[0];
        let mut unquoted = Vec::new();
        let mut process = None;
        if has_exit_code(&call.name) {
            let mut header = outputs::header(whole, call.command_lines);
            // A patch that is caught inside a command has its own header after the command's.
            if header.exit_code.or(header.process).is_none() {
                header = outputs::header(header.body, 0);
            }
            result.exit_code = header.exit_code;
            process = header.process;
            parts[0] = header.body;
        }
        if result.exit_code.or(process).is_none()
            && parts[0].0.starts_with(b"{")
            && (has_exit_code(&call.name) || call.name == "spawn_agent")
        {
            json::unescape_into(parts[0].0, &mut unquoted);
            let output: JsonOutput = json::Raw(&unquoted).parse();
            result.subagent_session_id = output.agent_id.owned();
            result.duration_ms = result.duration_ms.or(output
                .metadata
                .seconds
                .map(|seconds| (seconds * 1000.0) as u64));
            if output.metadata.exit_code.is_some() {
                result.exit_code = output.metadata.exit_code;
                parts[0] = output.output;
            }
        }
        if let Some((_, thread)) = self
            .processes
            .spawned
            .take_if(|(spawner, _)| *spawner == call.call_id)
        {
            result.subagent_session_id = Some(thread);
        }
        if let Some(process) = process
            && is_shell(&call.name)
        {
            self.processes
                .running
                .insert(0, (process, call.call_id.clone()));
            self.processes.running.truncate(MAX_RUNNING);
        }
        let refused = || {
            outputs::is_refusal(whole)
                || process.is_none() && outputs::is_refusal(parts[0])
                || self.is_bare && whole.0.starts_with(b"error: ")
        };
        result.failed = call.failed || result.exit_code.map_or_else(refused, |code| code != 0);

        result.is_still_running =
            is_shell(&call.name) && !result.failed && result.exit_code.is_none();

        let context = self.context(out);
        let identity = self.identity(&call);
        let time = self.time();
        out.emit(
            &context,
            time,
            identity.with("result"),
            Body::ToolResult(result),
            Text::Escaped(&parts),
        );
        if !call.changes.is_empty() {
            self.emit_applied(call, &parts, out);
        }
    }

    /// Emits those of a call's changes that its output reports as applied.
    fn emit_applied(&mut self, mut call: OpenCall, output: &[Str], out: &mut Emitter) {
        let output: Vec<_> = output.iter().map(|part| part.text()).collect();
        patch::keep_applied(&mut call.changes, &output.join("\n"));
        let context = self.context(out);
        let identity = self.identity(&call);
        // A script may patch one file twice.
        let mut patched = foldhash::HashSet::default();
        for (index, change) in (0..).zip(call.changes) {
            let id = if patched.insert(Id::of(&change.path)) {
                identity
            } else {
                identity.with_number(index)
            };
            change.emit(out, &context, self.time(), id, Caller::Model(&call.call_id));
        }
    }

    /// Codex's own account of a patch, which replaces ours.
    pub(super) fn patch_ended(&mut self, item: &Payload, out: &mut Emitter) {
        let call_id = item.call_id.or(item.id).text();
        let applied =
            item.success.unwrap_or(true) && (item.status.is_empty() || item.status == "completed");
        let mut edits: Vec<_> = item
            .changes
            .0
            .iter()
            .map(|(path, edit)| (resolve(&self.cwd, &path.text()), edit))
            .collect();
        edits.sort_by(|a, b| a.0.cmp(&b.0));
        if is_nested(&call_id) {
            let mut files = String::new();
            if out.keeps_text() {
                files.extend(edits.iter().map(|(path, edit)| edit.as_patch(path)));
            }
            let input = format!("{}\n{}*** End Patch\n", patch::BEGIN, files);
            let call = ToolCall {
                name: "apply_patch".into(),
                ..ToolCall::default()
            };
            let nested = NestedCall {
                call,
                input: Text::Plain(&input),
                failed: !applied,
                output: &[],
            };
            self.nested(item, nested, out);
        }
        let mut started = self.id_time();
        if let Some(call) = self.calls.get(&call_id) {
            call.changes.clear();
            started = Time(call.id_time_ms);
        }
        let context = self.context(out);
        if !applied {
            return;
        }
        let identity = call_identity(self.namespace(), &call_id, started);
        let caller = if is_nested(&call_id) {
            Caller::Script(&call_id)
        } else {
            Caller::Model(&call_id)
        };
        for (path, edit) in edits {
            edit.change(path)
                .emit(out, &context, self.time(), identity, caller);
        }
    }

    pub(super) fn mcp_ended(&mut self, item: &Payload, out: &mut Emitter) {
        let outer: McpResult = item.result.parse();
        let inner: Option<McpResult> = json::parse(outer.ok.0);
        let result = inner.as_ref().unwrap_or(&outer);
        let failed = result.is_error || !outer.error.is_empty() || item.status == "failed";
        let call_id = item.call_id.or(item.id).text();
        if is_nested(&call_id) {
            let invocation: Option<Payload> = json::parse(item.invocation.0);
            let Payload {
                server,
                tool,
                arguments,
                ..
            } = invocation.as_ref().unwrap_or(item);
            let call = ToolCall {
                name: format!("mcp__{}__{}", server.text(), tool.text()),
                mcp_server: server.owned(),
                ..ToolCall::default()
            };
            let nested = NestedCall {
                call,
                input: Text::Json(arguments.0),
                failed,
                output: &texts(&result.content),
            };
            self.nested(item, nested, out);
        } else if let Some(call) = self.calls.get(&call_id) {
            call.failed = failed;
        }
    }

    /// Outside a script, a command's item only repeats its call and output.
    pub(super) fn command_ended(&mut self, item: &Payload, out: &mut Emitter) {
        if item.id.0.starts_with(b"exec-") {
            let script = script(&item.command.parse());
            let call = ToolCall {
                name: "exec_command".into(),
                command: out.brief(&script),
                skill: skill_read_by(&script),
                ..ToolCall::default()
            };
            let input = serde_json::json!({ "cmd": script }).to_string();
            let failed = item
                .exit_code
                .map_or(item.status != "completed", |code| code != 0);
            let nested = NestedCall {
                call,
                input: Text::Json(input.as_bytes()),
                failed,
                output: &[item.aggregated_output],
            };
            self.nested(item, nested, out);
        }
    }

    pub(super) fn subagent_started(&mut self, item: &Payload) {
        if item.activity == "started" {
            self.processes.spawned = item.id.owned().zip(item.agent_thread_id.owned());
        }
    }

    fn nested(&mut self, item: &Payload, nested: NestedCall, out: &mut Emitter) {
        let NestedCall {
            call,
            input,
            failed,
            output,
        } = nested;
        let call_id = item.call_id.or(item.id).text().into_owned();
        let context = self.context(out);
        let ended = self.time();
        let duration_ms = item
            .duration
            .as_ref()
            .map(|duration| duration.seconds * 1000 + duration.nanoseconds / 1_000_000);
        let started = Time(ended.0 - duration_ms.unwrap_or(0) as i64);
        let id = call_identity(self.namespace(), &call_id, self.id_time());
        let name = Some(call.name.clone());
        let result = ToolResult {
            call_id: call_id.clone(),
            name,
            failed,
            nested: true,
            exit_code: item.exit_code,
            is_still_running: is_shell(&call.name) && !failed && item.exit_code.is_none(),
            duration_ms,
            ..ToolResult::default()
        };
        out.emit(
            &context,
            started,
            id,
            Body::ToolCall(ToolCall {
                call_id,
                nested: true,
                ..call
            }),
            input,
        );
        out.emit(
            &context,
            ended,
            id.with("result"),
            Body::ToolResult(result),
            Text::Escaped(output),
        );
    }
}
