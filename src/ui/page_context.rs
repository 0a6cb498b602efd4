//! What every page starts from: the store, the filters in its address, and the bar that changes them.

use std::collections::BTreeSet;

use anyhow::Result;
use strum::VariantArray;

use super::http_error::HttpError;
use super::page_url::{FILTERS, PageUrl};
use crate::agents::{self, Agent};
use crate::app::settings;
use crate::config::Config;
use crate::event::Time;
use crate::os::Home;
use crate::present::format;
use crate::pricing::Prices;
use crate::privacy::Rules;
use crate::report::{Filter, Query, Reports};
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

pub struct PageContext {
    pub reports: Reports,
    pub filter: Filter,
    /// This page's own address.
    pub here: PageUrl,
    /// The session that the path names, if it names one.
    pub id: String,
    /// Taken before anything is read, so that a live page misses nothing.
    pub head: u64,
    /// The time of the latest activity, if anything is stored.
    pub latest: Option<Time>,
    home: Home,
    config: Config,
}

/// One of several links, of which one is the current.
pub struct Choice {
    pub label: String,
    pub link: PageUrl,
    pub is_current: bool,
}

impl PageContext {
    pub fn new(home: &Home, here: PageUrl, id: String) -> Result<PageContext> {
        let config = settings::load(home)?;
        let mut store = Store::open_to_read(home)?;
        store.restrict(&Rules::new(home, &config)?);
        let head = store.head()?;
        let here = here.with("token", "");
        let query = query_of(&here)?;
        let reports = Reports::new(store, Prices::new(&config), query.now()?);
        Ok(PageContext {
            filter: reports.filter(&query).map_err(HttpError::bad_request)?,
            latest: reports.latest()?.map(|latest| latest.time),
            reports,
            here,
            id,
            head,
            home: home.clone(),
            config,
        })
    }

    /// The same, with a connection of its own for another thread.
    pub fn again(&self) -> Result<PageContext> {
        PageContext::new(&self.home, self.here.clone(), self.id.clone())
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
        let since = self.here.get("since").unwrap_or(USUAL_PERIOD);
        let until = self.here.get("until");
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
        let mut projects = self
            .reports
            .store
            .projects()
            .map_err(askama::Error::custom)?;
        projects.extend(self.filter.project.clone());
        Ok(projects)
    }

    /// Those with a stored event, and the one that the page is filtered by.
    pub fn agents(&self) -> askama::Result<Vec<&'static dyn Agent>> {
        let mut names = self.reports.store.agents().map_err(askama::Error::custom)?;
        names.extend(self.filter.agent);
        let all = agents::all().iter().copied();
        Ok(all.filter(|agent| names.contains(&agent.name())).collect())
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
        self.home.config_file().display().to_string()
    }

    /// Where transcripts are looked for, and how to add a folder.
    pub fn no_transcripts(&self) -> String {
        crate::app::no_transcripts(&self.home, &self.config)
    }
}

/// The address's filters. Without a period, it is the usual one.
fn query_of(url: &PageUrl) -> Result<Query> {
    let filters = FILTERS
        .iter()
        .filter_map(|&name| Some((name, url.get(name)?)));
    let mut query: Query = serde_json::from_value(filters.collect())?;
    let since = query.since.get_or_insert(USUAL_PERIOD.into());
    if since == "all" {
        query.since = None;
    }
    Ok(query)
}

pub struct Pager {
    pub shown: std::ops::Range<usize>,
    pub rows: usize,
    pub previous: Option<PageUrl>,
    pub next: Option<PageUrl>,
}

/// A parameter that names one of a few values, spelled as on the command line.
pub fn choice<T>(url: &PageUrl, name: &str) -> Result<Option<T>>
where
    T: VariantArray + Copy + Into<&'static str>,
{
    let Some(text) = url.get(name) else {
        return Ok(None);
    };
    let named = T::VARIANTS
        .iter()
        .find(|&&variant| text.eq_ignore_ascii_case(variant.into()));
    match named {
        Some(&variant) => Ok(Some(variant)),
        None => Err(HttpError::bad_request(format!("{text:?} is no {name}"))),
    }
}
