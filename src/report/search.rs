//! Finds text in conversations by reading all of it, which is quick enough to need no index.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use regex::{Regex, bytes};
use serde::Serialize;
use serde_json::Value;
use strum::VariantArray;

use super::filter::Filter;
use super::label::TurnLabel;
use super::reports::Reports;
use crate::event::{AgentName, Body, Event, Kind, NoticeSource, Time};
use crate::store::{Segment, Selection, Text};

const MAX_CHARACTERS: usize = 500;
const CONTEXT_BYTES: usize = 160;

/// A part of a conversation. `Input` and `Output` are a tool's, and `Notice` is all else.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::VariantArray, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TextPart {
    Prompt,
    Reply,
    Input,
    Output,
    Notice,
}

impl TextPart {
    fn kind(self) -> Kind {
        match self {
            TextPart::Prompt => Kind::Prompt,
            TextPart::Reply => Kind::Reply,
            TextPart::Input => Kind::ToolCall,
            TextPart::Output => Kind::ToolResult,
            TextPart::Notice => Kind::Notice,
        }
    }
}

#[derive(Serialize)]
pub struct Hit {
    pub seq: u64,
    pub time: Time,
    #[serde(rename = "in")]
    pub part: TextPart,
    pub tool: Option<String>,
    pub project: Option<String>,
    pub agent: AgentName,
    #[serde(flatten)]
    pub excerpt: Excerpt,
    #[serde(flatten)]
    pub turn: TurnLabel,
    /// What a notice came from.
    pub source: Option<NoticeSource>,
}

/// The first match in a text, with what stands around it.
#[derive(Serialize)]
pub struct Excerpt {
    pub before: String,
    #[serde(rename = "match")]
    pub matched: String,
    pub after: String,
}

#[derive(Serialize)]
pub struct Hits {
    /// The latest first.
    pub rows: Vec<Hit>,
    pub has_more: bool,
}

/// A phrase, in any case.
struct Needle {
    plain: Regex,
    /// Finds at least as much in text that is still escaped as JSON, as the store keeps it.
    escaped: bytes::Regex,
}

impl Needle {
    fn new(phrase: &str) -> Result<Needle> {
        let spellings = |c: char| {
            let mut forms = vec![regex::escape(&c.to_string())];
            if c.is_ascii_alphanumeric() || c == ' ' {
                // Unicode would add the Kelvin sign and the long s, and slow every search down.
                return format!("(?-u:{c})");
            }
            for c in c.to_lowercase().chain(c.to_uppercase()).chain([c]) {
                forms.push(
                    c.encode_utf16(&mut [0; 2])
                        .iter()
                        .map(|unit| format!(r"\\u{unit:04x}"))
                        .collect(),
                );
            }
            forms.extend(match c {
                '"' | '/' => Some(format!(r"\\{c}")),
                '\\' => Some(r"\\\\".into()),
                c => c.is_control().then(|| r"\\[nrtbf]".into()),
            });
            forms.dedup();
            format!("(?:{})", forms.join("|"))
        };
        Ok(Needle {
            plain: Regex::new(&format!("(?i){}", regex::escape(phrase)))?,
            escaped: bytes::Regex::new(&format!(
                "(?i){}",
                phrase.chars().map(spellings).collect::<String>()
            ))?,
        })
    }

    fn excerpt(&self, value: &Value) -> Option<Excerpt> {
        match value {
            Value::String(text) => self.plain.find(text).map(|found| Excerpt {
                before: text[text.floor_char_boundary(found.start().saturating_sub(CONTEXT_BYTES))
                    ..found.start()]
                    .into(),
                matched: found.as_str().into(),
                after: text[found.end()..text.floor_char_boundary(found.end() + CONTEXT_BYTES)]
                    .into(),
            }),
            Value::Array(items) => items.iter().find_map(|item| self.excerpt(item)),
            Value::Object(fields) => fields.values().find_map(|field| self.excerpt(field)),
            _ => None,
        }
    }
}

/// An event that has the phrase.
struct Match {
    event: Event,
    excerpt: Excerpt,
}

fn latest_first(event: &Event) -> Reverse<(Time, u64)> {
    Reverse((event.time, event.seq))
}

impl Reports {
    /// Without `parts`, it looks in all.
    pub fn search(
        &self,
        filter: &Filter,
        phrase: &str,
        parts: &[TextPart],
        limit: usize,
    ) -> Result<Hits> {
        ensure!(
            !phrase.trim().is_empty(),
            "there is nothing to search for. Give a word or a phrase"
        );
        ensure!(
            phrase.chars().count() <= MAX_CHARACTERS,
            "the phrase is too long. Give at most {MAX_CHARACTERS} characters"
        );
        let parts = if parts.is_empty() {
            TextPart::VARIANTS
        } else {
            parts
        };
        let kinds: Vec<_> = parts.iter().map(|part| part.kind()).collect();
        let mut matches = self.latest_matches(
            filter,
            &Needle::new(phrase)?,
            &kinds,
            limit.saturating_add(1),
        )?;
        let has_more = matches.len() > limit;
        matches.truncate(limit);
        let labels = self.labels(
            matches
                .iter()
                .map(|found| (&*found.event.context, found.event.time)),
        )?;
        let rows = matches
            .into_iter()
            .zip(labels)
            .map(|(found, turn)| Hit::new(found, turn));
        Ok(Hits {
            rows: rows.collect(),
            has_more,
        })
    }

    fn latest_matches(
        &self,
        filter: &Filter,
        needle: &Needle,
        kinds: &[Kind],
        wanted: usize,
    ) -> Result<Vec<Match>> {
        let selector = self.selector(filter)?;
        // Once there are enough matches, nothing before the oldest of them need be read.
        let floor = AtomicI64::new(i64::MIN);
        let is_recent = |time: Time| time.0 >= floor.load(Relaxed);
        let of_segment = |segment: Segment| {
            let text = segment.text()?;
            if !needle.escaped.is_match(&text) {
                return Ok(Vec::new());
            }
            let mut entries = segment.entries()?;
            entries.retain(|entry| {
                is_recent(entry.event.time)
                    && selector.admits(&entry.event.context, entry.event.time)
                    && needle.escaped.is_match(entry.text.of(&text))
            });
            entries.sort_by_cached_key(|entry| latest_first(&entry.event));
            let matches = entries.into_iter().filter_map(|entry| {
                let excerpt = needle.excerpt(&segment.value(entry.text, &text)?)?;
                Some(Match {
                    event: entry.event,
                    excerpt,
                })
            });
            Ok(matches.take(wanted).collect())
        };
        let selection = Selection {
            text: Text::With,
            ..selector.selection(kinds)
        };
        let mut matches: Vec<Match> = Vec::new();
        self.store
            .decode_latest_first(&selection, is_recent, of_segment, |more| {
                matches.extend(more);
                if matches.len() >= wanted {
                    matches.sort_by_key(|found| latest_first(&found.event));
                    matches.truncate(wanted);
                    floor.store(matches[wanted - 1].event.time.0, Relaxed);
                }
            })?;
        matches.sort_by_key(|found| latest_first(&found.event));
        Ok(matches)
    }
}

impl Hit {
    fn new(Match { event, excerpt }: Match, turn: TurnLabel) -> Hit {
        let source = match &event.body {
            Body::Notice(notice) => Some(notice.source),
            _ => None,
        };
        let (part, tool) = match event.body {
            Body::ToolCall(call) => (TextPart::Input, Some(call.name)),
            Body::ToolResult(result) => (TextPart::Output, result.name),
            Body::Prompt(_) => (TextPart::Prompt, None),
            Body::Notice(_) => (TextPart::Notice, None),
            _ => (TextPart::Reply, None),
        };
        Hit {
            seq: event.seq,
            time: event.time,
            part,
            tool,
            project: event.context.site.project.clone(),
            agent: event.context.site.agent,
            excerpt,
            turn,
            source,
        }
    }
}
