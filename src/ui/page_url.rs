//! Addresses within the dashboard.

use std::fmt::{self, Display};

use axum::http::Uri;

use crate::report::usage::Subject;

/// The parameters that follow the reader from page to page.
pub const FILTERS: [&str; 6] = ["since", "until", "project", "agent", "model", "branch"];

#[derive(Clone, Default)]
pub struct Link {
    pub path: String,
    pub parameters: Vec<(String, String)>,
    fragment: String,
}

impl From<&Uri> for Link {
    fn from(uri: &Uri) -> Link {
        let pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned();
        Link {
            path: uri.path().into(),
            parameters: pairs.filter(|(_, value)| !value.is_empty()).collect(),
            ..Link::default()
        }
    }
}

impl Link {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.parameters
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.as_str())
    }

    /// An empty value takes the parameter away.
    pub fn with(&self, name: &str, value: impl Display) -> Link {
        let (mut link, value) = (self.clone(), value.to_string());
        link.parameters.retain(|(known, _)| known != name);
        link.parameters
            .extend((!value.is_empty()).then(|| (name.to_owned(), value)));
        link
    }

    /// Another page, with the same filters.
    pub fn to(&self, path: &str) -> Link {
        let filters = self
            .parameters
            .iter()
            .filter(|(name, _)| FILTERS.contains(&name.as_str()));
        Link {
            path: path.into(),
            parameters: filters.cloned().collect(),
            ..Link::default()
        }
    }

    /// A page whose last part is a session's id, which a transcript chose.
    pub fn under(&self, folder: &str, id: &str) -> Link {
        let id: String = form_urlencoded::byte_serialize(id.as_bytes()).collect();
        self.to(&format!("{folder}/{}", id.replace('+', "%20")))
    }

    pub fn session(&self, id: &str) -> Link {
        self.under("/sessions", id)
    }

    pub fn at_turn(&self, number: usize) -> Link {
        Link {
            fragment: format!("#turn-{number}"),
            ..self.with("turn", number)
        }
    }

    pub fn turn(&self, subject: &Subject) -> Link {
        let session = self.session(&subject.session_id);
        subject
            .turn_number
            .map_or(session.clone(), |number| session.at_turn(number))
    }

    pub fn event(&self, subject: &Subject, seq: &u64) -> Link {
        Link {
            fragment: format!("#e{seq}"),
            ..self.turn(subject)
        }
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(&self.parameters)
            .finish();
        write!(
            f,
            "{}{}{query}{}",
            self.path,
            if query.is_empty() { "" } else { "?" },
            self.fragment
        )
    }
}
