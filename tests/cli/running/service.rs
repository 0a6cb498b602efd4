//! `argos service`, against scripts that stand in for the service managers and note their calls.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

fn with_programs(programs: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, body) in programs {
        // Another thread's fork could keep a file that this process wrote open, and it would then not run.
        let source = sandbox.write(
            "script",
            format!("#!/bin/sh\necho \"{name} $*\" >>\"$HOME/calls\"\n{body}\n"),
        );
        let mut install = std::process::Command::new("install");
        fs::create_dir_all(sandbox.path("bin")).unwrap();
        assert!(
            install
                .arg(source)
                .arg(sandbox.path("bin").join(name))
                .status()
                .unwrap()
                .success()
        );
    }
    sandbox.configure(
        "[[sink]]\nname = 'a'\ntype = 'http'\nurl = 'http://127.0.0.1:9'\nheaders = { key = '${SINK_KEY}' }\n",
    );
    sandbox
}

fn service(sandbox: &Sandbox, action: &str) -> Ran {
    let mut command = sandbox.command(&["service", action]);
    command
        .env("PATH", sandbox.path("bin"))
        .env("CODEX_HOME", "~/a, 100% \"b\"")
        .env("SINK_KEY", "<&>")
        .env("OTHER", "1");
    command.output().unwrap().into()
}

fn text(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.path(path))
        .unwrap()
        .replace(sandbox.path("").to_str().unwrap(), "/home/")
}

#[test]
fn the_service_inherits_the_variables_of_every_agent() {
    let sandbox = with_programs(&[("systemctl", "")]);
    let names = [
        "GEMINI_CLI_HOME",
        "XDG_DATA_HOME",
        "OPENCODE_DB",
        "COPILOT_HOME",
        "PI_CODING_AGENT_DIR",
        "PI_CODING_AGENT_SESSION_DIR",
    ];
    let mut command = sandbox.command(&["service", "install"]);
    command.env("PATH", sandbox.path("bin"));
    for name in names {
        command.env(name, sandbox.path(name));
    }
    assert!(command.output().unwrap().status.success());
    let unit = text(&sandbox, ".config/systemd/user/argos.service");
    for name in names {
        assert!(unit.contains(&format!("\"{name}=/home/{name}\"")), "{unit}");
    }
}

#[test]
fn under_systemd() {
    let sandbox = with_programs(&[("systemctl", ""), ("journalctl", "echo watching")]);
    assert_eq!(service(&sandbox, "status").code, Some(1));
    assert_eq!(service(&sandbox, "install").code, Some(0));
    let path = ".config/systemd/user/argos.service";
    let unit = text(&sandbox, path);
    let start = format!("ExecStart=\"{}\" watch", env!("CARGO_BIN_EXE_argos"));
    let roots = r#"Environment="CODEX_HOME=/home/a,/home/100%% \"b\"""#;
    for line in [
        &start,
        roots,
        "Environment=\"SINK_KEY=<&>\"",
        "Restart=on-failure",
        "Nice=10",
    ] {
        assert!(unit.lines().any(|found| found == line), "{line} in {unit}");
    }
    assert!(!unit.contains("OTHER"));
    assert_eq!(
        sandbox.path(path).metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert!(
        text(&sandbox, "calls")
            .ends_with("enable argos.service\nsystemctl --user restart argos.service\n")
    );
    assert_eq!(service(&sandbox, "status").code, Some(0));
    assert_eq!(service(&sandbox, "logs").stdout, "watching\n");
    assert_eq!(service(&sandbox, "uninstall").code, Some(0));
    assert!(text(&sandbox, "calls").contains("disable --now argos.service"));
    assert!(!sandbox.path(path).exists());
}

#[test]
fn under_launchd() {
    let launchctl = r#"case "$*" in
        bootstrap*) echo >loaded ;; bootout*) : >loaded ;; print*argos*) test -s loaded && echo 'state = running' ;;
    esac"#;
    let sandbox = with_programs(&[("launchctl", launchctl)]);
    for _ in 0..2 {
        assert_eq!(service(&sandbox, "install").code, Some(0));
    }
    let plist = text(&sandbox, "Library/LaunchAgents/argos.watch.plist");
    assert!(
        plist.contains("<key>SINK_KEY</key><string>&#60;&#38;&#62;</string>"),
        "{plist}"
    );
    assert_eq!(text(&sandbox, "calls").matches("launchctl boot").count(), 3);
    assert_eq!(service(&sandbox, "status").code, Some(0));
    sandbox.write("loaded", "");
    assert_eq!(service(&sandbox, "status").code, Some(1));
}

#[test]
fn without_a_manager_it_says_what_to_run() {
    let ran = service(&with_programs(&[("systemctl", "exit 1")]), "install");
    assert_eq!(ran.code, Some(1));
    assert!(
        ran.stderr.contains("nohup nice argos watch"),
        "{}",
        ran.stderr
    );
}

#[test]
fn man_pages_and_completions_know_every_command() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["man"]).stdout.contains(".TH argos 1"));
    sandbox.run(&["man", "man1"]);
    assert!(sandbox.path("man1/argos-service-install.1").exists());
    assert!(
        sandbox
            .run(&["completions", "zsh"])
            .stdout
            .contains("backfill")
    );
}
