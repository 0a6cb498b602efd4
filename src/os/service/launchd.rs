//! A launchd agent.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use askama::filters::{Html, escape};

use super::manager::{Job, Log, Manager, run};
use crate::os::home::Home;
use crate::os::process::user_id;

const LABEL: &str = "argos.watch";

pub struct Launchd {
    home: Home,
    domain: String,
}

impl Launchd {
    pub fn new(home: &Home) -> Launchd {
        Launchd {
            home: home.clone(),
            domain: format!("gui/{}", user_id()),
        }
    }

    fn target(&self) -> String {
        format!("{}/{LABEL}", self.domain)
    }

    fn log_file(&self) -> PathBuf {
        self.home.argos.join("watch.log")
    }
}

fn xml(text: impl std::fmt::Display) -> String {
    let Ok(escaped) = escape(text, Html);
    escaped.to_string()
}

impl Manager for Launchd {
    fn name(&self) -> &'static str {
        "launchd"
    }

    fn file(&self) -> PathBuf {
        self.home
            .user
            .join(format!("Library/LaunchAgents/{LABEL}.plist"))
    }

    fn definition(&self, job: &Job) -> String {
        let entry = |(name, value)| {
            format!(
                "    <key>{}</key><string>{}</string>\n",
                xml(name),
                xml(value)
            )
        };
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array><string>{}</string><string>watch</string></array>
  <key>EnvironmentVariables</key>
  <dict>
{}  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>Nice</key><integer>10</integer>
  <key>LowPriorityIO</key><true/>
  <key>StandardErrorPath</key><string>{}</string>
</dict>
</plist>
"#,
            xml(&job.program),
            job.variables.iter().map(entry).collect::<String>(),
            xml(self.log_file().display()),
        )
    }

    fn start(&self) -> Result<()> {
        self.stop()?;
        run(
            "launchctl",
            &["bootstrap", &self.domain, &self.file().to_string_lossy()],
        )
    }

    fn stop(&self) -> Result<()> {
        let is_loaded = || run("launchctl", &["print", &self.target()]).is_ok();
        if is_loaded() {
            run("launchctl", &["bootout", &self.target()])?;
        }
        // `bootout` returns before the job is gone, and `bootstrap` fails until it is.
        for _ in 0..30 {
            if !is_loaded() {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        Ok(())
    }

    fn is_active(&self) -> bool {
        let printed = Command::new("launchctl")
            .args(["print", &self.target()])
            .output();
        printed.is_ok_and(|printed| {
            String::from_utf8_lossy(&printed.stdout).contains("state = running")
        })
    }

    fn log_command(&self, log: Log) -> Command {
        let mut command = Command::new("tail");
        command.args(["-n", "100"]);
        if log == Log::Follow {
            command.arg("-F");
        }
        command.arg(self.log_file());
        command
    }

    fn answers(&self) -> bool {
        run("launchctl", &["print", &self.domain]).is_ok()
    }
}
