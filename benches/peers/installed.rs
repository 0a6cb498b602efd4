//! The peers, installed under `target/` and run without a network: they would fetch prices and updates.

use std::path::PathBuf;
use std::process::Command;

use crate::measure::support::Sandbox;

const INSTALL: &str = "npm install --prefix . ccusage@20.0.24 @tokscale/cli-linux-x64-gnu@4.17 &&
    chmod +x node_modules/@ccusage/ccusage-linux-x64/bin/ccusage node_modules/@tokscale/*/bin/tokscale &&
    python3 -m venv venv && venv/bin/pip install agentsview==0.46.1";

pub struct Peers(PathBuf);

impl Peers {
    pub fn install() -> Peers {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("peers");
        std::fs::create_dir_all(&folder).unwrap();
        let install = || {
            Command::new("sh")
                .args(["-c", INSTALL])
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        };
        assert!(
            folder.join("venv/bin/agentsview").exists() || install(),
            "cannot install the peers; they need npm and python3"
        );
        Peers(folder)
    }

    fn command(&self, sandbox: &Sandbox, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new("unshare");
        command.arg("-rn").arg(self.0.join(program)).args(arguments);
        command
            .env_clear()
            .env("HOME", sandbox.path(""))
            .env("PATH", "/usr/bin:/bin")
            .env("TZ", "UTC");
        command
    }

    pub fn ccusage(&self, sandbox: &Sandbox) -> Command {
        self.command(
            sandbox,
            "node_modules/@ccusage/ccusage-linux-x64/bin/ccusage",
            &["daily", "--json", "--offline"],
        )
    }

    pub fn tokscale(&self, sandbox: &Sandbox) -> Command {
        self.command(
            sandbox,
            "node_modules/@tokscale/cli-linux-x64-gnu/bin/tokscale",
            &["--json", "--no-spinner"],
        )
    }

    pub fn agentsview(&self, sandbox: &Sandbox) -> Command {
        let mut command = self.command(sandbox, "venv/bin/agentsview", &["sync"]);
        command.env("AGENTSVIEW_NO_DAEMON", "1");
        command
    }
}
