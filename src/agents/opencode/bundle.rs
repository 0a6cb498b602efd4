//! A message with its parts and its session: the one record that both stores are read as.
//!
//! OpenCode rewrites its objects in place, so a message is bundled again whenever it changes.

use serde::Serialize;

use super::record::{self, Message, Record};
use crate::event::Time;
use crate::json::{self, Raw};

/// A message that has been silent for this long is taken as it is: its agent was likely killed.
const ABANDONED_AFTER: i64 = 10 * Time::MINUTE;
/// Ends the walk up a chain of parents that damage has made a loop.
const MAX_DEPTH: usize = 32;

/// A message or a part.
pub struct Object {
    pub id: String,
    pub json: Vec<u8>,
}

impl Object {
    /// When a message was created.
    pub fn created(&self) -> Time {
        let message: Message = json::parse(&self.json).unwrap_or_default();
        message.created()
    }

    fn is_whole(&self) -> bool {
        json::parse::<Raw>(&self.json).is_some_and(|value| value.0.starts_with(b"{"))
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Session {
    pub id: String,
    #[serde(rename = "parentID")]
    pub parent_id: Option<String>,
    pub directory: String,
    pub title: String,
    pub version: String,
    pub time: Created,
}

#[derive(Clone, Default, Serialize)]
pub struct Created {
    pub created: i64,
}

impl Session {
    pub fn from_json(bytes: &[u8]) -> Option<Session> {
        let session: record::Session = json::parse(bytes)?;
        Some(Session {
            id: session.id.owned()?,
            parent_id: session.parent_id.owned(),
            directory: session.directory.text().into(),
            title: session.title.text().into(),
            version: session.version.text().into(),
            time: Created {
                created: session.time.created,
            },
        })
    }
}

/// A session and, for a sub-agent, the session that a person started.
#[derive(Default, Serialize)]
pub struct Lineage {
    session: Session,
    root: Option<Session>,
}

impl Lineage {
    /// `find` looks a session up by its id.
    pub fn of<E>(
        session: Session,
        mut find: impl FnMut(&str) -> Result<Option<Session>, E>,
    ) -> Result<Lineage, E> {
        let mut root: Option<Session> = None;
        for _ in 0..MAX_DEPTH {
            let Some(id) = &root.as_ref().unwrap_or(&session).parent_id else {
                break;
            };
            root = Some(find(id)?.unwrap_or_else(|| Session {
                id: id.clone(),
                directory: session.directory.clone(),
                ..Session::default()
            }));
        }
        Ok(Lineage { session, root })
    }

    /// A record of the session alone.
    pub fn record(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a session is plain data")
    }

    /// A record which says that the session has events of a type that is not read.
    pub fn unread_record(&self, event_type: &str) -> Vec<u8> {
        let mut record = self.open_record();
        record.extend_from_slice(br#","unread":"#);
        json::escape_into(event_type, &mut record);
        record.push(b'}');
        record
    }

    fn open_record(&self) -> Vec<u8> {
        let mut record = self.record();
        record.pop();
        record
    }
}

/// The JSON of a [`Record`], and what a source must know to come back to it.
pub struct Bundle {
    pub json: Vec<u8>,
    /// For an assistant's message, the user message that it follows.
    pub answers: Option<String>,
    pub is_finished: bool,
    /// When it will count as abandoned, if it does not yet.
    pub abandoned_at: Option<Time>,
}

impl Bundle {
    /// The objects are copied as they are, since parsing them twice over would be most of the work.
    /// A damaged one is left out and counted, so that it costs none of the others.
    pub fn new(lineage: &Lineage, message: &Object, mut parts: Vec<Object>) -> Bundle {
        let part_count = parts.len();
        parts.retain(Object::is_whole);
        parts.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        let mut is_damaged = parts.len() < part_count;

        let mut json = lineage.open_record();
        json.extend_from_slice(br#","id":"#);
        json::escape_into(&message.id, &mut json);
        if message.is_whole() {
            json.extend_from_slice(br#","message":"#);
            json.extend_from_slice(&message.json);
        } else {
            is_damaged = true;
        }
        json.extend_from_slice(format!(r#","damaged":{is_damaged},"parts":["#).as_bytes());
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                json.push(b',');
            }
            json.extend_from_slice(br#"{"id":"#);
            json::escape_into(&part.id, &mut json);
            json.extend_from_slice(br#","data":"#);
            json.extend_from_slice(&part.json);
            json.push(b'}');
        }
        json.extend_from_slice(b"]}");
        Bundle::judged(json)
    }

    fn judged(mut json: Vec<u8>) -> Bundle {
        let record: Record = json::parse(&json).unwrap_or_default();
        let answer = record.message.as_ref().filter(|it| it.is_assistant());
        let answers = answer.map(|it| it.parent_id.text().into());
        let is_finished = record.is_finished();
        let last_sign = record.last_sign_of_life();
        let mut abandoned_at = Some(last_sign.plus(ABANDONED_AFTER));
        // A time far ahead comes from another clock, and not from an agent that is at work here.
        if Time::now().0.abs_diff(last_sign.0) >= ABANDONED_AFTER as u64 {
            abandoned_at = None;
            json.pop();
            json.extend_from_slice(br#","abandoned":true}"#);
        }
        Bundle {
            json,
            answers,
            is_finished,
            abandoned_at,
        }
    }
}
