//! Shipping: what all sinks promise, and what is particular to each.

mod clickhouse;
mod commands;
mod contract;
mod fleet;
mod otlp;
mod traces;

use std::collections::BTreeSet;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use serde_json::Value;

use crate::support::*;

fn sink(name: &str, kind: &str, url: &str, more: &str) -> String {
    format!("[[sink]]\nname = \"{name}\"\ntype = \"{kind}\"\nurl = \"{url}\"\n{more}\n")
}

/// A home with so many turns of each agent, and the transcripts to go on with.
fn history(turns: usize) -> (Sandbox, Claude, Codex) {
    let (sandbox, mut claude, mut codex) = (Sandbox::new(), Claude::new(1), Codex::new(2));
    for _ in 0..turns {
        claude.turn("Fix the cart", "ok");
        codex.turn("Fix the invoice", "ok");
    }
    sandbox.save(&mut claude);
    sandbox.save(&mut codex);
    (sandbox, claude, codex)
}

/// The events, rows or spans in these requests.
fn records(requests: &[Request]) -> Vec<Value> {
    let decode = |request: &Request| match request.uri.path().ends_with("/v1/traces") {
        true => spans(
            &serde_json::to_value(ExportTraceServiceRequest::decode(&*request.body).unwrap())
                .unwrap(),
        ),
        false => ndjson(str::from_utf8(&request.body).unwrap().trim()),
    };
    requests.iter().flat_map(decode).collect()
}

/// The spans of a request in OTLP's JSON form, each with its attributes and its resource's as plain fields.
fn spans(request: &Value) -> Vec<Value> {
    let resource = &request["resourceSpans"][0];
    let flatten = |span: &Value| {
        let mut flat = span.clone();
        flat["id"] = span["spanId"].clone();
        for pair in [span, &resource["resource"]]
            .iter()
            .flat_map(|owner| owner["attributes"].as_array().unwrap())
        {
            flat[pair["key"].as_str().unwrap()] =
                match pair["value"].as_object().unwrap().iter().next().unwrap() {
                    (kind, number) if kind == "intValue" => {
                        number.as_str().unwrap().parse::<i64>().unwrap().into()
                    }
                    (_, value) => value.clone(),
                };
        }
        flat
    };
    resource["scopeSpans"][0]["spans"]
        .as_array()
        .into_iter()
        .flatten()
        .map(flatten)
        .collect()
}

fn ids(records: &[Value]) -> BTreeSet<String> {
    records
        .iter()
        .map(|record| record["id"].as_str().unwrap().to_owned())
        .collect()
}

/// The tokens of all requests among the records of any sink.
fn tokens(records: &[Value]) -> Tokens {
    let sum = |name| {
        records
            .iter()
            .filter_map(|span| span[format!("gen_ai.usage.{name}_tokens")].as_u64())
            .sum::<u64>()
    };
    let (read, written) = (sum("cache_read.input"), sum("cache_write.input"));
    total(records) + Tokens::new(sum("input") - read - written, read, written, sum("output"))
}

fn holds(request: &Request, text: &str) -> bool {
    memchr::memmem::find(&request.body, text.as_bytes()).is_some()
}

#[track_caller]
fn assert_says(said: &str, expected: &str) {
    assert!(said.contains(expected), "{expected:?} is not in: {said}");
}

#[track_caller]
fn assert_fails(ran: Ran, expected: &str) {
    assert_eq!(ran.code, Some(1), "{}", ran.stderr);
    assert_says(&(ran.stdout + &ran.stderr), expected);
}

/// A response whose lines are saved one at a time, with a rising output count.
fn growing_response(claude: &mut Claude, outputs: &[u64]) -> Vec<String> {
    let mut line = |(index, output): (usize, &u64)| {
        let usage = serde_json::json!({"input_tokens": 7, "cache_read_input_tokens": 500, "output_tokens": output});
        let message = serde_json::json!({
            "id": "msg_growing_0123456789", "model": claude.model, "content": [{"type": "text", "text": "Part"}],
            "stop_reason": (index + 1 == outputs.len()).then_some("end_turn"), "usage": usage,
        });
        claude
            .line(serde_json::json!({"type": "assistant", "message": message}))
            .take()
    };
    outputs.iter().enumerate().map(&mut line).collect()
}
