//! Estimates a response's output tokens from its size. `docs/bill.md` has the calibration.

use super::record::{Block, Message};

/// Tokens for each byte of escaped JSON.
const TEXT_RATE: f64 = 0.27;
const THINKING_RATE: f64 = 0.25;
const CALL_RATE: f64 = 0.31;
/// The markup around a call's input.
const TOKENS_PER_CALL: f64 = 61.0;
/// What a signature holds beside the thinking.
const SIGNATURE_OVERHEAD: usize = 170;
/// A count that was taken as a response began is lower than this.
const MIN_LATE_COUNT: i64 = 40;

/// The output of a response up to this line, given the estimate for its lines before.
pub fn output_with(message: &Message, before: i64) -> i64 {
    let blocks: f64 = message.content.other.iter().map(tokens_in).sum();
    let line = blocks + message.content.string.0.len() as f64 * TEXT_RATE;
    let estimate = before.saturating_add(line.round() as i64);
    // Some versions write the final count and leave out the reason for the stop.
    let count = message.usage.output as i64;
    if count >= MIN_LATE_COUNT.max(estimate / 2) {
        before.max(count)
    } else {
        estimate
    }
}

fn tokens_in(block: &Block) -> f64 {
    match block.kind.0 {
        b"text" => block.text.0.len() as f64 * TEXT_RATE,
        b"thinking" => {
            // The signature is the whole thinking in base64, also where the text is left out.
            let signed = (block.signature.0.len() * 3 / 4).saturating_sub(SIGNATURE_OVERHEAD);
            block.thinking.0.len().max(signed) as f64 * THINKING_RATE
        }
        b"tool_use" | b"server_tool_use" => {
            block.input.0.len() as f64 * CALL_RATE + TOKENS_PER_CALL
        }
        _ => 0.0,
    }
}
