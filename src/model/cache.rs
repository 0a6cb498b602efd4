//! Finds context that was cached and then paid for again. `docs/pricing.md` explains the estimate.

use std::ops::AddAssign;

use minicbor::{Decode, Encode};

use crate::event::{Prompt, Provider, Time, Usage};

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
    /// The transcript shows none.
    #[n(3)]
    Other,
    /// The cache expired while a call ran, or waited for permission.
    #[n(4)]
    Waiting,
    /// Messages were taken out, as by a rewind.
    #[n(5)]
    Shortened,
    /// A skill or a slash command began or ended, and its tools and settings with it.
    #[n(6)]
    Skill,
    /// A prompt came with another setting for thinking.
    #[n(7)]
    Thinking,
}

/// What a conversation did between two requests that may cost it its cache.
#[derive(Clone, Debug, Default, Encode, Decode)]
pub struct Signs {
    #[n(0)]
    last_result: Option<Time>,
    /// As the latest request was made.
    #[n(1)]
    before: Mode,
    #[n(2)]
    now: Mode,
    #[n(3)]
    has_loaded_skill: bool,
}

/// The settings that hold from a prompt to the next.
#[derive(Clone, Copy, Debug, Default, Encode, Decode)]
struct Mode {
    #[n(0)]
    is_in_skill: bool,
    #[n(1)]
    thinking: Option<u32>,
}

impl Signs {
    pub fn note_prompt(&mut self, prompt: &Prompt) {
        self.has_loaded_skill = prompt.slash_command.is_some();
        self.now = Mode {
            is_in_skill: self.has_loaded_skill,
            thinking: prompt.thinking,
        };
    }

    pub fn note_skill(&mut self) {
        self.has_loaded_skill = true;
        self.now.is_in_skill = true;
    }

    pub fn note_result(&mut self, time: Time) {
        self.last_result = Some(time);
    }

    pub fn note_request(&mut self) {
        self.before = self.now;
        self.has_loaded_skill = false;
    }

    /// Whether most of a pause had passed when a call ended.
    fn has_waited(&self, start: Time, pause_ms: u64) -> bool {
        self.last_result
            .is_some_and(|time| time.since(start) > pause_ms / 2)
    }

    fn changed_setting(&self) -> Option<Cause> {
        if self.has_loaded_skill || self.before.is_in_skill != self.now.is_in_skill {
            Some(Cause::Skill)
        } else if self.before.thinking != self.now.thinking {
            Some(Cause::Thinking)
        } else {
            None
        }
    }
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
        signs: &Signs,
    ) -> Option<Rebuild> {
        let counts = &usage.tokens;
        let readable = self.cached.min(next.context);
        let tokens = readable.saturating_sub(counts.cache_read);
        if tokens < MIN_TOKENS.max(readable / MIN_SHARE) {
            return None;
        }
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
            cause: self.cause(next, compactions, signs),
            count: 1,
            tokens,
            paid,
        })
    }

    fn cause(&self, next: &CacheState, compactions: &[Time], signs: &Signs) -> Cause {
        let between = self.time..=next.time;
        let pause_ms = next.time.since(self.time);
        let has_expired = pause_ms > self.lifetime.max(next.lifetime) as u64;
        if compactions.iter().any(|time| between.contains(time)) {
            Cause::Compaction
        } else if self.model != next.model {
            Cause::ModelSwitch
        } else if has_expired && signs.has_waited(self.time, pause_ms) {
            Cause::Waiting
        } else if has_expired {
            Cause::Idle
        } else if next.context < self.context {
            Cause::Shortened
        } else {
            signs.changed_setting().unwrap_or(Cause::Other)
        }
    }
}
