//! The `clickhouse` sink: events as rows of one table that a whole fleet shares.

mod requests;
mod rows;

use anyhow::Result;

use super::labels::HostLabels;
use super::outlet::Outlet;
use super::reader::Step;
use super::sink::{Accepted, Record, Sink};
use crate::config::{ClickhouseSettings, SinkSettings};
use crate::http::Failure;
use crate::http::clickhouse::{self as server, Credentials, Server, ServerError};
use crate::http::client::{self, Encoding, TIME_LIMIT};

/// The server gathers batches below this size, since a thousand laptops must not each make a part
/// for every line.
const OWN_PART_BYTES: usize = 256 << 10;

pub(super) struct Clickhouse {
    name: String,
    settings: ClickhouseSettings,
    encoding: Encoding,
    server: Server,
    labels: HostLabels,
}

/// The statements that create the database, the table and its views.
pub fn ddl(settings: &ClickhouseSettings) -> String {
    include_str!("schema.sql")
        .replace("{database}", &settings.database)
        .replace("{table}", &settings.full_table())
}

impl Clickhouse {
    pub fn new(
        sink: &SinkSettings,
        settings: &ClickhouseSettings,
        labels: HostLabels,
    ) -> Result<Clickhouse> {
        let credentials = Credentials {
            user: settings.user.as_deref(),
            password: settings.password.as_deref(),
        };
        Ok(Clickhouse {
            name: sink.name.clone(),
            settings: settings.clone(),
            encoding: Encoding::Gzip.unless_set(sink.gzip),
            server: Server::new(&settings.url, &sink.headers, credentials)?,
            labels,
        })
    }

    fn insert(&self, records: &[Record]) -> Result<Accepted, ServerError> {
        let mut body = Record::join(records);
        let is_small = (1..OWN_PART_BYTES).contains(&body.len());
        // The server wants a length, which an empty body is sent without.
        if body.is_empty() {
            body.push(b'\n');
        }
        let query = format!(
            "INSERT INTO {} (*, counted) FORMAT JSONEachRow",
            self.settings.full_table()
        );
        let request = self.server.post(&[
            ("query", &query),
            ("date_time_input_format", "best_effort"),
            ("input_format_skip_unknown_fields", "1"),
            // This lets a row state its version, `counted`, with no right but INSERT.
            ("insert_allow_materialized_columns", "1"),
            ("async_insert", if is_small { "1" } else { "0" }),
            ("wait_for_async_insert", "1"),
        ]);
        server::exchange(client::with_body(request, body, self.encoding), TIME_LIMIT)?;
        Ok(Accepted::default())
    }

    /// Runs the DDL without its first statements.
    fn create(&self, skipped: usize) -> Result<(), Failure> {
        let ddl = ddl(&self.settings);
        for statement in ddl.trim_end().split_terminator(';').skip(skipped) {
            let request = self.server.post(&[]).body(statement.trim().to_owned());
            let Err(error) = server::exchange(request, TIME_LIMIT) else {
                continue;
            };
            if matches!(error.failure, Failure::Retry { .. }) {
                return Err(error.failure);
            }
            return Err(Failure::Paused(format!(
                "argos may not create {} ({}). Have an administrator run what `argos sinks ddl {}` prints\n{ddl}",
                self.settings.full_table(),
                error.name,
                shlex::try_quote(&self.name).unwrap_or(self.name.as_str().into()),
            )));
        }
        Ok(())
    }
}

impl Sink for Clickhouse {
    fn encode(&mut self, mut step: Step, outlet: &mut Outlet) -> Result<Vec<Record>> {
        requests::make_whole(&mut step.events, outlet.reader)?;
        let row = |event| rows::encode(event, &self.labels);
        step.events.into_iter().map(row).collect()
    }

    /// Inserts first, so that a laptop needs no right but that once the table exists.
    fn send(&self, records: &[Record]) -> Result<Accepted, Failure> {
        let error = match self.insert(records) {
            Ok(accepted) => return Ok(accepted),
            Err(error) => error,
        };
        match error.name.as_str() {
            "UNKNOWN_DATABASE" => self.create(0)?,
            "UNKNOWN_TABLE" => self.create(1)?,
            _ => return Err(error.failure),
        }
        self.insert(records).map_err(|error| error.failure)
    }
}
