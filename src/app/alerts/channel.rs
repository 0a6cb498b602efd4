//! The places that `[alerts]` can send to.

use crate::config::Config;

#[derive(Clone, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Channel {
    Desktop,
    /// A program and its arguments.
    Command(Vec<String>),
    /// A URL, which may name variables.
    Webhook(String),
}

impl Channel {
    pub fn all(config: &Config) -> Vec<Channel> {
        let Some(settings) = &config.alerts else {
            return Vec::new();
        };
        let mut channels = Vec::new();
        if settings.wants_desktop() {
            channels.push(Channel::Desktop);
        }
        channels.extend(settings.command.clone().map(Channel::Command));
        channels.extend(settings.webhook.clone().map(Channel::Webhook));
        channels
    }

    /// Its key in `[alerts]`.
    pub fn name(&self) -> &'static str {
        self.into()
    }
}
