//! Fetches one public file.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::{Url, redirect};

use super::client;

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// It sends no header of the user's, so it may follow redirects.
pub fn download(url: &Url) -> Result<Vec<u8>> {
    let builder = client::builder(url, &BTreeMap::new())?;
    let client = builder.redirect(redirect::Policy::default()).build()?;
    let reply = client::exchange(client.get(url.clone()), TIME_LIMIT)?;
    ensure!(reply.status.is_success(), "it answered {}", reply.status);
    Ok(reply.body)
}
