//! The login in `config.json`, and the one server that its token may go to.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::os::Home;
use crate::os::{Readers, read_json, write_json};

const HOSTED: &str = "https://www.argos-ai.xyz";

/// A team server's address. Two are equal if they have one origin.
#[derive(Clone, Debug)]
pub struct Server(Url);

impl Server {
    pub fn hosted() -> Server {
        Server(Url::parse(HOSTED).expect("the address is fixed"))
    }

    /// Every name of the hosted service stands for its one address.
    pub fn parse(text: &str) -> Result<Server> {
        let url = Url::parse(text.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.context("a server's address must be a URL that starts with http:// or https://")?;
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "a server's address cannot hold a password"
        );
        let is_hosted = url
            .domain()
            .is_some_and(|host| host == "argos-ai.xyz" || host.ends_with(".argos-ai.xyz"));
        Ok(if is_hosted {
            Server::hosted()
        } else {
            Server(url)
        })
    }

    /// The server that a file's `apiUrl` names. An empty one and the hosted one count as unset.
    pub fn named(api_url: Option<&str>) -> Result<Option<Server>> {
        let server = api_url
            .filter(|url| !url.trim().is_empty())
            .map(Server::parse)
            .transpose()?;
        Ok(server.filter(|server| *server != Server::hosted()))
    }

    /// What a file says for this server.
    pub fn api_url(&self) -> Option<String> {
        (*self != Server::hosted()).then(|| self.to_string())
    }

    pub fn is_on_this_machine(&self) -> bool {
        matches!(self.0.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
    }

    /// Each part is escaped, so that no id can lead to another path.
    pub fn url(&self, parts: &[&str]) -> Url {
        let mut url = self.0.clone();
        url.path_segments_mut()
            .expect("an HTTP URL has a path")
            .pop_if_empty()
            .extend(parts);
        url
    }
}

impl PartialEq for Server {
    fn eq(&self, other: &Server) -> bool {
        self.0.origin() == other.0.origin()
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

/// The file is the TypeScript CLI's, so that either can use the other's login.
#[skip_serializing_none]
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    pub token: String,
    pub user_id: Option<String>,
    pub email: Option<String>,
    pub api_url: Option<String>,
}

impl Login {
    pub fn file(home: &Home) -> PathBuf {
        home.argos.join("config.json")
    }

    pub fn load(home: &Home) -> Result<Option<Login>> {
        read_json(
            &Login::file(home),
            "Run `argos logout`, and then `argos setup`",
        )
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        home.create()?;
        write_json(&Login::file(home), self, Readers::Owner)
    }

    /// The TypeScript CLI left the file readable by everyone.
    pub fn keep_private(home: &Home) -> Result<()> {
        let path = Login::file(home);
        if std::fs::metadata(&path).is_ok_and(|metadata| crate::os::is_shared(&metadata)) {
            crate::os::write_atomically(&path, &std::fs::read(&path)?, Readers::Owner)
                .with_context(|| format!("cannot make {} private", path.display()))?;
        }
        Ok(())
    }

    /// The server that issued the token.
    pub fn server(&self) -> Result<Server> {
        let named = Server::named(self.api_url.as_deref())
            .context("cannot use `apiUrl` in the login, config.json")?;
        Ok(named.unwrap_or_else(Server::hosted))
    }

    pub fn name(&self) -> &str {
        self.email.as_deref().unwrap_or("an unnamed user")
    }
}
