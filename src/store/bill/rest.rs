//! What is left of a total once the recorded requests are taken from it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::event::{SessionTotal, Tokens, Usage};

/// Tokens by the name of their model.
pub type ByModel<'a> = BTreeMap<&'a str, Tokens>;

/// Whether one holds at least the other's input, cache reads, cache writes and output.
pub fn covers(whole: Tokens, part: Tokens) -> bool {
    let left = whole - part;
    left.input >= 0 && left.cache_read >= 0 && left.cache_write >= 0 && left.output >= 0
}

/// For each model, what `total` has beyond `before` and `recorded`. `None` if it does not hold
/// all of those, as after a kill: then it proves nothing.
pub fn rest(
    total: &SessionTotal,
    before: Option<&SessionTotal>,
    recorded: &ByModel,
) -> Option<Vec<Usage>> {
    let mut shares = total.models.clone();
    let mut left = total.tokens();
    for earlier in before.iter().flat_map(|before| &before.models) {
        left = left - earlier.tokens;
        if let Some(share) = shares.iter_mut().find(|share| share.model == earlier.model) {
            share.tokens = share.tokens - earlier.tokens;
        }
    }
    for &tokens in recorded.values() {
        left = left - tokens;
    }
    if !covers(left, Tokens::default()) {
        return None;
    }
    take_recorded(&mut shares, recorded);

    // Where names did not match, the shares are too much. The largest gives way.
    shares.sort_by_key(|share| size(share.tokens));
    left = left.max(Tokens::default());
    for share in &mut shares {
        let mut tokens = share.tokens.max(Tokens::default()).min(left);
        tokens.cache_write_1h = tokens.cache_write_1h.min(tokens.cache_write);
        tokens.reasoning = tokens.reasoning.min(tokens.output);
        left = left - tokens;
        share.tokens = tokens;
    }
    shares.retain(|share| !share.tokens.is_zero());
    Some(shares)
}

fn size(tokens: Tokens) -> i64 {
    tokens.context().saturating_add(tokens.output)
}

/// A total names the model that was asked for, and a request the one that answered. Behind a
/// gateway these differ, so models without a namesake are paired by size, under the answer's name.
fn take_recorded(shares: &mut [Usage], recorded: &ByModel) {
    let mut recorded: Vec<_> = recorded.iter().collect();
    recorded.retain(|(_, tokens)| !tokens.is_zero());
    recorded.sort_by_key(|(_, tokens)| Reverse(size(**tokens)));
    let is_recorded = |share: &Usage| recorded.iter().any(|(model, _)| **model == share.model);
    for &(&model, &tokens) in &recorded {
        let namesake = shares.iter().position(|share| share.model == model);
        let unpaired = (0..shares.len())
            .filter(|&index| !is_recorded(&shares[index]) && covers(shares[index].tokens, tokens))
            .max_by_key(|&index| size(shares[index].tokens));
        if let Some(index) = namesake.or(unpaired) {
            shares[index].model = model.into();
            shares[index].tokens = shares[index].tokens - tokens;
        }
    }
}
