//! What `argos doctor` says about the hooks.

use std::path::Path;

use super::{Finding, note, problem};
use crate::app::hook_settings::{Settings, project_file, user_file};
use crate::event::AgentName;
use crate::os::Home;
use crate::team::folders::project_at;

/// Looks at the user's settings, and at those of the repository around the working folder.
pub fn findings(home: &Home) -> Vec<Finding> {
    let checkout = std::env::current_dir()
        .ok()
        .map(|cwd| project_at(&cwd).checkout);
    let mut findings = Vec::new();
    for agent in [crate::agents::claude::NAME, crate::agents::codex::NAME] {
        let user = user_file(home, agent);
        let project = checkout
            .as_ref()
            .map(|top| project_file(Path::new(top), agent))
            .filter(|path| *path != user);
        for (path, scope) in [(user, "--user")]
            .into_iter()
            .chain(project.map(|path| (path, "--project")))
        {
            findings.extend(look_at(home, agent, &path, scope));
        }
    }
    findings
}

fn look_at(home: &Home, agent: AgentName, path: &Path, scope: &str) -> Vec<Finding> {
    let settings = match Settings::load(path.into()) {
        Ok(settings) if settings.has_our_hooks() => settings,
        Ok(_) => return Vec::new(),
        Err(error) => {
            return vec![problem(
                format!("{error:#}"),
                "Correct the file: no hook in it runs until then",
            )];
        }
    };
    let shown = path.display();
    let old_cli = problem(
        format!(
            "a hook in {shown} installs the old CLI wherever argos is not on its PATH, and then both ship"
        ),
        format!("Run `argos hooks install --agent {} {scope}`", agent.as_str()),
    );
    let untrusted = note(
        format!("Codex does not run the hooks in {shown}, because they are not trusted"),
        "Type /hooks in Codex and trust them. Totals are exact without them",
    );
    let lacks_trust = agent == crate::agents::codex::NAME && !is_trusted(home, path);
    settings
        .reinstalls_old_cli()
        .then_some(old_cli)
        .into_iter()
        .chain(lacks_trust.then_some(untrusted))
        .collect()
}

/// Whether Codex has any trust on record for the file. Only Codex can tell if that is still current.
fn is_trusted(home: &Home, hooks_file: &Path) -> bool {
    let trusted = || {
        let text =
            std::fs::read_to_string(user_file(home, crate::agents::codex::NAME).with_file_name("config.toml"))
                .ok()?;
        let config: toml::Table = toml::from_str(&text).ok()?;
        let (state, start) = (
            config.get("hooks")?.get("state")?.as_table()?,
            format!("{}:", hooks_file.display()),
        );
        Some(
            state
                .iter()
                .any(|(key, entry)| key.starts_with(&start) && entry.get("trusted_hash").is_some()),
        )
    };
    trusted().unwrap_or(false)
}
