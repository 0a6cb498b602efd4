//! What every page starts from: the store, the filters in its address, and the bar that changes them.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use clap::ValueEnum;
use jiff::ZonedDateTime;

use super::link::Link;
use super::refusal::Refusal;
use crate::config::Config;
use crate::event::Time;
use crate::event::period;
use crate::os::Home;
use crate::present::format;
use crate::pricing::Prices;
use crate::report::{Filter, Reports};
use crate::store::Store;

const USUAL_PERIOD: &str = "30d";
const PERIODS: [(&str, &str); 5] = [
    ("today", "Today"),
    ("7d", "7 days"),
    ("30d", "30 days"),
    ("90d", "90 days"),
    ("all", "All"),
];
const TABS: [(&str, &str); 4] = [
    ("/", "Overview"),
    ("/sessions", "Sessions"),
    ("/tools", "Tools"),
    ("/files", "Files"),
];

/// What outlives a request.
pub struct Shared {
    home: Home,
    /// Listing them reads every block, so they are kept with the number of sessions that they came from.
    projects: Mutex<(usize, BTreeSet<String>)>,
}

impl Shared {
    pub fn new(home: Home) -> Shared {
        Shared {
            home,
            projects: Mutex::default(),
        }
    }
}

pub struct Frame {
    pub reports: Reports,
    pub filter: Filter,
    /// This page's own address.
    pub here: Link,
    /// The session that the path names, if it names one.
    pub id: String,
    /// Taken before anything is read, so that a live page misses nothing.
    pub head: u64,
    shared: Arc<Shared>,
    config: Config,
}

/// One of several links, of which one is the current.
pub struct Choice {
    pub label: String,
    pub link: Link,
    pub is_current: bool,
}

impl Frame {
    pub fn new(shared: Arc<Shared>, here: Link, id: String) -> Result<Frame> {
        let (config, store, now) = (
            Config::load(&shared.home)?,
            Store::open(&shared.home)?,
            ZonedDateTime::now(),
        );
        let here = here.with("token", "");
        let owned = |name| here.get(name).map(str::to_owned);
        let since = Some(here.get("since").unwrap_or(USUAL_PERIOD)).filter(|&since| since != "all");
        let filter = Filter {
            since: since
                .map(|text| period::start(text, &now))
                .transpose()
                .map_err(Refusal::bad_request)?,
            until: here
                .get("until")
                .map(|text| period::end(text, &now))
                .transpose()
                .map_err(Refusal::bad_request)?,
            agent: choice(&here, "agent")?,
            project: owned("project"),
            branch: owned("branch"),
            model: owned("model"),
            sessions: None,
        };
        let (head, prices) = (store.head()?, Prices::new(&config));
        Ok(Frame {
            reports: Reports::new(store, prices, now)?,
            filter,
            here,
            id,
            head,
            shared,
            config,
        })
    }

    /// The same, with a connection of its own for another thread.
    pub fn again(&self) -> Result<Frame> {
        Frame::new(self.shared.clone(), self.here.clone(), self.id.clone())
    }

    pub fn tabs(&self) -> Vec<Choice> {
        let is_current =
            |path: &str| self.here.path == path || path != "/" && self.here.path.starts_with(path);
        TABS.map(|(path, label)| Choice {
            label: label.into(),
            link: self.here.to(path),
            is_current: is_current(path),
        })
        .into()
    }

    pub fn periods(&self) -> Vec<Choice> {
        let (since, until) = (
            self.here.get("since").unwrap_or(USUAL_PERIOD),
            self.here.get("until"),
        );
        let choices = PERIODS.map(|(period, label)| Choice {
            label: label.into(),
            link: self
                .here
                .with("since", period)
                .with("until", "")
                .with("page", ""),
            is_current: since == period && until.is_none(),
        });
        let label = match until {
            Some(until) if until == since => since.into(),
            Some(until) => format!("{since} – {until}"),
            None => format!("Since {since}"),
        };
        let own = choices
            .iter()
            .all(|choice| !choice.is_current)
            .then(|| Choice {
                label: label.replace('T', " "),
                link: self.here.clone(),
                is_current: true,
            });
        choices.into_iter().chain(own).collect()
    }

    pub fn projects(&self) -> askama::Result<BTreeSet<String>> {
        let (mut known, sessions) = (
            self.shared.projects.lock().expect("no holder panics"),
            self.reports.ids.count(),
        );
        if known.0 != sessions {
            *known = (
                sessions,
                self.reports.projects().map_err(askama::Error::custom)?,
            );
        }
        Ok(known
            .1
            .iter()
            .chain(&self.filter.project)
            .cloned()
            .collect())
    }

    /// The filters that have no control of their own, each with the address that drops it.
    pub fn chips(&self) -> Vec<Choice> {
        let chip = |name| {
            Some(Choice {
                label: format!("{name}: {}", self.here.get(name)?),
                link: self.here.with(name, ""),
                is_current: true,
            })
        };
        ["model", "branch"].into_iter().filter_map(chip).collect()
    }

    /// The parameters that the filter form must carry along.
    pub fn carried(&self) -> impl Iterator<Item = &(String, String)> {
        self.here
            .parameters
            .iter()
            .filter(|(name, _)| !["project", "agent", "q", "page"].contains(&name.as_str()))
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.here.get(name) == Some(value)
    }

    pub fn pager(&self, rows: usize, on_a_page: usize) -> Pager {
        let pages = rows.div_ceil(on_a_page).max(1);
        let page = self
            .here
            .get("page")
            .and_then(|page| page.parse().ok())
            .unwrap_or(1)
            .clamp(1, pages);
        Pager {
            shown: (page - 1) * on_a_page..rows.min(page * on_a_page),
            rows,
            previous: (page > 1).then(|| self.here.with("page", page - 1)),
            next: (page < pages).then(|| self.here.with("page", page + 1)),
        }
    }

    pub fn moment(&self, time: &Time) -> String {
        format::moment(*time, &self.reports.now)
    }

    pub fn config_file(&self) -> String {
        self.shared.home.config_file().display().to_string()
    }

    /// The folders that transcripts are looked for in.
    pub fn folders(&self) -> Vec<String> {
        let roots = crate::agents::roots(&self.shared.home, &self.config)
            .into_iter()
            .filter(|root| root.depth > 1);
        roots.map(|root| root.path.display().to_string()).collect()
    }
}

pub struct Pager {
    pub shown: std::ops::Range<usize>,
    pub rows: usize,
    pub previous: Option<Link>,
    pub next: Option<Link>,
}

/// A parameter that names one of a few values, spelled as on the command line.
pub fn choice<T: ValueEnum>(link: &Link, name: &str) -> Result<Option<T>> {
    link.get(name)
        .map(|text| {
            T::from_str(text, true)
                .map_err(|_| Refusal::bad_request(format!("{text:?} is no {name}")))
        })
        .transpose()
}
