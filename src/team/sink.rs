//! The team server as a sink of the delivery loop. A record is a session that is due.
//!
//! Trouble with the whole server is the loop's to retry. Trouble with one session or project is kept
//! here, so that the others go on.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tracing::warn;

use super::api::{Access, Trouble};
use super::enrolment::Enrolments;
use super::ledger::Sight;
use super::link::Link;
use super::login::Login;
use super::queue::{Enrolled, Queue};
use super::sync::{Step, Sync};
use crate::event::{Event, Time};
use crate::http::Failure;
use crate::os::Home;
use crate::sinks::{Record, Sink};
use crate::source::Stamp;
use crate::store::Store;

/// A watcher looks for new events this often while it uploads history.
const TIME_SLICE: Duration = Duration::from_millis(500);
/// A single run waits this long for a confirmation, and tries a session so often.
const PATIENCE: Duration = Duration::from_secs(45);
const ATTEMPTS: u32 = 4;
/// How often it asks whether a project that could not be read back now can.
const ACCESS_CHECK: Duration = Duration::from_secs(600);

pub struct TeamSink {
    home: Home,
    settings: Vec<Option<Stamp>>,
    enrolments: Enrolments,
    store: Store,
    link: Link,
    queue: Queue,
    /// When every session was last looked at.
    surveyed: Option<Instant>,
    is_watching: bool,
}

impl TeamSink {
    pub fn open(home: &Home, sends_text: bool) -> Result<TeamSink> {
        Login::keep_private(home)?;
        let settings = stamps(home);
        let login = Login::load(home)?.context("there is no login. Run `argos setup`")?;
        let (enrolments, store) = (Enrolments::on(home, &login.server()?)?, Store::open(home)?);
        let link = Link::new(home, &login, &store, sends_text)?;
        Ok(TeamSink {
            home: home.clone(),
            settings,
            enrolments,
            store,
            link,
            queue: Queue::default(),
            surveyed: None,
            is_watching: false,
        })
    }

    fn reopen(&mut self) -> Result<()> {
        *self = TeamSink {
            is_watching: self.is_watching,
            ..TeamSink::open(&self.home, self.link.sends_text)?
        };
        self.survey()
    }

    /// Queues what an earlier run left, the history of new enrolments, and what can be checked at last.
    fn survey(&mut self) -> Result<()> {
        let is_first = self.surveyed.replace(Instant::now()).is_none();
        let mut is_reachable = true;
        for enrolled in Enrolled::all(&self.store, &self.enrolments)? {
            let mut can_be_checked = || {
                let access = is_reachable
                    .then(|| self.link.access(&enrolled.enrolment.project_id).ok())
                    .flatten();
                is_reachable = access.is_some();
                matches!(access, Some(Access::Reads(_)))
            };
            if is_first && enrolled.is_behind()
                || enrolled.standing.sight == Sight::Forbidden && can_be_checked()
            {
                self.queue.add(enrolled).next_step = Some(Time::now());
            }
        }
        Ok(())
    }

    /// Takes one step with each session that is due. Returns whether any got further.
    fn round(&mut self, time_limit: Duration) -> Result<bool, Failure> {
        let (started, mut has_moved) = (Instant::now(), false);
        for (seq, session) in self
            .queue
            .due()
            .into_iter()
            .take_while(|_| started.elapsed() < time_limit)
        {
            // A logout or an unenrolment holds at once, also in the middle of a long upload.
            if stamps(&self.home) != self.settings {
                return self
                    .reopen()
                    .map(|()| true)
                    .map_err(|error| Failure::Paused(format!("{error:#}")));
            }
            let Some(entry) = self.queue.entries.get_mut(&session) else {
                continue;
            };
            let step = Sync::step(&mut self.link, &self.store, &entry.enrolment, &session, seq);
            has_moved |= matches!(step, Ok(Step::Done(_) | Step::Sent));
            match step {
                Ok(Step::Done(seq)) => self.queue.finish(&session, seq),
                Ok(Step::Sent) => entry.next_step = Some(Time(Time::now().0 + 30)),
                Ok(Step::Waiting(ms)) => entry.next_step = Some(Time(Time::now().0 + ms)),
                Err(Trouble::Server(failure)) => {
                    entry.stalls += 1;
                    return Err(failure);
                }
                Err(Trouble::Local(reason)) => {
                    let project = entry.enrolment.project_name.clone();
                    entry.fail(reason.clone());
                    let is_failing = entry.failures == 2;
                    let alike = || {
                        self.queue
                            .entries
                            .values()
                            .filter(|other| other.failures >= 2)
                            .take(2)
                            .count()
                    };
                    if is_failing && alike() == 1 {
                        warn!(
                            "team project {project:?}: {reason}. Nothing is dropped; see `argos status`"
                        );
                    }
                }
            }
        }
        Ok(has_moved)
    }

    /// Nobody comes back after a single run, so it ends with all confirmed or says why not.
    fn drain(&mut self) -> Result<(), Failure> {
        let mut moved = Instant::now();
        self.queue
            .entries
            .values_mut()
            .for_each(|entry| entry.next_step = Some(Time::now()));
        loop {
            if self.round(Duration::MAX)? {
                moved = Instant::now();
            }
            let hopeful = self
                .queue
                .entries
                .values()
                .filter(|entry| entry.failures < ATTEMPTS);
            match hopeful
                .map(|entry| entry.due().since(Time::now()))
                .min()
                .map(Duration::from_millis)
            {
                Some(wait) if moved.elapsed() + wait < PATIENCE => std::thread::sleep(wait),
                _ => break,
            }
        }
        let Some(worst) = self
            .queue
            .entries
            .values()
            .max_by_key(|entry| entry.failures)
        else {
            return Ok(());
        };
        let reason = worst
            .trouble
            .as_deref()
            .unwrap_or("the server has yet to confirm an upload");
        let (project, sessions) = (&worst.enrolment.project_name, self.queue.entries.len());
        Err(Failure::Paused(format!(
            "{sessions} of its sessions must wait. In {project}, {reason}"
        )))
    }
}

impl Sink for TeamSink {
    fn stage(&mut self, events: Vec<Event>, caught_up: bool) -> Result<Vec<Record>> {
        self.queue
            .follow(&mut self.store, &self.enrolments, &events)?;
        if !caught_up {
            return Ok(Vec::new());
        }
        if self
            .surveyed
            .is_none_or(|time| time.elapsed() > ACCESS_CHECK)
        {
            self.survey()?;
        }
        Ok(self
            .queue
            .due()
            .into_iter()
            .map(|(seq, session)| Record {
                seq,
                bytes: session.into(),
            })
            .collect())
    }

    /// The queue has the same sessions as `records`, and knows how far each has come.
    fn send(&mut self, _records: &[Record]) -> Result<(), Failure> {
        if !self.is_watching {
            return self.drain();
        }
        let result = self.round(TIME_SLICE).map(drop);
        // A session's messages take megabytes, which a watcher at rest must not keep.
        crate::os::release_memory();
        result
    }

    fn expect_more(&mut self) {
        self.is_watching = true;
    }

    fn wake_in(&self) -> Option<Duration> {
        self.queue
            .entries
            .values()
            .map(|entry| Duration::from_millis(entry.due().since(Time::now())))
            .min()
    }
}

fn stamps(home: &Home) -> Vec<Option<Stamp>> {
    super::settings_files(home)
        .iter()
        .map(|path| path.metadata().ok().as_ref().map(Stamp::of))
        .collect()
}
