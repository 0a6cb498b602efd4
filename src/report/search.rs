//! Finds text in prompts, replies and tool calls by reading all of it, which is quick enough to need no index.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use regex::{Regex, bytes};
use serde::Serialize;
use serde_json::Value;

use super::usage::Subject;
use super::{Filter, Reports};
use crate::event::{AgentName, Body, Event, Kind, Time};
use crate::json;
use crate::store::{Block, Selection};

const MAX_CHARACTERS: usize = 500;
const CONTEXT_BYTES: usize = 160;

/// `Input` and `Output` are a tool's.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Prompt,
    Reply,
    Input,
    Output,
}

impl Source {
    pub const ALL: [Source; 4] = [Source::Prompt, Source::Reply, Source::Input, Source::Output];

    fn kind(self) -> Kind {
        [Kind::Prompt, Kind::Reply, Kind::ToolCall, Kind::ToolResult][self as usize]
    }
}

#[derive(Serialize)]
pub struct Hit {
    pub seq: u64,
    pub time: Time,
    #[serde(rename = "in")]
    pub source: Source,
    pub tool: Option<String>,
    pub project: Option<String>,
    pub agent: AgentName,
    #[serde(flatten)]
    pub excerpt: Excerpt,
    #[serde(flatten)]
    pub turn: Subject,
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

impl Hit {
    pub fn place(&self) -> String {
        let source = ["prompt", "reply", "input", "output"][self.source as usize];
        self.tool
            .as_ref()
            .map_or(source.into(), |tool| format!("{tool} {source}"))
    }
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

impl Reports {
    pub fn search(
        &self,
        filter: &Filter,
        phrase: &str,
        sources: &[Source],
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
        let (needle, selector, wanted) = (
            Needle::new(phrase)?,
            self.selector(filter)?,
            limit.saturating_add(1),
        );
        let kinds: Vec<_> = sources.iter().map(|source| source.kind()).collect();
        // Once there are enough hits, nothing before the oldest of them need be read.
        let floor = AtomicI64::new(i64::MIN);
        let is_recent = |time: Time| time.0 >= floor.load(Relaxed);
        let in_block = |block: Block| {
            let text = block.text()?;
            let mut entries = if needle.escaped.is_match(&text) {
                block.entries()?
            } else {
                Vec::new()
            };
            entries.retain(|(event, span)| {
                is_recent(event.time)
                    && selector.admits(&event.into())
                    && needle.escaped.is_match(span.of(&text))
            });
            entries.sort_by_cached_key(|(event, _)| Reverse((event.time, event.seq)));
            let hits = entries.into_iter().filter_map(|(event, span)| {
                Some((event, needle.excerpt(&json::parse(span.of(&text))?)?))
            });
            Ok(hits.take(wanted).collect::<Vec<_>>())
        };
        let mut found: Vec<(Event, Excerpt)> = Vec::new();
        let latest_first = |(event, _): &(Event, Excerpt)| Reverse((event.time, event.seq));
        self.store.decode_latest_first(
            &Selection {
                text: true,
                ..selector.selection(&kinds)
            },
            is_recent,
            in_block,
            |hits| {
                found.extend(hits);
                if found.len() >= wanted {
                    found.sort_by_key(latest_first);
                    found.truncate(wanted);
                    floor.store(found[limit].0.time.0, Relaxed);
                }
            },
        )?;
        found.sort_by_key(latest_first);
        let has_more = found.len() > limit;
        found.truncate(limit);
        let spots: Vec<_> = found.iter().map(|(event, _)| event.into()).collect();
        let turns = self.subjects(spots.iter())?;
        let rows = found.into_iter().zip(turns).map(
            |(
                (
                    Event {
                        seq,
                        time,
                        context,
                        body,
                        ..
                    },
                    excerpt,
                ),
                turn,
            )| {
                let (source, tool) = match body {
                    Body::ToolCall(call) => (Source::Input, Some(call.name)),
                    Body::ToolResult(result) => (Source::Output, result.name),
                    Body::Prompt(_) => (Source::Prompt, None),
                    _ => (Source::Reply, None),
                };
                Hit {
                    seq,
                    time,
                    source,
                    tool,
                    project: context.site.project.clone(),
                    agent: context.site.agent,
                    excerpt,
                    turn,
                }
            },
        );
        Ok(Hits {
            rows: rows.collect(),
            has_more,
        })
    }
}
