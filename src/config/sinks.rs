//! `[[sink]]`.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SinkSettings {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: SinkKind,
    pub url: Option<String>,
    #[serde(default)]
    pub content: bool,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub gzip: Option<bool>,
    pub since: Option<toml::Value>,
    pub batch_events: Option<usize>,
    pub batch_bytes: Option<usize>,
    pub database: Option<String>,
    pub table: Option<String>,
    pub user: Option<String>,
    pub password: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SinkKind {
    Http,
    Otlp,
    Clickhouse,
}

impl SinkKind {
    pub fn name(self) -> &'static str {
        match self {
            SinkKind::Http => "http",
            SinkKind::Otlp => "otlp",
            SinkKind::Clickhouse => "clickhouse",
        }
    }

    /// What it sends.
    pub fn unit(self) -> &'static str {
        if self == SinkKind::Otlp {
            "span"
        } else {
            "event"
        }
    }
}

impl SinkSettings {
    pub(super) fn check(&self) -> Result<()> {
        let name = &self.name;
        if name.is_empty()
            || !name
                .chars()
                .all(|c| c.is_alphanumeric() || " -_.".contains(c))
        {
            bail!("the sink name {name:?} may only have letters, digits, spaces, `-`, `_` and `.`");
        }
        ensure!(
            self.url.is_some() || self.kind == SinkKind::Otlp,
            "the sink {name:?} needs a `url`"
        );
        ensure!(
            self.batch_events != Some(0) && self.batch_bytes != Some(0),
            "a batch of the sink {name:?} cannot be empty"
        );
        ensure!(
            self.kind == SinkKind::Clickhouse
                || [&self.database, &self.table, &self.user, &self.password] == [&None; 4],
            "the sink {name:?} cannot have a `database`, `table`, `user` or `password`, which are for ClickHouse. \
             Put a login in its `headers`, and who you are under [labels]"
        );
        for word in self.database.iter().chain(&self.table) {
            ensure!(
                word.starts_with(|c: char| !c.is_ascii_digit())
                    && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
                "the `database` and `table` of the sink {name:?} may only have a-z, A-Z, `_` and, after the first, digits"
            );
        }
        Ok(())
    }
}

