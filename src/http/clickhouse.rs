//! ClickHouse's HTTP interface, and what its errors mean.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use reqwest::Url;
use reqwest::blocking::{Client, RequestBuilder};

use super::client;
use super::failure::Failure;

pub struct Server {
    client: Client,
    url: Url,
    login: Option<(String, String)>,
}

/// As the settings have them, so each may name a variable.
pub struct Credentials<'a> {
    pub user: Option<&'a str>,
    pub password: Option<&'a str>,
}

/// A failure, with ClickHouse's name for it if it gave one.
pub struct ServerError {
    pub name: String,
    pub failure: Failure,
}

impl Server {
    pub fn new(
        url: &str,
        headers: &BTreeMap<String, String>,
        credentials: Credentials,
    ) -> Result<Server> {
        let url = client::check_url(url)?;
        let user = credentials.user.map(client::expand).transpose()?;
        let password = credentials.password.map(client::expand).transpose()?;
        let mut login = None;
        if user.is_some() || password.is_some() {
            login = Some((
                user.unwrap_or("default".into()),
                password.unwrap_or_default(),
            ));
        }
        Ok(Server {
            client: client::client(&url, headers)?,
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

/// Sends a request and returns the answer. The status alone says little: missing rights and a broken constraint are both a 500.
pub fn exchange(request: RequestBuilder, limit: Duration) -> Result<Vec<u8>, ServerError> {
    let reply = client::exchange(request, limit).map_err(|failure| ServerError {
        name: String::new(),
        failure,
    })?;
    let Some(name) = error_name(&reply.body) else {
        return reply
            .verdict()
            .map(|()| reply.body)
            .map_err(|failure| ServerError {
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
        "VIOLATED_CONSTRAINT" | "TOO_LARGE_STRING_SIZE" => Failure::Rejected(reason),
        _ if matches!(reply.status.as_u16(), 400 | 413) => Failure::Rejected(reason),
        _ => Failure::Retry {
            reason,
            after: reply.retry_after,
        },
    };
    Err(ServerError { name, failure })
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
