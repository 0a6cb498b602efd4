//! ClickHouse's HTTP interface, and what its errors mean.

use anyhow::Result;
use reqwest::Url;
use reqwest::blocking::{Client, RequestBuilder};

use super::{Failure, client};
use crate::config::SinkSettings;

pub struct Server {
    client: Client,
    url: Url,
    login: Option<(String, String)>,
}

/// A failure, with ClickHouse's name for it if it gave one.
pub struct Trouble {
    pub name: String,
    pub failure: Failure,
}

impl Server {
    pub fn new(settings: &SinkSettings) -> Result<Server> {
        let url = client::check_url(settings.url.as_deref().unwrap_or_default())?;
        let [user, password] = [&settings.user, &settings.password]
            .map(|text| text.as_deref().map(client::expand).transpose());
        let login = match (user?, password?) {
            (None, None) => None,
            (user, password) => Some((
                user.unwrap_or("default".into()),
                password.unwrap_or_default(),
            )),
        };
        Ok(Server {
            client: client::client(&url, &settings.headers)?,
            url,
            login,
        })
    }

    /// `parameters` are settings, bound values, or the `query` itself.
    pub fn post(&self, parameters: &[(&str, &str)]) -> RequestBuilder {
        let mut url = self.url.clone();
        // Otherwise an error can follow a 200 and half of the answer.
        url.query_pairs_mut()
            .extend_pairs(parameters)
            .append_pair("wait_end_of_query", "1");
        let request = self.client.post(url);
        match &self.login {
            Some((user, password)) => request.basic_auth(user, Some(password)),
            None => request,
        }
    }
}

/// The status alone says little: missing rights and a broken constraint are both a 500.
pub fn exchange(request: RequestBuilder) -> Result<Vec<u8>, Trouble> {
    let reply = client::exchange(request).map_err(|failure| Trouble {
        name: String::new(),
        failure,
    })?;
    let Some(name) = error_name(&reply.body) else {
        return reply
            .verdict()
            .map(|()| reply.body)
            .map_err(|failure| Trouble {
                name: String::new(),
                failure,
            });
    };
    let reason = format!("ClickHouse answered {name}");
    let failure = match name.as_str() {
        "AUTHENTICATION_FAILED" | "REQUIRED_PASSWORD" | "WRONG_PASSWORD" | "UNKNOWN_USER" => {
            Failure::Paused(format!("{reason}. Check its `user` and `password`"))
        }
        "ACCESS_DENIED" | "READONLY" | "QUERY_IS_PROHIBITED" | "SETTING_CONSTRAINT_VIOLATION" => {
            Failure::Paused(format!(
                "{reason}. Its `user` needs INSERT on the table to ship, and SELECT for reports"
            ))
        }
        "UNKNOWN_TABLE" | "UNKNOWN_DATABASE" => {
            Failure::Paused(format!("{reason}. Check its `database` and `table`"))
        }
        "VIOLATED_CONSTRAINT" | "TOO_LARGE_STRING_SIZE" => Failure::Refused(reason),
        _ if matches!(reply.status.as_u16(), 400 | 413) => Failure::Refused(reason),
        _ => Failure::Retry {
            reason,
            after: reply.retry_after,
        },
    };
    Err(Trouble { name, failure })
}

/// The `UNKNOWN_TABLE` of `Code: 60. DB::Exception: … (UNKNOWN_TABLE) (version …)`. The rest may quote a row.
fn error_name(body: &[u8]) -> Option<String> {
    let message = String::from_utf8_lossy(body.strip_prefix(b"Code: ")?);
    let is_name = |word: &&str| {
        word.len() > 3
            && word
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    };
    let name = message
        .rsplit('(')
        .filter_map(|part| Some(part.split_once(')')?.0))
        .find(is_name);
    Some(name.unwrap_or("an error").into())
}
