//! The `http` sink: events as NDJSON, in the form that `argos events` prints, with their origin.

use anyhow::Result;
use reqwest::Url;
use reqwest::blocking::Client;
use reqwest::header::CONTENT_TYPE;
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
        Ok(Http { client: client::client(&url, &settings.headers)?, url, gzip: settings.gzip.unwrap_or(false), origin })
    }
}

impl Sink for Http {
    fn stage(&mut self, events: Vec<Event>, _caught_up: bool) -> Result<Vec<Record>> {
        let encode = |event: &Event| {
            let mut bytes = Vec::with_capacity(640);
            serde_json::to_writer(&mut bytes, &Line { event, origin: &self.origin })?;
            bytes.push(b'\n');
            Ok(Record { seq: event.seq, bytes })
        };
        events.iter().map(encode).collect()
    }

    fn send(&mut self, records: &[Record]) -> Result<(), Failure> {
        let body = records.iter().map(|record| record.bytes.as_slice()).collect::<Vec<_>>().concat();
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/x-ndjson");
        client::exchange(client::with_body(request, body, self.gzip))?.verdict()
    }
}
