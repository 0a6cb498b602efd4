//! What `argos status` and `argos doctor` say about the team server.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::SINK;
use super::enrolment::{Enrolment, Enrolments};
use super::ledger::{Sight, Standing};
use super::login::Login;
use super::queue::Enrolled;
use crate::event::Time;
use crate::os::Home;
use crate::store::Store;

/// Something that is wrong, and what to do about it.
#[derive(Serialize)]
pub struct Finding {
    pub problem: String,
    pub fix: String,
}

#[derive(Serialize)]
pub struct Status {
    pub server: String,
    pub user: String,
    /// Events that the sink has not looked at yet, of any project.
    pub unread_events: u64,
    pub last_sent: Option<Time>,
    pub projects: Vec<ProjectStatus>,
    /// The sink's last error, and all that holds for some of a project's sessions.
    pub problems: Vec<Finding>,
}

#[derive(Serialize)]
pub struct ProjectStatus {
    pub name: String,
    pub folder: PathBuf,
    pub sessions: usize,
    /// The sessions that the server is behind on.
    pub waiting: usize,
    pub is_read_back_refused: bool,
}

const RETRIED: &str =
    "Nothing is dropped: `argos watch` tries again by itself, and `argos backfill` tries now";

/// Which sessions it holds for, the problem, and the fix.
type Remark = (fn(&Standing) -> bool, &'static str, &'static str);

const REMARKS: &[Remark] = &[
    (
        |standing| standing.sight == Sight::Forbidden,
        "you may not read sessions back, so uploads cannot be verified and history waits",
        "Ask a manager to add you to the project's members",
    ),
    (
        |standing| standing.sight == Sight::TooLarge,
        "too large to read back, so new uploads cannot be verified",
        "Start a new session",
    ),
    (
        |standing| standing.held > 0,
        "an upload got no clear answer, and is held rather than counted twice",
        "It is settled as soon as the session can be read back",
    ),
    (
        |standing| standing.sight == Sight::Foreign,
        "on the server under another user or project, so left alone",
        "If it is yours, log in as that user",
    ),
    (
        |standing| standing.has_set_aside,
        "the server refused some messages or calls, so they were left out",
        "Token totals are not affected. `argos show` has the whole session",
    ),
    (
        |standing| standing.has_other_writer,
        "another program also sends usage, which inflates it",
        "Remove the old CLI with `npm uninstall -g argos-ai`, and run `argos hooks install`",
    ),
];

/// `None` without a login. It contacts nobody.
pub fn status(home: &Home, store: &Store) -> Result<Option<Status>> {
    let Some(login) = Login::load(home)? else {
        return Ok(None);
    };
    let (server, sink) = (login.server()?, store.sink_state(SINK)?);
    let enrolments = Enrolments::on(home, &server)?;
    let mut status = Status {
        server: server.to_string(),
        user: login.name().into(),
        unread_events: 0,
        last_sent: sink.sent_time,
        projects: Vec::new(),
        problems: Vec::new(),
    };
    if enrolments.projects.is_empty() {
        status.report(
            "no repository is enrolled, so nothing is sent".into(),
            "Run `argos setup` in one",
        );
        return Ok(Some(status));
    }
    status.unread_events = store.count_after(sink.cursor)?.0;
    if let Some((since, error)) = sink.error {
        status.report(
            format!("failing since {:.0}: {error}", since.timestamp()),
            RETRIED,
        );
    }
    let all = Enrolled::all(store, &enrolments)?;
    for enrolment in &enrolments.projects {
        status.add(
            enrolment,
            &all.iter()
                .filter(|session| session.enrolment == enrolment)
                .collect::<Vec<_>>(),
        );
    }
    Ok(Some(status))
}

impl Status {
    fn report(&mut self, problem: String, fix: &str) {
        self.problems.push(Finding {
            problem,
            fix: fix.into(),
        });
    }

    fn add(&mut self, enrolment: &Enrolment, sessions: &[&Enrolled]) {
        let name = &enrolment.project_name;
        let trouble = sessions
            .iter()
            .find_map(|session| session.standing.trouble.as_deref());
        if let Some(trouble) = trouble.filter(|trouble| {
            !self
                .problems
                .iter()
                .any(|told| told.problem.contains(trouble))
        }) {
            self.report(format!("{name}: {trouble}"), RETRIED);
        }
        for (applies, problem, fix) in REMARKS {
            match sessions
                .iter()
                .filter(|session| applies(&session.standing))
                .count()
            {
                0 => {}
                1 => self.report(format!("1 session in {name}: {problem}"), fix),
                count => self.report(format!("{count} sessions in {name}: {problem}"), fix),
            }
        }
        self.projects.push(ProjectStatus {
            name: name.clone(),
            folder: enrolment.folder.clone(),
            sessions: sessions.len(),
            waiting: sessions
                .iter()
                .filter(|session| session.is_behind())
                .count(),
            is_read_back_refused: sessions
                .iter()
                .any(|session| session.standing.sight == Sight::Forbidden),
        });
    }
}
