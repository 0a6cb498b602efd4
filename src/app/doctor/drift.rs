//! Signs that an agent now writes something that the parsers do not understand.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;

use super::{Finding, note, problem};
use crate::agents::{Problem, Problems};
use crate::event::{AgentName, Body, Kind, Time};
use crate::store::{Selection, Store};

const UPGRADE: &str =
    "Upgrade argos; it then reads these files again by itself. If this is the newest, report it";
/// A reply is written before its usage.
const SETTLING_TIME: u64 = 5 * Time::MINUTE as u64;

pub fn findings(store: &Store) -> Result<Vec<Finding>> {
    Ok(unread_records(store)?
        .into_iter()
        .chain(hollow_sessions(store)?)
        .collect())
}

/// The records that were counted instead of read.
fn unread_records(store: &Store) -> Result<Vec<Finding>> {
    let mut kinds: BTreeMap<(Problem, String), (u64, Vec<String>)> = BTreeMap::new();
    for source in store.sources_with_problems()? {
        let problems: Problems = source
            .problems
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default();
        for (problem, count) in problems.0 {
            let (total, paths) = kinds.entry((problem, source.agent.clone())).or_default();
            *total += count;
            paths.push(source.path.clone());
        }
    }
    let finding = |((kind, agent), (count, paths)): ((Problem, String), (u64, Vec<String>))| {
        let places = examples(&paths);
        match kind {
            Problem::Damaged => note(
                format!("damaged {agent} lines: {count}, in {places}"),
                "Restore the file if you have a whole copy. A crash leaves such lines, and all around them was read",
            ),
            Problem::Oversized => note(
                format!(
                    "{agent} lines over {} MiB: {count}, in {places}",
                    crate::source::MAX_LINE >> 20
                ),
                "None needed. Their figures and outcomes were read, without the bulk of their text",
            ),
            Problem::Unknown { record, version } => problem(
                format!("unknown record `{record}` from {agent} {version}: {count}, in {places}"),
                UPGRADE,
            ),
        }
    };
    Ok(kinds.into_iter().map(finding).collect())
}

#[derive(Default)]
struct Outline {
    agent: AgentName,
    version: Option<String>,
    /// A sub-agent has a task, not a prompt.
    has_parent: bool,
    last_reply: Option<Time>,
    has_usage: bool,
    has_prompt: bool,
}

/// Sessions in which the model replied, but nothing was asked or nothing was counted.
fn hollow_sessions(store: &Store) -> Result<Vec<Finding>> {
    let mut outlines: HashMap<String, Outline> = HashMap::default();
    store.scan(
        &Selection::of(&[Kind::Session, Kind::Prompt, Kind::Reply, Kind::Usage]),
        |event| {
            let outline = outlines
                .entry(event.context.session_id.clone())
                .or_default();
            outline.agent = event.context.site.agent;
            outline.has_parent |= event.context.root_session_id.is_some();
            match event.body {
                Body::Session(session) => {
                    outline.has_parent |= session.subagent_type.is_some();
                    outline.version = outline.version.take().or(session.version);
                }
                Body::Prompt(_) => outline.has_prompt = true,
                Body::Usage(_) => outline.has_usage = true,
                _ => outline.last_reply = outline.last_reply.max(Some(event.time)),
            }
        },
    )?;
    let mut hollow: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (session, outline) in outlines {
        let is_settled = outline
            .last_reply
            .is_some_and(|time| Time::now().since(time) > SETTLING_TIME);
        let lacks = [
            ("usage", !outline.has_usage),
            ("prompts", !outline.has_prompt && !outline.has_parent),
        ];
        for (lacking, _) in lacks.into_iter().filter(|(_, lacks)| is_settled && *lacks) {
            hollow
                .entry((outline.agent, outline.version.clone(), lacking))
                .or_default()
                .push(session.clone());
        }
    }
    let finding = |((agent, version, lacking), mut sessions): (
        (AgentName, Option<String>, &str),
        Vec<String>,
    )| {
        sessions.sort_unstable();
        let writer = [Some(agent.as_str()), version.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
        let what = format!(
            "{writer} sessions with replies but no {lacking}: {}",
            examples(&sessions)
        );
        match version {
            None if agent == crate::agents::codex::NAME && lacking == "usage" => {
                note(what, "None. Early Codex recorded no usage")
            }
            _ => problem(what, UPGRADE),
        }
    };
    Ok(hollow.into_iter().map(finding).collect())
}

fn examples(names: &[String]) -> String {
    match names.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
