//! What must hold for a parser on any input.

use std::sync::LazyLock;

use argos::agents::{self, Agent, Emitter, FileInfo, InMemory};
use argos::config::Config;
use argos::event::Id;
use argos::os::Home;
use argos::privacy::Rules;

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let mut config = Config::default();
    config.store.max_tool_bytes = 100;
    Rules::new(
        &Home {
            user: "/nowhere".into(),
            argos: "/nowhere".into(),
        },
        &config,
    )
    .unwrap()
});

pub fn agent(name: &str) -> &'static dyn Agent {
    agents::named(agents::parse_name(name).unwrap()).unwrap()
}

/// It never panics, its text can be read back, and a restart after every line changes no event's id.
pub fn parse(name: &str, transcript: &[u8]) {
    assert_eq!(ids(name, transcript, |_| None), ids(name, transcript, Some));
}

/// After each line, the parser is restored from the state that `on_state` gives back, if any.
fn ids(name: &str, transcript: &[u8], on_state: fn(String) -> Option<String>) -> Vec<Id> {
    let agent = agent(name);
    let files = InMemory([(FileInfo::default().path, transcript.to_vec())].into());
    let mut out = Emitter::new(&RULES, &files);
    let mut parser = agent.parser(FileInfo::default(), None).unwrap();
    for line in transcript.split(|&byte| byte == b'\n') {
        parser.record(line, &mut out);
        if let Some(state) = on_state(parser.save()) {
            parser = agent
                .parser(FileInfo::default(), Some(&state))
                .expect("the state can be read");
        }
    }
    let batch = out.batch();
    for event in &batch.events {
        let text = event.text.of(&batch.text);
        let is_readable =
            text.is_empty() || argos::json::parse::<serde_json::Value>(text).is_some();
        assert!(is_readable, "{}", text.escape_ascii());
    }
    batch.events.iter().map(|event| event.id).collect()
}
