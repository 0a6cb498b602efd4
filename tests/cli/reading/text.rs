//! What becomes of text on its way into the store.

use serde_json::json;

use super::SOME;
use crate::support::*;

fn token() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

#[test]
fn a_secret_is_stored_nowhere() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let mut codex = Codex::new(2);
    let text = format!("use {} and TICKET-4711", token());
    claude
        .prompt(&text)
        .tool(
            "Bash",
            json!({"command": text, "env": {"password": "sw0rdfish"}}),
            &text,
            false,
        )
        .reply(&text, SOME);
    claude.line(json!({"type": "ai-title", "aiTitle": text}));
    codex
        .prompt(&text)
        .command(&text, &text, 1)
        .event("task_complete", json!({"error": text}));
    sandbox.save(&mut claude);
    sandbox.save(&mut codex);
    sandbox.configure("[mask]\npatterns = ['TICKET-(\\d+)']\n");
    let events = sandbox.events();
    assert_eq!(
        fields(&events, "prompt", "text"),
        ["use [masked:github-token] and TICKET-[masked:custom]"; 2]
    );
    for secret in [&token(), "TICKET-4711", "sw0rdfish"] {
        assert!(
            !json!(events).to_string().contains(secret) && !sandbox.stores(secret),
            "{secret}"
        );
    }
}

#[test]
fn long_output_keeps_its_head_and_tail_and_is_masked_before_it_is_cut() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.turn(
        "Go",
        &format!(
            "head {} {} {} 끝",
            "x".repeat(60),
            token(),
            "가".repeat(500)
        ),
    );
    sandbox.save(&mut claude);
    sandbox.configure("[store]\nmax_tool_bytes = 200\n");
    let output = fields(&sandbox.events(), "tool_result", "output")[0]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        output.starts_with("head x")
            && output.ends_with("가 끝")
            && output.contains("cut by argos"),
        "{output}"
    );
    assert!(output.len() <= 200 && !output.contains("ghp_"), "{output}");
}

#[test]
fn images_are_not_kept() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    let call = claude.prompt("Look").call("Read", json!({}), SOME);
    let content = json!([{"type": "image", "source": {"data": "UElYRUxT"}}, {"type": "text", "text": "A cat"}]);
    claude.line(json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": call, "content": content}]}}));
    sandbox.save(&mut claude);
    assert_eq!(
        fields(&sandbox.events(), "tool_result", "output"),
        ["[image]\nA cat"]
    );
}

#[test]
fn without_content_only_the_figures_are_kept() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.turn("Whisper", "Murmur");
    claude.line(json!({"type": "ai-title", "aiTitle": "Rumour"}));
    sandbox.save(&mut claude);
    sandbox.configure("[store]\ncontent = \"none\"\n");
    let events = sandbox.events();
    assert_eq!(
        (total(&events), of_kind(&events, "prompt").len()),
        (claude.total(), 1)
    );
    for text in ["Whisper", "Murmur", "Rumour", "cargo test", "All done"] {
        assert!(!sandbox.stores(text), "{text}");
    }
}
