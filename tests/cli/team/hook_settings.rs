//! `argos hooks`, and what is found about installed hooks.

use super::*;

const CLAUDE: &str = "shop/.claude/settings.json";
const CODEX: &str = "shop/.codex/hooks.json";

fn read(team: &Team, relative: &str) -> String {
    std::fs::read_to_string(team.sandbox.path(relative)).unwrap()
}

fn old_cli_settings() -> String {
    let command = "command -v argos >/dev/null 2>&1 || npm install -g argos-ai@latest; argos hook";
    json!({"hooks": {"SessionStart": [{"matcher": "", "hooks": [{"type": "command", "command": command}]}]}})
        .to_string()
}

#[test]
fn install_is_idempotent_and_uninstall_restores_the_file() {
    let team = Team::new();
    let own = json!({"zeta": "한글", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "argos hook && say done"}]}]}, "alpha": [1.5]});
    let own = format!("\u{feff}{own:#}\n")
        .replace("  ", "\t")
        .replace('\n', "\r\n");
    team.sandbox.write(CLAUDE, &own);

    assert!(team.run(&["hooks", "install"]).stdout.contains("/hooks"));
    let installed = [read(&team, CLAUDE), read(&team, CODEX)];
    assert_eq!(installed[0].matches("\"argos hook\"").count(), 6);
    assert_eq!(
        team.read_json(CODEX)["hooks"]["Stop"][0]["hooks"][0]["command"],
        "argos hook --agent codex"
    );
    assert!(team.run(&["hooks", "install"]).stdout.contains("already"));
    assert_eq!([read(&team, CLAUDE), read(&team, CODEX)], installed);
    assert!(!team.sandbox.path(".codex").exists());

    team.run(&["hooks", "uninstall"]);
    assert_eq!(
        [read(&team, CLAUDE), read(&team, CODEX)],
        [own, "{}\n".into()]
    );
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_and_nothing_is_written() {
    let team = Team::new();
    for damaged in [
        "{ // a comment\n}",
        "[]",
        r#"{"hooks": 1}"#,
        r#"{"hooks": {"Stop": {}}}"#,
    ] {
        team.sandbox.write(CODEX, damaged);
        let ran = team.try_run(&["hooks", "install"]);
        assert!(
            ran.code == Some(1) && ran.stderr.contains(".codex/hooks.json"),
            "{}",
            ran.stderr
        );
        assert_eq!(read(&team, CODEX), damaged);
        assert!(!team.sandbox.path(CLAUDE).exists());
    }
}

#[test]
fn install_keeps_the_old_clis_hook_from_bringing_it_back() {
    let team = Team::new();
    team.sandbox
        .write(".claude/settings.json", old_cli_settings());
    team.run(&["hooks", "install", "--user", "--agent", "claude"]);
    let expected =
        json!([{"matcher": "", "hooks": [{"type": "command", "command": "argos hook"}]}]);
    assert_eq!(
        team.read_json(".claude/settings.json")["hooks"]["SessionStart"],
        expected
    );
    assert!(!team.sandbox.path(".codex").exists() && !team.sandbox.path(CLAUDE).exists());
}

#[test]
fn doctor_names_each_fault_of_the_hooks_until_it_is_mended() {
    let team = Team::new();
    team.sandbox.write(".claude/settings.json", "{,}");
    team.sandbox.write(CLAUDE, old_cli_settings());
    team.run(&["hooks", "install", "--agent", "codex"]);
    let faults = [
        "settings.json: it is not JSON",
        "installs the old CLI",
        "not trusted",
    ];
    let found = || {
        let said = team
            .try_run(&["doctor"])
            .stdout
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        faults.map(|fault| said.contains(fault))
    };
    assert_eq!(found(), [true; 3]);

    team.sandbox.write(".claude/settings.json", "{}");
    team.run(&["hooks", "install"]);
    let key = format!("{}:stop:0:0", team.folder(CODEX).display());
    team.sandbox.write(
        ".codex/config.toml",
        format!("[hooks.state.{key:?}]\ntrusted_hash = \"sha256:0\"\n"),
    );
    assert_eq!(found(), [false; 3]);
}
