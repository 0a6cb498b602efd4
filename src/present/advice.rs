//! What a finding says, and what it asks the reader to do.

use super::format::{counted, dollars, grouped, percent};
use crate::model::Cause;
use crate::report::advice::{COMPACT_AT, LARGE_RESULT, LONG_CONTEXT, READ_AGAIN, SUMMARY};
use crate::report::advice::{Finding, Part, Topic};

fn thousands(tokens: i64) -> String {
    format!("{}k", tokens / 1000)
}

impl Part {
    fn text(&self) -> String {
        let count = grouped(self.count);
        format!("{} ({count}×, {})", self.name, dollars(self.cost_usd))
    }
}

impl Finding {
    pub fn title(&self) -> String {
        match &self.topic {
            Topic::LongContext { .. } => "Long contexts".into(),
            Topic::FileReads { .. } => "File reads carried in the context".into(),
            Topic::CommandOutput => "Long command output carried in the context".into(),
            Topic::LargeResults { name } => format!("Large {name} results carried in the context"),
            Topic::McpResults { name } => format!("Results of the MCP server {name}"),
            Topic::Skill { name } => format!("The skill {name} carried in the context"),
            Topic::Rebuilds { cause } => format!("Cache rebuilds: {}", cause.label()),
            Topic::Retries => "Commands that fail again and again".into(),
        }
    }

    /// What was found. `spend` is that of all the selected requests.
    pub fn summary(&self, spend: f64) -> String {
        let mut text = self.facts(spend);
        let parts: Vec<_> = self.parts.iter().map(Part::text).collect();
        if !parts.is_empty() {
            text += &format!(" Most of all: {}.", parts.join(", "));
        }
        text
    }

    fn facts(&self, spend: f64) -> String {
        let count = |noun| counted(self.count, noun);
        match self.topic {
            Topic::LongContext {
                long_requests,
                long_requests_usd,
            } => format!(
                "{} with over {} tokens of context cost {}, {} of the spend. Compacting at {} \
                 would have saved about {}. That is a simulation of {}, each with a summary of {} \
                 tokens and {} read again, and the same work after it.",
                counted(long_requests, "request"),
                thousands(LONG_CONTEXT),
                dollars(long_requests_usd),
                percent(long_requests_usd, spend),
                thousands(COMPACT_AT),
                dollars(self.cost_usd),
                count("compaction"),
                thousands(SUMMARY),
                thousands(READ_AGAIN),
            ),
            Topic::FileReads { unlimited_usd } => format!(
                "Every later request paid again for {}. Those with no line limit make {} of that.",
                count("read"),
                percent(unlimited_usd, self.cost_usd),
            ),
            Topic::CommandOutput | Topic::LargeResults { .. } => format!(
                "Every later request paid again for {} of {} tokens or more.",
                count("result"),
                thousands(LARGE_RESULT),
            ),
            Topic::McpResults { .. } => {
                format!("Every later request paid again for {}.", count("result"))
            }
            Topic::Skill { .. } => format!(
                "It was loaded {}, and every later request paid for it again.",
                count("time")
            ),
            Topic::Rebuilds { cause } => format!("{} {}.", count("rebuild"), occasion(cause)),
            Topic::Retries => format!(
                "A failed command was run again {}. This is what the requests from each failure \
                 to its retry cost, with the fixes between.",
                count("time")
            ),
        }
    }

    /// The one thing to do.
    pub fn action(&self) -> String {
        let first = self.parts.first().map(|part| &part.name);
        match (&self.topic, first) {
            (Topic::LongContext { .. }, _) => format!(
                "Compact, or start a new session, once the context passes {} tokens.",
                thousands(COMPACT_AT)
            ),
            (Topic::FileReads { .. }, _) => "Tell the agent in its instructions to search a long \
                file first, and to read only the lines that it needs."
                .into(),
            (Topic::CommandOutput, Some(command)) => format!(
                "Tell the agent in its instructions to narrow `{command}`, or to filter its output."
            ),
            (Topic::CommandOutput, None) => {
                "Tell the agent in its instructions to filter long output.".into()
            }
            (Topic::LargeResults { name }, _) => {
                format!("Have a sub-agent make the broad {name} calls, and keep only its answer.")
            }
            (Topic::McpResults { name }, tool) => format!(
                "Have a sub-agent call {}, and keep only its answer.",
                tool.unwrap_or(name)
            ),
            (Topic::Skill { name }, _) => {
                format!("Shorten {name}: move its details to files that are read when needed.")
            }
            (Topic::Rebuilds { cause }, _) => remedy(*cause).into(),
            (Topic::Retries, command) => format!(
                "See why with `argos tools '{}' --failed`, and put what it takes to pass in the \
                 agent's instructions.",
                command.map_or("COMMAND", String::as_str)
            ),
        }
    }
}

fn occasion(cause: Cause) -> &'static str {
    match cause {
        Cause::Idle => "followed a pause in which the cache expired",
        Cause::Waiting => "came after the cache expired while a call ran or waited for permission",
        Cause::ModelSwitch => "followed a change of model within a session",
        Cause::Compaction => "followed a compaction",
        Cause::Shortened => "followed a rewind, a resume or a clearing of old results",
        Cause::Skill => "came as a skill or a slash command began or ended",
        Cause::Thinking => "came with a prompt whose setting for thinking was not the last one's",
        Cause::Other => "came with nothing that the transcript records",
    }
}

fn remedy(cause: Cause) -> &'static str {
    match cause {
        Cause::Idle => "Compact before a break, while the cache still holds the session.",
        Cause::Waiting => {
            "Keep a session from waiting: allow the calls that you always approve, and have slow \
             ones run in the background."
        }
        Cause::ModelSwitch => {
            "Choose the model at the start of a session, or right after compacting."
        }
        Cause::Shortened => "Compact before you leave a long session that you mean to resume.",
        Cause::Skill => "Run skills and slash commands in a new session, not late in a long one.",
        Cause::Thinking => {
            "Keep one setting for thinking through a session, or compact before it changes."
        }
        Cause::Compaction | Cause::Other => {
            "Keep the context short, so that a rebuild costs little."
        }
    }
}
