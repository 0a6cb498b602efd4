//! Each pricing rule, against a figure worked out from the published rates.

use serde_json::{Value, json};

use crate::support::{Claude, Codex, Sandbox, Tokens, fields};

const SMALL: Tokens = Tokens {
    input: 1000,
    cache_read: 10_000,
    cache_write: 0,
    output: 100,
};

fn at(date: &str) -> i64 {
    format!("{date}T12:00:00Z")
        .parse::<jiff::Timestamp>()
        .unwrap()
        .as_millisecond()
}

fn costs(sandbox: &Sandbox) -> Vec<Option<f64>> {
    fields(&sandbox.events(), "usage", "cost_usd")
        .iter()
        .map(Value::as_f64)
        .collect()
}

fn with_claude(model: &str, date: &str, tokens: Tokens, usage: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(1);
    claude.model = model.into();
    claude.time_ms = at(date);
    sandbox.save(claude.prompt("hi").respond(
        &[json!({"type": "text", "text": "ok"})],
        tokens,
        usage,
    ));
    sandbox
}

fn claude(model: &str, date: &str, tokens: Tokens, usage: Value) -> Option<f64> {
    costs(&with_claude(model, date, tokens, usage))[0]
}

fn plain(model: &str) -> Option<f64> {
    claude(model, "2026-12-01", SMALL, json!({}))
}

fn codex(model: &str, date: &str, tier: &str, tokens: Tokens) -> Option<f64> {
    let sandbox = Sandbox::new();
    let mut codex = Codex::new(1);
    codex.model = model.into();
    codex.time_ms = at(date);
    codex.event(
        "thread_settings_applied",
        json!({"thread_settings": {"service_tier": tier}}),
    );
    sandbox.save(codex.prompt("hi").reply("ok", tokens));
    costs(&sandbox)[0]
}

#[test]
fn cache_writes_cost_by_their_lifetime() {
    let split = json!({"cache_creation": {"ephemeral_5m_input_tokens": 4000, "ephemeral_1h_input_tokens": 6000}});
    // 1,000 x $3 + 20,000 x $0.30 + 4,000 x $3.75 + 6,000 x $6 + 500 x $15, for a million.
    assert_eq!(
        claude(
            "claude-sonnet-4-6",
            "2026-12-01",
            Tokens::new(1000, 20_000, 10_000, 500),
            split
        ),
        Some(0.0675)
    );
}

#[test]
fn a_long_context_reprices_the_whole_request_and_cached_input_counts() {
    let sonnet = |input| {
        claude(
            "claude-sonnet-4-5-20250929",
            "2026-12-01",
            Tokens::new(input, 199_000, 0, 1000),
            json!({}),
        )
    };
    // $3, $0.30 and $15 up to 200,000 tokens; then $6, $0.60 and $22.50.
    assert_eq!(sonnet(1000), Some(0.0777));
    assert_eq!(sonnet(1001), Some(0.147906));
    // Over 272,000 tokens: $5, $0.50 and $22.50.
    assert_eq!(
        codex(
            "gpt-5.4",
            "2026-12-01",
            "default",
            Tokens::new(100_000, 200_000, 0, 1000)
        ),
        Some(0.6225)
    );
}

#[test]
fn a_request_is_priced_at_its_own_date() {
    let opus = |date| {
        claude(
            "claude-opus-4-6",
            date,
            Tokens::new(300_000, 0, 0, 1000),
            json!({}),
        )
    };
    // The long-context rates, $10 and $37.50, ended on 2026-03-13.
    assert_eq!(
        [opus("2026-03-12"), opus("2026-03-13")],
        [Some(3.0375), Some(1.525)]
    );
    // A promotion at $4, $0.40 and $20 ended on 2026-11-30; then $5, $0.50 and $30, and twice that for priority.
    assert_eq!(
        codex("gpt-5.6-sol", "2026-11-30", "default", SMALL),
        Some(0.01)
    );
    assert_eq!(
        codex("gpt-5.6-sol", "2026-12-01", "default", SMALL),
        Some(0.013)
    );
    assert_eq!(
        codex("gpt-5.6-sol", "2026-12-01", "priority", SMALL),
        Some(0.026)
    );
}

#[test]
fn tiers_change_the_rates() {
    // Opus at $5, $0.50 and $25 is $0.0125.
    let opus = |model, usage| claude(model, "2026-12-01", SMALL, usage);
    assert_eq!(
        opus("claude-opus-4-6", json!({"speed": "fast"})),
        Some(0.075)
    );
    assert_eq!(
        opus("claude-opus-4-8", json!({"speed": "fast"})),
        Some(0.025)
    );
    assert_eq!(
        opus("claude-opus-4-8", json!({"service_tier": "priority"})),
        Some(0.0125)
    );
    assert_eq!(
        opus("claude-opus-4-8", json!({"inference_geo": "us"})),
        Some(0.01375)
    );
    // GPT-5.5 at $5, $0.50 and $30 is $0.013. Priority is 2.5 times that, and flex half.
    for date in ["2026-06-01", "2026-12-01"] {
        assert_eq!(codex("gpt-5.5", date, "priority", SMALL), Some(0.0325));
        assert_eq!(codex("gpt-5.5", date, "fast", SMALL), Some(0.0325));
        assert_eq!(codex("gpt-5.5", date, "flex", SMALL), Some(0.0065));
    }
}

#[test]
fn a_web_search_costs_a_cent() {
    let searches = json!({"server_tool_use": {"web_search_requests": 3}});
    assert_eq!(
        claude("claude-sonnet-4-6", "2026-12-01", SMALL, searches),
        Some(0.0375)
    );
}

#[test]
fn cloud_ids_and_listed_aliases_name_their_model() {
    // Sonnet at $3, $0.30 and $15. A regional Bedrock endpoint costs a tenth more.
    for model in [
        "claude-sonnet-4-6[1m]",
        "claude-sonnet-4-5@20250929",
        "claude-sonnet-4-20250514",
        "claude-sonnet-4.5",
        "anthropic/claude-sonnet-4.6",
        "anthropic/claude-3.7-sonnet:thinking",
        "openrouter/anthropic/claude-4.5-sonnet-20250929",
        "house-gateway/claude-sonnet-4-6",
        "claude-3-5-sonnet-v2@20241022",
        "global.anthropic.claude-sonnet-4-5-20250929-v1:0",
    ] {
        assert_eq!(plain(model), Some(0.0075), "{model}");
    }
    let regional = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
    assert_eq!(plain(regional), Some(0.00825));
    assert_eq!(
        plain(&format!(
            "arn:aws:bedrock:us-east-1:123456789012:inference-profile/{regional}"
        )),
        Some(0.00825)
    );
    // $1.75, $0.175 and $14.
    assert_eq!(
        codex("gpt-5.2-codex", "2026-12-01", "default", SMALL),
        Some(0.0049)
    );
}

#[test]
fn what_has_no_price_gets_no_guess() {
    for model in [
        "claude-sonnet-4-6-turbo",
        "claude-opus-4-10",
        "gpt-5.3-codex-spark",
        "codex-auto-review",
        "claude",
        "qwen/qwen3-coder",
        "gpt-oss-120b",
        "ollama/glm-4.7",
        "lm_studio/openai/gpt-5",
        "unsloth/glm-4.7",
        "z-ai/glm-4.7:free",
    ] {
        assert_eq!(plain(model), None, "{model}");
    }
    assert_eq!(
        claude(
            "claude-haiku-4-5",
            "2026-12-01",
            SMALL,
            json!({"speed": "fast"})
        ),
        None
    );
    assert_eq!(codex("gpt-5.5", "2026-12-01", "warp", SMALL), None);
}

#[test]
fn the_users_aliases_and_prices_apply_to_stored_history() {
    let sandbox = with_claude("house-model", "2026-12-01", SMALL, json!({}));
    assert_eq!(costs(&sandbox), [None]);
    std::fs::remove_dir_all(sandbox.path(".claude")).unwrap();
    sandbox.configure("[aliases]\nhouse-model = 'claude-sonnet-4-6'");
    assert_eq!(costs(&sandbox), [Some(0.0075)]);
    sandbox.configure("[prices]\nhouse-model = { input = 2, cache_read = 0.1, output = 10 }");
    assert_eq!(costs(&sandbox), [Some(0.004)]);
}

#[test]
fn recent_models_have_their_published_rates() {
    // 1,000 x $4 + 10,000 x $0.20 + 100 x $20, for a million; 10% more in a Bedrock region.
    assert_eq!(
        (
            plain("claude-opus-5-6"),
            plain("us.anthropic.claude-opus-5-6-v1:0")
        ),
        (Some(0.008), Some(0.0088))
    );
    // 1,000 x $16 + 10,000 x $0.80 + 100 x $80.
    assert_eq!(
        codex("gpt-6.3-astra", "2027-01-02", "priority", SMALL),
        Some(0.032)
    );
}

#[test]
fn an_own_price_can_cover_searches_and_a_filter_finds_a_clouds_id() {
    let searches = json!({"server_tool_use": {"web_search_requests": 3}});
    let sandbox = with_claude(
        "eu.house.large",
        "2026-12-01",
        Tokens::new(100_000, 0, 0, 0),
        searches,
    );
    sandbox
        .configure("[prices]\n'eu.house.large' = { input = 2, output = 10, web_search = 0.02 }\n");
    assert_eq!(
        sandbox.json(&["usage", "--model", "large"])["totals"]["cost_usd"],
        0.26
    );
}

#[test]
fn other_makers_and_hosts_have_their_own_rates() {
    for (model, expected) in [
        // $5.50, $0.55 and $33 in a Bedrock region; $5, $0.50 and $30 on the global endpoint.
        ("openai.gpt-5.5", 0.0143),
        ("bedrock/global.openai.gpt-5.5", 0.013),
        // Six times $5, $0.50 and $25.
        ("anthropic/claude-opus-4.6-fast", 0.075),
        // $0.60, $0.11 and $2.20.
        ("z-ai/glm-4.7", 0.00192),
        // $10, $1 and $50, which only LiteLLM lists.
        ("claude-mythos-5", 0.025),
    ] {
        assert_eq!(plain(model), Some(expected), "{model}");
    }
    // Six times $10, $1 and $50.
    assert_eq!(
        codex("gpt-6-astra", "2026-12-01", "ultrafast", SMALL),
        Some(0.15)
    );
}

#[test]
fn geminis_pro_models_cost_more_over_200_000_tokens() {
    let cost = |model, input| {
        claude(
            model,
            "2027-01-02",
            Tokens::new(input, 0, 0, 1000),
            json!({}),
        )
    };
    // $2 and $12, then $4 and $18.
    for model in ["gemini-3.1-pro-preview-customtools", "gemini-pro-latest"] {
        assert_eq!(cost(model, 200_000), Some(0.412), "{model}");
        assert_eq!(cost(model, 200_001), Some(0.818004), "{model}");
    }
    // $2.50 and $15.
    assert_eq!(cost("google/gemini-2.5-pro", 300_000), Some(0.765));
}

#[test]
fn gpt_6_keeps_its_cache_for_half_an_hour() {
    let was_idle = |model: &str, minutes: i64| {
        let sandbox = Sandbox::new();
        let mut codex = Codex::new(1);
        codex.model = model.into();
        let uncached = Tokens::new(50_000, 0, 0, 100);
        codex.prompt("one").reply("ok", uncached);
        codex.time_ms += minutes * super::MINUTE;
        sandbox.save(codex.prompt("two").reply("ok", uncached));
        let report = sandbox.json(&["usage", "--by", "session"]);
        report["rows"][0]["rebuilds"]["idle"].as_f64().unwrap() > 0.0
    };
    assert!(was_idle("gpt-5.5", 20));
    assert!(!was_idle("gpt-6-astra", 20));
    assert!(was_idle("gpt-6-astra", 31));
}
