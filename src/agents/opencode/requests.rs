//! The tokens of a request, out of its `step-finish` part.

use super::record::{Counts, Message};
use crate::event::{Id, Provider, Recorded, Tokens, Usage};
use crate::pricing::region_of;

pub fn usage(request_id: Id, message: &Message, counts: &Counts) -> Usage {
    let provider = message.provider.text();
    Usage {
        request_id,
        model: message.model.owned().unwrap_or_else(|| "unknown".into()),
        tokens: tokens(counts),
        region: region_of(&provider),
        side_request: message.is_summary,
        provider: provider_named(&provider),
        recorded: Recorded::AfterResponse,
        ..Usage::default()
    }
}

/// Newer versions leave reasoning out of `output`. Only the total tells which kind a part is.
fn tokens(counts: &Counts) -> Tokens {
    let context = counts.input + counts.cache.read + counts.cache.write;
    let mut output = counts.output;
    if counts.total == Some(context + output + counts.reasoning) {
        output += counts.reasoning;
    }
    Tokens {
        input: counts.input as i64,
        cache_read: counts.cache.read as i64,
        cache_write: counts.cache.write as i64,
        output: output as i64,
        reasoning: counts.reasoning as i64,
        ..Tokens::default()
    }
}

fn provider_named(name: &str) -> Provider {
    match name {
        "anthropic" => Provider::Anthropic,
        "amazon-bedrock" => Provider::Bedrock,
        "google-vertex" | "google-vertex-anthropic" => Provider::Vertex,
        "openai" | "azure" => Provider::OpenAi,
        "google" => Provider::Google,
        _ => Provider::Unknown,
    }
}
