//! `argos unenrol` and `argos logout`.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cli::App;
use crate::cli::text::note;
use crate::cli::text::say;
use crate::team::account;
use crate::team::enrolment::Enrolments;
use crate::team::login::Login;

pub fn unenrol(app: &App, folder: &Path) -> Result<()> {
    let folder = crate::project::normalize(&std::path::absolute(folder)?);
    // A mistyped name would stop the repository around it.
    let is_known = folder.exists()
        || Enrolments::load(&app.home)?
            .at(&crate::project::real(&folder))
            .is_some();
    ensure!(
        is_known,
        "{} does not exist. `argos status` lists the enrolled folders",
        folder.display()
    );
    match Enrolments::change(&app.home, |enrolments| enrolments.stop(&folder))? {
        Some(stopped) => say(format_args!(
            "{} is no longer shipped to {}. What was sent stays there. `argos setup` starts it again.",
            stopped.folder.display(),
            stopped.server
        )),
        None => say(format_args!(
            "{} was not enrolled, and no hook will enrol it.",
            folder.display()
        )),
    }
    Ok(())
}

pub fn log_out(app: &App) -> Result<()> {
    let path = Login::file(&app.home);
    if !path.exists() {
        say("Not logged in.");
        return Ok(());
    }
    let login = Login::load(&app.home);
    std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    // The next login must not send what happened in between.
    Enrolments::change(&app.home, |enrolments| enrolments.projects.clear())?;
    if let Err(error) = login.and_then(|login| login.as_ref().map_or(Ok(()), account::revoke)) {
        note(format_args!(
            "argos: the token is gone from this machine, but was not revoked: {error:#}"
        ));
    }
    say("Logged out. Nothing more is sent to the team server.");
    Ok(())
}
