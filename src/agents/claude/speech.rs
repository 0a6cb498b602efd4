//! Who speaks in the text of a `user` line: the human, or one of the many things written as one.

use std::borrow::Cow;

use super::record::{Block, Origin};
use crate::event::{IMAGE, NoticeSource};
use crate::json::StrOr;

/// Elements that an editor or the agent puts before what was typed.
const INJECTED: &[&str] = &[
    "ide_diagnostics",
    "ide_opened_file",
    "ide_selection",
    "local-command-caveat",
    "system-reminder",
];
const COMMAND_OUTPUT: &[&str] = &[
    "bash-stdout",
    "bash-stderr",
    "local-command-stdout",
    "local-command-stderr",
];
const NOTICES: &[(&str, NoticeSource)] = &[
    ("<task-notification>", NoticeSource::Task),
    ("<agent-notification>", NoticeSource::Task),
    ("<bash-notification>", NoticeSource::Task),
    ("{\"task_id\"", NoticeSource::Task),
    ("<teammate-message ", NoticeSource::Teammate),
    ("<teammate-message>", NoticeSource::Teammate),
    ("<cross-session-message", NoticeSource::Teammate),
    (
        "Another Claude session sent a message",
        NoticeSource::Teammate,
    ),
    ("A peer session sent a message", NoticeSource::Teammate),
    ("Operation stopped by hook:", NoticeSource::Hook),
    ("Stop hook feedback:\n", NoticeSource::Hook),
    ("<user-prompt-submit-hook>", NoticeSource::Hook),
    ("<post-tool-use-hook>", NoticeSource::Hook),
    ("<session-start-hook>", NoticeSource::Hook),
    ("<tick>", NoticeSource::Other),
];
pub const HOOK_STOP: &str = "Operation stopped by hook";

#[derive(Clone, Copy, PartialEq)]
pub enum Speaker {
    Human,
    /// The mark that the human pressed Escape.
    Interrupt,
    Notice(NoticeSource),
    /// There is nothing but injected context.
    Nobody,
}

impl Speaker {
    pub fn of(text: &str, origin: &Origin) -> Speaker {
        if text.trim().is_empty() {
            return Speaker::Nobody;
        }
        if text.starts_with("[Request interrupted by user") {
            return Speaker::Interrupt;
        }
        if COMMAND_OUTPUT.iter().any(|tag| opens_with(text, tag)) {
            return Speaker::Notice(NoticeSource::Command);
        }
        if text == HOOK_STOP {
            return Speaker::Notice(NoticeSource::Hook);
        }
        let known = NOTICES.iter().find(|(start, _)| text.starts_with(start));
        match (known, origin.kind.0) {
            (Some(&(_, source)), _) => Speaker::Notice(source),
            (None, b"" | b"human") => Speaker::Human,
            (None, b"task-notification") => Speaker::Notice(NoticeSource::Task),
            (None, b"peer" | b"coordinator") => Speaker::Notice(NoticeSource::Teammate),
            (None, _) => Speaker::Notice(NoticeSource::Other),
        }
    }
}

/// The text of a message without injected context. One that has only images reads `[image]`.
pub fn text_of<'a>(content: &StrOr<'a, Vec<Block<'a>>>) -> Cow<'a, str> {
    if content.other.is_empty() {
        return without_injected(content.string.text());
    }
    let texts = content.other.iter().filter(|block| block.kind == "text");
    let parts: Vec<_> = texts
        .map(|block| without_injected(block.text.text()))
        .filter(|part| !part.is_empty())
        .collect();
    let has = |kind: &str| content.other.iter().any(|block| block.kind == kind);
    match parts.join("\n") {
        text if !text.trim().is_empty() => text.into(),
        _ if has("image") => IMAGE.into(),
        _ if has("document") => "[document]".into(),
        text => text.into(),
    }
}

fn without_injected(text: Cow<'_, str>) -> Cow<'_, str> {
    let mut rest = &*text;
    while let Some(tag) = INJECTED.iter().find(|tag| opens_with(rest, tag))
        && let Some((_, after)) = rest.split_once(&format!("</{tag}>"))
    {
        rest = after.trim_start();
    }
    if rest.len() == text.len() {
        return text;
    }
    rest.to_owned().into()
}

fn opens_with(text: &str, tag: &str) -> bool {
    let after = text
        .strip_prefix('<')
        .and_then(|text| text.strip_prefix(tag));
    after.is_some_and(|after| after.starts_with('>'))
}

/// What stands between a tag's first opening and its last closing.
fn enclosed<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let after = text.split_once(&format!("<{tag}>"))?.1;
    Some(after.rsplit_once(&format!("</{tag}>"))?.0)
}

/// The content of the first element with this tag.
pub fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let after = text.split_once(&format!("<{tag}>"))?.1;
    Some(after.split_once(&format!("</{tag}>"))?.0)
}

/// A prompt as it was typed.
pub struct Typed<'a> {
    pub text: Cow<'a, str>,
    pub slash_command: Option<String>,
}

impl Typed<'_> {
    pub fn of(text: &str) -> Typed<'_> {
        let mut typed = Typed {
            text: text.into(),
            slash_command: None,
        };
        if opens_with(text, "bash-input")
            && let Some(command) = enclosed(text, "bash-input")
        {
            typed.text = format!("!{command}").into();
        } else if (opens_with(text, "command-name") || opens_with(text, "command-message"))
            && let Some(name) = enclosed(text, "command-name")
        {
            let name = name.trim().trim_start_matches('/');
            let arguments = enclosed(text, "command-args").unwrap_or_default();
            typed.text = format!("/{name} {arguments}").trim_end().to_owned().into();
            typed.slash_command = Some(name.into());
        }
        typed
    }
}

/// A notice without the markup that is meant for the model.
pub fn readable(text: &str, source: NoticeSource) -> Cow<'_, str> {
    let parts: Vec<&str> = match source {
        NoticeSource::Command => COMMAND_OUTPUT
            .iter()
            .filter_map(|tag| enclosed(text, tag))
            .collect(),
        NoticeSource::Task if text.matches("-notification>").count() <= 2 => {
            ["summary", "event", "result"]
                .iter()
                .filter_map(|tag| element(text, tag))
                .collect()
        }
        NoticeSource::Teammate => return teammate_messages(text).map_or(text.into(), Cow::from),
        _ => Vec::new(),
    };
    if parts.is_empty() {
        return text.into();
    }
    let filled = parts.into_iter().filter(|part| !part.trim().is_empty());
    filled.collect::<Vec<_>>().join("\n").into()
}

/// Each message as `sender: text`.
fn teammate_messages(text: &str) -> Option<String> {
    let mut messages = Vec::new();
    for message in text.split("<teammate-message teammate_id=\"").skip(1) {
        let (sender, rest) = message.split_once('"')?;
        let (_, rest) = rest.split_once(">\n").or_else(|| rest.split_once('>'))?;
        let (body, _) = rest.rsplit_once("</teammate-message>")?;
        messages.push(format!("{sender}: {}", body.trim()));
    }
    (!messages.is_empty()).then(|| messages.join("\n"))
}
