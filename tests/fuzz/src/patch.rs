//! The input is both a shell script that may hold patches, and its output.
#![no_main]

use serde_json::json;

libfuzzer_sys::fuzz_target!(|script: &str| {
    let arguments = json!({"cmd": script});
    let call = json!({"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": arguments.to_string()});
    let output = json!({"type": "function_call_output", "call_id": "c", "output": script});
    let lines =
        [call, output].map(|item| json!({"type": "response_item", "payload": item}).to_string());
    argos_fuzz::parse("codex", lines.join("\n").as_bytes());
    argos_fuzz::agent("codex").diff("exec_command", &arguments);
});
