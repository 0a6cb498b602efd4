//! `[alerts]`.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// Where alerts go, besides the store and the sinks.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlertSettings {
    desktop: Option<bool>,
    /// A program and its arguments.
    #[serde(deserialize_with = "command")]
    pub command: Option<Vec<String>>,
    #[serde(deserialize_with = "webhook")]
    pub webhook: Option<String>,
}

impl AlertSettings {
    /// Unless it is set, the desktop gets the alerts that have nowhere else to go.
    pub fn wants_desktop(&self) -> bool {
        self.desktop
            .unwrap_or(self.command.is_none() && self.webhook.is_none())
    }
}

fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    // The usual error would quote the value, which may hold a key.
    let words = Vec::<String>::deserialize(deserializer).unwrap_or_default();
    if words.first().is_none_or(String::is_empty) {
        return Err(Error::custom(
            r#"`command` must list a program and its arguments, such as ["my-notifier", "-q"]"#,
        ));
    }
    Ok(Some(words))
}

fn webhook<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let url = String::deserialize(deserializer)?;
    let starts = ["http://", "https://", "${"];
    if !starts.iter().any(|start| url.starts_with(start)) {
        return Err(Error::custom(
            "`webhook` must start with http://, https:// or a ${VARIABLE}",
        ));
    }
    Ok(Some(url))
}
