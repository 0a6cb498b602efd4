//! The `http` sink: events as NDJSON, in the form that `argos events` prints, with their origin.

use anyhow::Result;
use reqwest::Url;
use reqwest::blocking::Client;
use serde::Serialize;

use super::{Failure, Origin, Record, Sink, client};
use crate::config::SinkSettings;
use crate::event::Event;

pub struct Http {
    client: Client,
    url: Url,
    gzip: bool,
    origin: Origin,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    event: &'a Event,
    #[serde(flatten)]
    origin: &'a Origin,
}

impl Http {
    pub fn new(settings: &SinkSettings, origin: Origin) -> Result<Http> {
        let url = client::check_url(settings.url.as_deref().unwrap_or_default())?;
        let mut headers = settings.headers.clone();
        if !headers
            .keys()
            .any(|name| name.eq_ignore_ascii_case("content-type"))
        {
            headers.insert("content-type".into(), "application/x-ndjson".into());
        }
        Ok(Http {
            client: client::client(&url, &headers)?,
            url,
            gzip: settings.gzip.unwrap_or(false),
            origin,
        })
    }
}

impl Sink for Http {
    fn stage(&mut self, events: Vec<Event>, _caught_up: bool) -> Result<Vec<Record>> {
        events
            .iter()
            .map(|event| {
                Record::json_line(
                    event.seq,
                    &Line {
                        event,
                        origin: &self.origin,
                    },
                )
            })
            .collect()
    }

    fn send(&mut self, records: &[Record]) -> Result<(), Failure> {
        let request = self.client.post(self.url.clone());
        client::exchange(client::with_body(request, Record::join(records), self.gzip))?.verdict()
    }
}
