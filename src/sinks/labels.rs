//! Who and which machine shipped an event.

use anyhow::{Context, Result};
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::config::Labels;
use crate::http::client;
use crate::os::Home;
use crate::os::lock::Lock;
use crate::os::{Readers, write_atomically};

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct HostLabels {
    /// Random, and kept in the argos home: it says nothing about the machine.
    pub host_id: String,
    pub host: Option<String>,
    pub user: Option<String>,
    pub team: Option<String>,
}

impl HostLabels {
    pub fn new(home: &Home, labels: &Labels) -> Result<HostLabels> {
        let path = home.argos.join("host-id");
        let _alone = Lock::wait(home, "host-id")?;
        let mut host_id = std::fs::read_to_string(&path)
            .unwrap_or_default()
            .trim()
            .to_owned();
        if host_id.is_empty() {
            host_id = format!("{:016x}", fastrand::u64(..));
            write_atomically(&path, host_id.as_bytes(), Readers::Owner)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        let label = |label: &Option<String>| label.as_deref().map(client::expand).transpose();
        Ok(HostLabels {
            host_id,
            host: label(&labels.host)?,
            user: label(&labels.user)?,
            team: label(&labels.team)?,
        })
    }
}
