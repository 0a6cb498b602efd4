//! Gemini CLI, OpenCode, Copilot CLI and pi: a first backfill beside ccusage, and new turns under `argos watch`.

mod copilot;
mod gemini;
mod history;
mod measures;
mod opencode;
mod pi;
mod writer;

pub use measures::Bench;

use history::NewWriter;

/// By the name of ccusage's command for each.
const AGENTS: [(&str, NewWriter); 4] = [
    ("gemini", |_| Box::new(gemini::Gemini::default())),
    ("opencode", |home| Box::new(opencode::OpenCode::new(home))),
    ("copilot", |home| Box::new(copilot::Copilot::new(home))),
    ("pi", |_| Box::new(pi::Pi::default())),
];

pub fn measure(bench: &Bench) {
    for (agent, new_writer) in AGENTS {
        bench.measure(agent, new_writer);
    }
}
