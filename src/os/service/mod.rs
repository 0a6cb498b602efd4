//! Runs `argos watch` under the user's own service manager.

mod launchd;
mod systemd;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::os::{self, Readers};
use crate::os::{Home, variable};

/// What a service manager is told to run.
pub struct Job {
    pub program: String,
    pub variables: BTreeMap<String, String>,
}

pub trait Manager {
    fn name(&self) -> &'static str;
    fn file(&self) -> PathBuf;
    fn definition(&self, job: &Job) -> String;
    /// Starts the service now and at each login, in place of one that runs.
    fn start(&self) -> Result<()>;
    fn stop(&self) -> Result<()>;
    fn is_active(&self) -> bool;
    fn log_command(&self, follow: bool) -> Command;
    /// Whether the manager runs for this user.
    fn answers(&self) -> bool;
}

fn managers(home: &Home) -> [Box<dyn Manager>; 2] {
    [
        Box::new(systemd::Systemd::new(home)),
        Box::new(launchd::Launchd::new(home)),
    ]
}

pub fn manager(home: &Home) -> Option<Box<dyn Manager>> {
    managers(home).into_iter().find(|manager| manager.answers())
}

/// The file that defines the service, if it is installed. It starts no program.
pub fn installed(home: &Home) -> Option<PathBuf> {
    managers(home)
        .iter()
        .map(|manager| manager.file())
        .find(|file| file.exists())
}

pub fn install(manager: &dyn Manager, job: &Job) -> Result<()> {
    let file = manager.file();
    // A sink's variables may hold a password.
    os::write_atomically(&file, manager.definition(job).as_bytes(), Readers::Owner).with_context(
        || {
            format!(
                "cannot write {}. Give this user write access to its folder",
                file.display()
            )
        },
    )?;
    manager.start()
}

pub fn uninstall(manager: Option<&dyn Manager>, file: &Path) -> Result<()> {
    manager.map_or(Ok(()), Manager::stop)?;
    fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))
}

impl Job {
    /// A service gets none of the shell's variables, so those that argos reads are written down for it.
    pub fn of_this_shell(home: &Home) -> Result<Job> {
        let text = |path: &Path| {
            path.to_str()
                .map(str::to_owned)
                .with_context(|| format!("{} is not UTF-8", path.display()))
        };
        let settings = fs::read_to_string(home.config_file()).unwrap_or_default();
        let is_read = |name: &str| {
            [
                "HTTPS_PROXY",
                "HTTP_PROXY",
                "ALL_PROXY",
                "NO_PROXY",
                "SSL_CERT_FILE",
                "SSL_CERT_DIR",
            ]
            .contains(&name.to_uppercase().as_str())
                || name.starts_with("OTEL_")
                || settings.contains(&format!("${{{name}}}"))
        };
        let names = env::vars_os()
            .filter_map(|(name, _)| name.into_string().ok())
            .filter(|name| is_read(name));
        let mut variables: BTreeMap<_, _> = names
            .filter_map(|name| Some((name.clone(), variable(&name)?)))
            .collect();
        variables.extend([
            ("HOME".into(), text(&home.user)?),
            ("ARGOS_HOME".into(), text(&home.argos)?),
        ]);
        for name in crate::agents::HOME_VARIABLES {
            let Some(list) = variable(name) else { continue };
            let folders = home
                .folders(list.split(','))
                .map(|folder| text(&folder))
                .collect::<Result<Vec<_>>>()?;
            variables.insert(name.into(), folders.join(","));
        }
        Ok(Job {
            program: text(&env::current_exe()?)?,
            variables,
        })
    }
}

fn run(program: &str, arguments: &[&str]) -> Result<()> {
    let line = || format!("{program} {}", arguments.join(" "));
    let output = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .output();
    let output = output.with_context(|| format!("cannot run `{}`", line()))?;
    ensure!(
        output.status.success(),
        "`{}` failed: {}",
        line(),
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(())
}
