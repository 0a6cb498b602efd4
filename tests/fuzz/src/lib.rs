//! What must hold for a parser on any input.

use std::sync::LazyLock;

use argos::agents::{self, Output, Rules, Source};
use argos::config::Config;
use argos::event::Agent;
use argos::os::Home;

static POLICY: LazyLock<Rules> = LazyLock::new(|| {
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

/// It never panics, its text can be read back, and a restart after every line changes no event's id.
pub fn parse(agent: Agent, transcript: &[u8]) {
    let ids = |restarts: bool| {
        let (mut parser, mut out) = (
            agents::parser(agent, Source::default(), None).unwrap(),
            Output::new(&POLICY),
        );
        for line in transcript.split(|&byte| byte == b'\n') {
            parser.line(line, &mut out);
            if restarts {
                parser = agents::parser(agent, Source::default(), Some(&parser.save()))
                    .expect("the state can be read");
            }
        }
        for text in out
            .batch
            .events
            .iter()
            .map(|draft| draft.text.of(&out.batch.text))
            .filter(|text| !text.is_empty())
        {
            assert!(
                argos::json::parse::<serde_json::Value>(text).is_some(),
                "{}",
                text.escape_ascii()
            );
        }
        out.batch
            .events
            .iter()
            .map(|draft| draft.id)
            .collect::<Vec<_>>()
    };
    assert_eq!(ids(false), ids(true));
}
