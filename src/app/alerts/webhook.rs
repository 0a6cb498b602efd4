//! Posts an alert in the form that Slack's incoming webhooks take.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::event::Id;
use crate::http::client;
use crate::os::desktop::without_markup;

#[derive(Serialize)]
struct Post {
    text: String,
}

/// The client is made for each alert, since it would keep a thread at rest.
pub fn post(url: &str, id: Id, message: &str) -> Result<()> {
    let url = client::check_url(&client::expand(url)?).context("cannot use the `webhook`")?;
    let post = Post {
        text: without_markup(&format!("argos: {message}")),
    };
    let client = client::client(&url, &BTreeMap::new())?;
    let request = client.post(url).header("idempotency-key", id.to_string());
    Ok(client::exchange(request.json(&post), client::TIME_LIMIT)?.verdict()?)
}
