//! What a search finds.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::event::{AgentName, Context, NoticeSource, Time};
use crate::report::label::TurnLabel;
use crate::store::{Passage, TextPart};

/// How much text an excerpt has on each side of its match.
const CONTEXT_BYTES: usize = 160;

#[derive(Serialize)]
pub struct Hits {
    pub rows: Vec<Hit>,
    pub has_more: bool,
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
    /// The words that the turn lacks. Such rows come last.
    pub missing_words: Vec<String>,
}

/// A match, with what stands around it.
#[derive(Clone, Serialize)]
pub struct Excerpt {
    pub before: String,
    #[serde(rename = "match")]
    pub matched: String,
    pub after: String,
    /// The further matches in `before` and `after`, as they are spelled there.
    #[serde(skip)]
    pub others: Vec<String>,
}

/// A piece of an excerpt.
pub struct Span<'a> {
    pub text: &'a str,
    pub is_match: bool,
}

impl Excerpt {
    pub(super) fn new(
        text: &str,
        found: Range<usize>,
        others: impl IntoIterator<Item = Range<usize>>,
    ) -> Excerpt {
        let start = text.floor_char_boundary(found.start.saturating_sub(CONTEXT_BYTES));
        let end = text.floor_char_boundary(found.end + CONTEXT_BYTES);
        let is_shown =
            |other: &Range<usize>| *other != found && start <= other.start && other.end <= end;
        Excerpt {
            before: text[start..found.start].into(),
            matched: text[found.clone()].into(),
            after: text[found.end..end].into(),
            others: others
                .into_iter()
                .filter(is_shown)
                .map(|other| text[other].into())
                .collect(),
        }
    }

    /// Splits `before` or `after`, or what is shown of it, at the further matches.
    pub fn spans<'a>(&self, mut text: &'a str) -> Vec<Span<'a>> {
        let mut spans = Vec::new();
        while let Some(found) = self.first_other(text) {
            spans.push(Span {
                text: &text[..found.start],
                is_match: false,
            });
            spans.push(Span {
                text: &text[found.clone()],
                is_match: true,
            });
            text = &text[found.end..];
        }
        spans.push(Span {
            text,
            is_match: false,
        });
        spans
    }

    fn first_other(&self, text: &str) -> Option<Range<usize>> {
        let place = |other: &String| text.find(other).map(|start| start..start + other.len());
        let places = self.others.iter().filter_map(place);
        places.min_by_key(|place| (place.start, usize::MAX - place.end))
    }
}

/// A match in an event whose turn has not been looked up.
#[derive(Clone)]
pub struct Quote {
    pub context: Arc<Context>,
    pub seq: u64,
    pub time: Time,
    pub part: TextPart,
    tool: Option<String>,
    source: Option<NoticeSource>,
    excerpt: Excerpt,
}

impl Quote {
    pub fn new(context: &Arc<Context>, passage: &Passage, excerpt: Excerpt) -> Quote {
        Quote {
            context: context.clone(),
            seq: passage.seq,
            time: passage.time,
            part: passage.part,
            tool: passage.tool.clone(),
            source: passage.source,
            excerpt,
        }
    }

    pub fn into_hit(self, turn: TurnLabel, missing_words: Vec<String>) -> Hit {
        Hit {
            seq: self.seq,
            time: self.time,
            part: self.part,
            tool: self.tool,
            project: self.context.site.project.clone(),
            agent: self.context.site.agent,
            excerpt: self.excerpt,
            turn,
            source: self.source,
            missing_words,
        }
    }
}
