//! What `argos doctor` says about the hooks.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::settings::{Settings, project_file, user_file};
use crate::config::Home;
use crate::event::Agent;
use crate::team::Finding;
use crate::team::folders::project_at;

#[derive(Default, Serialize)]
pub struct Findings {
    pub installed: Vec<Installed>,
    pub problems: Vec<Finding>,
}

/// A settings file that runs `argos hook`.
#[derive(Serialize)]
pub struct Installed {
    pub agent: Agent,
    pub path: PathBuf,
    /// False where Codex has yet to be told to trust it. Claude Code asks for no trust.
    pub is_trusted: bool,
}

/// Looks at the user's settings, and at those of the repository around the working folder.
pub fn findings(home: &Home) -> Findings {
    let checkout = std::env::current_dir().ok().map(|cwd| project_at(&cwd).checkout);
    let mut findings = Findings::default();
    for agent in [Agent::Claude, Agent::Codex] {
        let user = user_file(home, agent);
        let project = checkout.as_ref().map(|top| project_file(Path::new(top), agent)).filter(|path| *path != user);
        for (path, scope) in [(user, "--user")].into_iter().chain(project.map(|path| (path, "--project"))) {
            findings.look_at(home, agent, path, scope);
        }
    }
    findings
}

impl Findings {
    fn look_at(&mut self, home: &Home, agent: Agent, path: PathBuf, scope: &str) {
        let mut report = |problem, fix| self.problems.push(Finding { problem, fix });
        let settings = match Settings::load(path.clone()) {
            Ok(settings) if settings.has_our_hooks() => settings,
            Ok(_) => return,
            Err(error) => {
                return report(format!("{error:#}"), "Correct the file: no hook in it runs until then".into());
            }
        };
        let shown = path.display();
        if settings.reinstalls_old_cli() {
            report(
                format!("a hook in {shown} installs the old CLI wherever argos is not on its PATH, and then both ship"),
                format!("Run `argos hooks install --agent {} {scope}`", agent.name()),
            );
        }
        let is_trusted = agent == Agent::Claude || is_trusted(home, &path);
        if !is_trusted {
            report(
                format!("Codex does not run the hooks in {shown}, because they are not trusted"),
                "Type /hooks in Codex and trust them. Totals are exact without them".into(),
            );
        }
        self.installed.push(Installed { agent, path, is_trusted });
    }
}

/// Whether Codex has any trust on record for the file. Only Codex can tell if that is still current.
fn is_trusted(home: &Home, hooks_file: &Path) -> bool {
    let trusted = || {
        let text = std::fs::read_to_string(user_file(home, Agent::Codex).with_file_name("config.toml")).ok()?;
        let config: toml::Table = toml::from_str(&text).ok()?;
        let (state, start) = (config.get("hooks")?.get("state")?.as_table()?, format!("{}:", hooks_file.display()));
        Some(state.iter().any(|(key, entry)| key.starts_with(&start) && entry.get("trusted_hash").is_some()))
    };
    trusted().unwrap_or(false)
}
