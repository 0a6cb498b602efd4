//! The consumer that turns new events into `alert` events.

use anyhow::Result;
use jiff::ZonedDateTime;

use super::news::News;
use super::{budgets, burn, failing_calls, limits};
use crate::config::Config;
use crate::event::{Body, Event, Time};
use crate::os::Home;
use crate::pricing::Prices;
use crate::privacy::Rules;
use crate::report::Reports;
use crate::sinks::{Consumer, ConsumerSpec, EventReader, Outlet, Reading, Step};
use crate::store::{Store, Text};

/// An older event is history, whenever it is read. A threshold that it crossed is told with the
/// next request.
const RECENT: i64 = 15 * Time::MINUTE;

struct Raiser {
    home: Home,
    config: Config,
    watched_since: Time,
}

/// `None` while the settings give an alert no use, so that such a watcher pays nothing for them.
pub fn raiser(config: &Config) -> Option<ConsumerSpec> {
    if config.budgets.is_empty() && config.alerts.is_none() && config.sinks.is_empty() {
        return None;
    }
    let started = Time::now();
    let spec = ConsumerSpec::new("alerts+raise", "alerts", "alert", move |home, config| {
        Ok(Some(Box::new(Raiser {
            home: home.clone(),
            config: config.clone(),
            watched_since: started,
        })))
    });
    Some(spec)
}

fn can_raise(event: &Event) -> bool {
    match &event.body {
        Body::Usage(_) | Body::RateLimit(_) => true,
        Body::ToolResult(result) => result.failed,
        _ => false,
    }
}

impl Consumer for Raiser {
    fn reading(&self) -> Reading {
        Reading {
            since: Some(Time::now().plus(-RECENT)),
            text: Text::Without,
            step_events: 2000,
            step_bytes: usize::MAX,
        }
    }

    fn take(&mut self, step: Step, outlet: &mut Outlet) -> Result<()> {
        let since = Time::now().plus(-RECENT).max(self.watched_since);
        let mut events = step.events;
        events.retain(|event| event.time >= since && can_raise(event));
        if events.is_empty() {
            return Ok(());
        }
        outlet.reader().ensure_current()?;
        // None of this is kept, so that it takes no memory at rest.
        let rules = Rules::new(&self.home, &self.config)?;
        let mut store = Store::open(&self.home)?;
        store.restrict(&rules);
        let mut reports = Reports::new(store, Prices::new(&self.config), ZonedDateTime::now());
        let news = News {
            events: &events,
            watched_since: self.watched_since,
            reports: &reports,
        };
        let mut findings = limits::check(&news)?;
        for budget in &self.config.budgets {
            findings.extend(budgets::check(&news, budget)?);
        }
        findings.extend(burn::check(&news)?);
        findings.extend(failing_calls::check(&news)?);
        for finding in findings {
            let store = &mut reports.store;
            if store.add_alert(finding.id, &finding.context, finding.alert, &rules)? {
                outlet.announce_events();
            }
        }
        Ok(())
    }

    fn save_state(&self) -> Option<Vec<u8>> {
        minicbor::to_vec(self.watched_since).ok()
    }

    /// A state that is damaged, or ahead of the clock, counts as a first start.
    fn restore_state(&mut self, state: &[u8], _: &mut EventReader) -> Result<()> {
        if let Ok(saved) = minicbor::decode::<Time>(state) {
            self.watched_since = self.watched_since.min(saved);
        }
        Ok(())
    }
}
