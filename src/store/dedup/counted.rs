//! What was counted for a request, and the events that lead from one such state to the next.

use std::cmp::Ordering;

use minicbor::{Decode, Encode};

use crate::event::{Completion, Id, Tokens, Usage};

/// What was counted so far for a request.
#[derive(Clone, PartialEq, Encode, Decode)]
pub struct Counted {
    #[n(0)]
    pub tokens: Tokens,
    #[n(1)]
    pub revision: u64,
    #[n(2)]
    completion: Completion,
    #[n(3)]
    billed_as: BilledAs,
}

/// What the tokens stand under in a sum by model or by price.
#[derive(Clone, PartialEq, Encode, Decode)]
struct BilledAs {
    #[n(0)]
    model: String,
    #[n(1)]
    tier: Option<String>,
    #[n(2)]
    region: Option<String>,
}

/// An event that revises a request.
pub struct Difference {
    pub id: Id,
    pub usage: Usage,
}

/// The events of one revision.
pub struct Revision {
    /// Where the request passes to another model or price: all of it, taken from the old one.
    pub take_back: Option<Difference>,
    pub difference: Difference,
}

impl Counted {
    /// The request's counts as of this event.
    pub fn of(usage: &Usage) -> Counted {
        Counted {
            tokens: usage.whole(),
            revision: usage.revision,
            completion: usage.completion,
            billed_as: BilledAs {
                model: usage.model.clone(),
                tier: usage.tier.clone(),
                region: usage.region.clone(),
            },
        }
    }

    fn is_void(&self) -> bool {
        self.tokens.is_zero() && self.completion.is_finished()
    }

    /// What is counted once `stated` is taken in.
    pub fn revised_by(&self, mut stated: Counted) -> Counted {
        let is_later = match stated.revision.cmp(&self.revision) {
            Ordering::Less => return self.clone(),
            Ordering::Greater => !stated.is_void(),
            Ordering::Equal => {
                let has_grown = stated.tokens.output > self.tokens.output;
                stated.tokens = stated.tokens.max(self.tokens);
                stated.completion = stated.completion.merge(self.completion);
                has_grown
            }
        };
        if !is_later {
            stated.billed_as.clone_from(&self.billed_as);
        }
        stated
    }

    /// The events that lead from `before` to these counts. `None` if no sum would change.
    pub fn revision_from(&self, before: &Counted, stated: &Usage) -> Option<Revision> {
        if self.billed_as != before.billed_as && !before.is_void() {
            let nothing = Counted {
                tokens: Tokens::default(),
                revision: self.revision,
                completion: Completion::Assumed,
                billed_as: before.billed_as.clone(),
            };
            let mut difference = self.difference(&nothing, stated);
            let mut take_back = nothing.difference(before, stated);
            take_back.id = difference.id.with("take back");
            difference.id = difference.id.with("moved");
            return Some(Revision {
                take_back: Some(take_back),
                difference,
            });
        }
        let is_same = self.tokens == before.tokens
            && self.completion.is_finished() == before.completion.is_finished()
            && self.completion.missing(self.tokens) == before.completion.missing(before.tokens);
        (!is_same).then(|| Revision {
            take_back: None,
            difference: self.difference(before, stated),
        })
    }

    fn difference(&self, before: &Counted, stated: &Usage) -> Difference {
        let tokens = self.tokens;
        let growing = [tokens.output, tokens.reasoning, tokens.web_searches];
        let mut id = stated
            .request_id
            .with(growing.map(i64::to_le_bytes).as_flattened());
        if self.revision > 0 || tokens.context() != before.tokens.context() {
            id = id
                .with_number(self.revision)
                .with_number(tokens.context() as u64);
        }
        if tokens == before.tokens {
            id = id.with(minicbor::to_vec(self.completion).expect("writing to memory cannot fail"));
        }
        let BilledAs {
            model,
            tier,
            region,
        } = self.billed_as.clone();
        let usage = Usage {
            model,
            tier,
            region,
            tokens: tokens - before.tokens,
            earlier: Some(before.tokens),
            revision: self.revision,
            completion: self.completion,
            earlier_completion: before.completion,
            ..stated.clone()
        };
        Difference { id, usage }
    }
}
