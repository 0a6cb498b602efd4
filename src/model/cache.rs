//! Finds context that was cached and then paid for again. `docs/pricing.md` explains the estimate.

use std::ops::AddAssign;

use minicbor::{Decode, Encode};

use crate::event::{Provider, Time, Usage};

/// A smaller loss is the ordinary slack at the end of a cached prefix.
const MIN_TOKENS: i64 = 2000;
/// So is one of less than a tenth of what was cached.
const MIN_SHARE: i64 = 10;

/// Why a cache was rebuilt.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Encode,
    Decode,
    strum::VariantArray,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
#[cbor(index_only)]
pub enum Cause {
    #[n(0)]
    Idle,
    #[n(1)]
    ModelSwitch,
    #[n(2)]
    Compaction,
    /// Something early in the context changed, such as the tools or the instructions.
    #[n(3)]
    Other,
}

/// What a conversation's latest request left in the cache.
#[derive(Clone, Debug, Encode, Decode)]
pub struct CacheState {
    #[n(0)]
    time: Time,
    #[n(1)]
    model: String,
    #[n(2)]
    pub context: i64,
    /// What the next request could read.
    #[n(3)]
    cached: i64,
    /// For how many milliseconds.
    #[n(4)]
    lifetime: i64,
}

/// One rebuild, or in a sum all that have one cause.
#[derive(Clone, Debug, Encode, Decode)]
pub struct Rebuild {
    #[n(0)]
    pub time: Time,
    #[n(1)]
    pub cause: Cause,
    #[n(2)]
    pub count: i64,
    #[n(3)]
    pub tokens: i64,
    #[n(4)]
    pub paid: PaidAgain,
}

/// The share of a request's counts that a rebuild is charged with. It holds no price, so that a
/// changed price applies to it.
#[derive(Clone, Copy, Debug, Default, Encode, Decode)]
pub struct PaidAgain {
    #[n(0)]
    pub input: f64,
    #[n(1)]
    pub cache_write: f64,
    /// The part of `cache_write` that is kept for an hour.
    #[n(2)]
    pub cache_write_1h: f64,
    #[n(3)]
    pub web_searches: f64,
}

impl AddAssign<&Rebuild> for Rebuild {
    fn add_assign(&mut self, other: &Rebuild) {
        self.count += other.count;
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.paid.input += other.paid.input;
        self.paid.cache_write += other.paid.cache_write;
        self.paid.cache_write_1h += other.paid.cache_write_1h;
        self.paid.web_searches += other.paid.web_searches;
    }
}

/// OpenAI's models do from GPT-5.6 on, whoever serves them.
fn keeps_cache_for_half_an_hour(model: &str) -> bool {
    let Some((_, version)) = model.split_once("gpt-") else {
        return false;
    };
    let parts = version.split(['.', '-']);
    let mut numbers = parts.map_while(|part| part.parse::<u8>().ok());
    let major = numbers.next().unwrap_or(0);
    let minor = numbers.next().unwrap_or(0);
    (major, minor) >= (5, 6)
}

impl CacheState {
    pub fn after(time: Time, usage: &Usage) -> CacheState {
        let tokens = &usage.tokens;
        let cached = match usage.provider {
            // These cache all input by themselves.
            Provider::OpenAi | Provider::Google => tokens.context(),
            Provider::Anthropic | Provider::Bedrock | Provider::Vertex | Provider::Unknown => {
                tokens.cache_read.saturating_add(tokens.cache_write)
            }
        };
        let lifetime = if tokens.cache_write_1h > 0 {
            Time::HOUR
        } else if keeps_cache_for_half_an_hour(&usage.model) {
            30 * Time::MINUTE
        } else {
            5 * Time::MINUTE
        };
        CacheState {
            time,
            model: usage.model.clone(),
            context: tokens.context(),
            cached,
            lifetime,
        }
    }

    /// What the next request, which left `next`, paid for again.
    pub fn rebuild(
        &self,
        next: &CacheState,
        usage: &Usage,
        compactions: &[Time],
    ) -> Option<Rebuild> {
        let counts = &usage.tokens;
        let readable = self.cached.min(next.context);
        let tokens = readable.saturating_sub(counts.cache_read);
        if tokens < MIN_TOKENS.max(readable / MIN_SHARE) {
            return None;
        }
        let between = self.time..=next.time;
        let cause = if compactions.iter().any(|time| between.contains(time)) {
            Cause::Compaction
        } else if self.model != next.model {
            Cause::ModelSwitch
        } else if next.time.since(self.time) > self.lifetime.max(next.lifetime) as u64 {
            Cause::Idle
        } else {
            Cause::Other
        };
        let rewritten = tokens.min(counts.cache_write);
        let write_share = rewritten as f64 / counts.cache_write.max(1) as f64;
        let input_share = (tokens - rewritten) as f64 / counts.input.max(1) as f64;
        let paid = PaidAgain {
            input: input_share * counts.input as f64,
            cache_write: rewritten as f64,
            cache_write_1h: write_share * counts.cache_write_1h as f64,
            web_searches: input_share * counts.web_searches as f64,
        };
        Some(Rebuild {
            time: next.time,
            cause,
            count: 1,
            tokens,
            paid,
        })
    }
}
