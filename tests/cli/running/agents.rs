//! A machine hears only of the agents that it has.

use regex::Regex;

use crate::reading::fixture::Fixture;
use crate::support::*;

/// All that argos says, also in its help and when it refuses.
fn everything_said(sandbox: &Sandbox) -> String {
    let commands = [
        "backfill",
        "status",
        "status --json",
        "doctor",
        "usage",
        "sessions",
        "usage --agent nobody",
        "--help",
        "usage --help",
        "events --help",
        "hook --help",
        "hooks install --help",
    ];
    let mut said = String::new();
    let mut listen = |command: &str| {
        let arguments: Vec<_> = command.split(' ').collect();
        let ran = sandbox.try_run(&arguments);
        said += &format!("$ {command}\n{}{}", ran.stdout, ran.stderr);
    };
    for command in commands {
        listen(command);
    }
    sandbox.configure("[roots]\nclaude = [\"/nowhere\"]\n");
    listen("doctor");
    sandbox.configure("[roots]\nnobody = []\n");
    listen("backfill");
    // The scratch folder's name is random.
    said.replace(sandbox.path("").to_str().unwrap(), "~/")
}

fn assert_silent_about_the_rest(said: &str, own: &str) {
    for agent in &argos::agents::all()[2..] {
        let name = agent.name();
        let word = Regex::new(&format!(r"(?i)\b{name}(\b|_)")).unwrap();
        assert_eq!(word.is_match(said), name.as_str() == own, "{name}: {said}");
    }
}

#[test]
fn a_machine_with_one_agent_hears_of_no_newer_one() {
    for fixture in Fixture::all() {
        let said = everything_said(&fixture.sandbox());
        let name = fixture.agent.name();
        assert!(
            said.contains(&format!("[possible values: {name}]")),
            "{said}"
        );
        assert_silent_about_the_rest(&said, name.as_str());
    }
}

#[test]
fn a_bare_machine_hears_of_the_best_known_and_takes_any_name() {
    let sandbox = Sandbox::new();
    for agent in argos::agents::all() {
        sandbox.run(&["usage", "--agent", agent.name().as_str()]);
    }
    assert_silent_about_the_rest(&everything_said(&sandbox), "");
}
