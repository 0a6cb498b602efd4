//! The `clickhouse` sink: events as rows of one table that a whole fleet shares.

mod rows;

use anyhow::Result;

use super::feed::Feed;
use super::{Failure, Origin, Record, Sink, client};
use crate::config::SinkSettings;
use crate::event::Event;
use crate::http::clickhouse::{self as server, Server, Trouble};

/// The server gathers smaller batches, since a thousand laptops must not each make a part for every line.
const OWN_PART_BYTES: usize = 256 << 10;

pub struct Clickhouse {
    settings: SinkSettings,
    server: Server,
    origin: Origin,
    feed: Feed,
}

fn database(settings: &SinkSettings) -> &str {
    settings.database.as_deref().unwrap_or("argos")
}

/// The settings allow only names that need no quoting.
pub fn table(settings: &SinkSettings) -> String {
    format!(
        "{}.{}",
        database(settings),
        settings.table.as_deref().unwrap_or("events")
    )
}

/// The statements that create the database, the table and its views.
pub fn ddl(settings: &SinkSettings) -> String {
    include_str!("schema.sql")
        .replace("{database}", database(settings))
        .replace("{table}", &table(settings))
}

impl Clickhouse {
    pub fn new(settings: &SinkSettings, origin: Origin, feed: Feed) -> Result<Clickhouse> {
        Ok(Clickhouse {
            settings: settings.clone(),
            server: Server::new(settings)?,
            origin,
            feed,
        })
    }

    fn insert(&self, records: &[Record]) -> Result<(), Trouble> {
        // The server wants a length, which an empty body is sent without.
        let body = if records.is_empty() {
            b"\n".into()
        } else {
            Record::join(records)
        };
        let request = self.server.post(&[
            (
                "query",
                &format!("INSERT INTO {} FORMAT JSONEachRow", table(&self.settings)),
            ),
            ("date_time_input_format", "best_effort"),
            ("input_format_skip_unknown_fields", "1"),
            (
                "async_insert",
                if (2..OWN_PART_BYTES).contains(&body.len()) {
                    "1"
                } else {
                    "0"
                },
            ),
            ("wait_for_async_insert", "1"),
        ]);
        server::exchange(client::with_body(
            request,
            body,
            self.settings.gzip.unwrap_or(true),
        ))
        .map(drop)
    }

    fn create(&self, with_database: bool) -> Result<(), Failure> {
        let (ddl, name) = (ddl(&self.settings), &self.settings.name);
        for statement in ddl
            .trim_end()
            .split_terminator(';')
            .skip(usize::from(!with_database))
        {
            server::exchange(self.server.post(&[]).body(statement.trim().to_owned())).map_err(|trouble| {
                match trouble.failure {
                    later @ Failure::Retry { .. } => later,
                    _ => Failure::Paused(format!(
                        "argos may not create {} ({}). Have an administrator run what `argos sinks ddl {}` prints\n{ddl}",
                        table(&self.settings),
                        trouble.name,
                        shlex::try_quote(name).unwrap_or(name.into()),
                    )),
                }
            })?;
        }
        Ok(())
    }
}

impl Sink for Clickhouse {
    fn stage(&mut self, mut events: Vec<Event>, _caught_up: bool) -> Result<Vec<Record>> {
        rows::make_cumulative(&mut events, &mut self.feed)?;
        events
            .into_iter()
            .map(|event| rows::encode(event, &self.origin))
            .collect()
    }

    /// Inserts first, so that a laptop needs no right but that once the table exists.
    fn send(&mut self, records: &[Record]) -> Result<(), Failure> {
        match self.insert(records) {
            Err(Trouble { name, .. })
                if matches!(name.as_str(), "UNKNOWN_TABLE" | "UNKNOWN_DATABASE") =>
            {
                self.create(name == "UNKNOWN_DATABASE")?;
                self.insert(records)
            }
            result => result,
        }
        .map_err(|trouble| trouble.failure)
    }
}
