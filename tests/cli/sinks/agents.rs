//! What the sinks get of each agent in the registry, and how spans mark usage that is no plain request.

use std::collections::BTreeMap;

use super::*;
use crate::reading::fixture::Fixture;

for_each_sink!(each_agent_arrives_exactly_under_its_name_and_without_text);

/// The fixtures have it in every text and title.
const IN_EVERY_TEXT: &str = "lighthouse";

/// What a backfill sends to a sink with these settings.
fn shipped(sandbox: &Sandbox, kind: &str, more: &str) -> Vec<Request> {
    let receiver = Receiver::start(|_| 200);
    sandbox.configure(&sink("a", kind, &receiver.url, more));
    sandbox.run(&["backfill"]);
    receiver.requests()
}

/// One record for each id. Of a request's rows, ClickHouse keeps the one of the highest version.
fn kept(mut records: Vec<Value>) -> Vec<Value> {
    records.sort_by_key(|record| record["counted"].as_u64());
    let by_id: BTreeMap<_, _> = records
        .into_iter()
        .map(|record| (record["id"].to_string(), record))
        .collect();
    by_id.into_values().collect()
}

fn each_agent_arrives_exactly_under_its_name_and_without_text(kind: &str) {
    let name_field = if kind == "otlp" {
        "argos.agent"
    } else {
        "agent"
    };
    let has_text = |request: &Request| holds(request, IN_EVERY_TEXT);
    for fixture in Fixture::all() {
        let requests = shipped(&fixture.sandbox(), kind, "");
        let records = kept(records(&requests));
        let got = tokens(&records);
        let totals = json!({
            "input": got.input, "cache_read": got.cache_read,
            "cache_write": got.cache_write, "output": got.output,
        });
        assert_eq!(totals, fixture.totals);
        for record in &records {
            assert_eq!(record[name_field], fixture.agent.name().as_str());
        }
        assert!(!requests.iter().any(has_text));

        let with_content = shipped(&fixture.sandbox(), kind, "content = true");
        assert!(with_content.iter().any(has_text));
    }
}

#[test]
fn spans_mark_unlogged_and_unfinished_usage() {
    let sandbox = Sandbox::new();
    let mut plain = Claude::new(1);
    plain
        .prompt("Tidy up")
        .reply("Done", Tokens::new(10, 0, 0, 40));
    sandbox.save(&mut plain);
    // Only the total that the process leaves tells of the request for a title.
    let total = json!({
        "type": "cost-state", "sessionId": plain.session, "startTime": 1_796_115_600_000_u64,
        "modelUsage": {
            "claude-sonnet-4-6": {"inputTokens": 10, "outputTokens": 40},
            "claude-haiku-4-5": {"inputTokens": 700, "outputTokens": 30},
        },
    });
    sandbox.append(plain.path(), format!("{total}\n"));
    let mut cut = Claude::new(2);
    sandbox.save(cut.prompt("Explain"));
    let lines = growing_response(&mut cut, &[1, 90]);
    sandbox.append(cut.path(), &lines[0]);
    sandbox.save(cut.prompt("Never mind"));

    let mut marks = BTreeMap::new();
    for span in records(&shipped(&sandbox, "otlp", "")) {
        if let Some(output) = span["gen_ai.usage.output_tokens"].as_u64() {
            let mark = |name| span[format!("argos.request.{name}")].clone();
            marks.insert(
                output,
                json!({"unlogged": mark("unlogged"), "unfinished": mark("unfinished")}),
            );
        }
    }
    let expected = json!({
        "40": {"unlogged": null, "unfinished": null},
        "30": {"unlogged": true, "unfinished": null},
        "1": {"unlogged": null, "unfinished": true},
    });
    assert_eq!(json!(marks), expected);
}
