//! The peers, installed under `target/` and run without a network: they would fetch prices and updates.

use std::path::PathBuf;
use std::process::Command;

use crate::measure::support::Sandbox;

const CCUSAGE: &str = "node_modules/@ccusage/ccusage-linux-x64/bin/ccusage";
const FROM_NPM: &str = "npm install --prefix . ccusage@20.0.24 @tokscale/cli-linux-x64-gnu@4.17 &&
    chmod +x node_modules/@ccusage/ccusage-linux-x64/bin/ccusage node_modules/@tokscale/*/bin/tokscale";
const AGENTSVIEW: &str = "venv/bin/agentsview";
const FROM_PYPI: &str = "python3 -m venv venv && venv/bin/pip install agentsview==0.46.1";

pub struct Peers(PathBuf);

impl Peers {
    /// All but agentsview, which is installed when it is first run.
    pub fn install() -> Peers {
        let peers = Peers(PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("peers"));
        std::fs::create_dir_all(&peers.0).unwrap();
        peers.provide(CCUSAGE, FROM_NPM);
        peers
    }

    fn provide(&self, program: &str, script: &str) {
        if self.0.join(program).exists() {
            return;
        }
        let status = Command::new("sh")
            .args(["-c", script])
            .current_dir(&self.0)
            .status();
        assert!(
            status.unwrap().success(),
            "cannot install the peers; they need npm and python3"
        );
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
        self.command(sandbox, CCUSAGE, &["daily", "--json", "--offline"])
    }

    /// ccusage on the files of one agent.
    pub fn ccusage_of(&self, sandbox: &Sandbox, agent: &str) -> Command {
        self.command(sandbox, CCUSAGE, &[agent, "daily", "--json", "--offline"])
    }

    pub fn tokscale(&self, sandbox: &Sandbox) -> Command {
        self.command(
            sandbox,
            "node_modules/@tokscale/cli-linux-x64-gnu/bin/tokscale",
            &["--json", "--no-spinner"],
        )
    }

    pub fn agentsview(&self, sandbox: &Sandbox) -> Command {
        self.provide(AGENTSVIEW, FROM_PYPI);
        let mut command = self.command(sandbox, AGENTSVIEW, &["sync"]);
        command.env("AGENTSVIEW_NO_DAEMON", "1");
        command
    }
}
