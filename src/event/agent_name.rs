//! The name of the agent that an event came from.

use std::borrow::Cow;
use std::fmt;

use minicbor::{Decode, Decoder, Encode, Encoder, decode, encode};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const MAX_LENGTH: usize = 16;

/// Such as `claude`. It is no enum, so that only the registry in `agents` lists the agents.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AgentName([u8; MAX_LENGTH]);

impl AgentName {
    /// `None` for a name of over 16 bytes.
    pub const fn new(name: &str) -> Option<AgentName> {
        if name.len() > MAX_LENGTH {
            return None;
        }
        let mut padded = [0; MAX_LENGTH];
        let (start, _) = padded.split_at_mut(name.len());
        start.copy_from_slice(name.as_bytes());
        Some(AgentName(padded))
    }

    pub fn as_str(&self) -> &str {
        let padded = str::from_utf8(&self.0).expect("it was made from a string");
        padded.trim_end_matches('\0')
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Serialize for AgentName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for AgentName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<AgentName, D::Error> {
        let name = String::deserialize(deserializer)?;
        AgentName::new(&name).ok_or_else(|| de::Error::custom("not an agent's name"))
    }
}

impl<C> Encode<C> for AgentName {
    fn encode<W: encode::Write>(
        &self,
        encoder: &mut Encoder<W>,
        _: &mut C,
    ) -> Result<(), encode::Error<W::Error>> {
        encoder.str(self.as_str())?.ok()
    }
}

impl<C> Decode<'_, C> for AgentName {
    fn decode(decoder: &mut Decoder, _: &mut C) -> Result<AgentName, decode::Error> {
        AgentName::new(decoder.str()?).ok_or_else(|| decode::Error::message("not an agent's name"))
    }
}

impl JsonSchema for AgentName {
    fn schema_name() -> Cow<'static, str> {
        "Agent".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "description": "Such as `claude` or `codex`." })
    }
}
