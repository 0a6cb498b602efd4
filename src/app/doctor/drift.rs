//! Signs that an agent now writes something that the parsers do not understand.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::agents::{self, Problem};
use crate::event::{AgentName, Outcome, Time};
use crate::ingest::pass;
use crate::model::{Session, Turn};
use crate::os::Diagnostic;
use crate::source::MAX_LINE;
use crate::store::{Scope, Store};

const UPGRADE: &str =
    "Upgrade argos; it then reads these files again by itself. If this is the newest, report it";
/// How long after a reply its usage may still be on its way, in milliseconds.
const SETTLING_TIME: u64 = 5 * Time::MINUTE as u64;

pub fn findings(store: &Store) -> Result<Vec<Diagnostic>> {
    let mut findings = unread_records(store)?;
    findings.extend(hollow_sessions(store)?);
    Ok(findings)
}

/// How often a problem occurs, and in which files.
#[derive(Default)]
struct Occurrences {
    count: u64,
    paths: Vec<String>,
}

/// The records that were counted instead of read.
fn unread_records(store: &Store) -> Result<Vec<Diagnostic>> {
    let mut kinds: BTreeMap<(Problem, AgentName), Occurrences> = BTreeMap::new();
    for source in pass::problems(store)? {
        for (problem, count) in source.problems.0 {
            let occurrences = kinds.entry((problem, source.agent)).or_default();
            occurrences.count += count;
            occurrences.paths.push(source.path.display().to_string());
        }
    }
    let mut findings = Vec::new();
    for ((problem, agent), Occurrences { count, paths }) in kinds {
        let places = examples(&paths);
        findings.push(match problem {
            Problem::Damaged => Diagnostic::note(
                format!("damaged {agent} lines: {count}, in {places}"),
                "Restore the file if you have a whole copy. A crash leaves such lines, and all around them was read",
            ),
            Problem::Unplaced => Diagnostic::note(
                format!("{agent} sessions left out, since their folder is unknown and may be excluded: {count}, in {places}"),
                "They are read once neither `include` nor `exclude` is set",
            ),
            Problem::Oversized => Diagnostic::note(
                format!("{agent} lines over {} MiB: {count}, in {places}", MAX_LINE >> 20),
                "None needed. Their figures and outcomes were read, without the bulk of their text",
            ),
            Problem::Unknown { record, version } => Diagnostic::problem(
                format!("unknown record `{record}` from {}: {count}, in {places}", writer(agent, &version)),
                UPGRADE,
            ),
            Problem::UnknownAside { record, version } => Diagnostic::note(
                format!("unknown record `{record}` from {}: {count}, in {places}", writer(agent, &version)),
                "None needed. It shows no sign of usage or conversation",
            ),
        });
    }
    Ok(findings)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
enum Lack {
    Prompts,
    Usage,
}

/// What the sessions of one version of an agent lack.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Hollow {
    agent: AgentName,
    version: Option<String>,
    lack: Lack,
}

impl Hollow {
    fn finding(&self, sessions: &[String]) -> Diagnostic {
        let writer = writer(self.agent, self.version.as_deref().unwrap_or_default());
        let what = format!(
            "{writer} sessions with replies but no {}: {}",
            self.lack,
            examples(sessions)
        );
        if self.lack == Lack::Usage
            && let Some(agent) = agents::named(self.agent)
            && agent.may_lack_usage(self.version.as_deref())
        {
            let fix = format!("None. Early {} recorded no usage", agent.label());
            return Diagnostic::note(what, fix);
        }
        Diagnostic::problem(what, UPGRADE)
    }
}

/// Sessions in which the model replied, but nothing was asked or nothing was counted.
fn hollow_sessions(store: &Store) -> Result<Vec<Diagnostic>> {
    let mut groups: BTreeMap<Hollow, Vec<String>> = BTreeMap::new();
    for session in store.trees(Scope::All)?.sessions {
        for lack in lacks(&session) {
            let hollow = Hollow {
                agent: session.site.agent,
                version: session.about.version.clone(),
                lack,
            };
            groups.entry(hollow).or_default().push(session.id.clone());
        }
    }
    let mut findings = Vec::new();
    for (hollow, mut sessions) in groups {
        sessions.sort_unstable();
        findings.push(hollow.finding(&sessions));
    }
    Ok(findings)
}

fn lacks(session: &Session) -> Vec<Lack> {
    let mut lacks = Vec::new();
    let is_settled = |reply| Time::now().since(reply) > SETTLING_TIME;
    if !session.last_reply.is_some_and(is_settled) {
        return lacks;
    }
    // A sub-agent has a task, not a prompt, and a notice can set any agent to work.
    let is_subagent = session.root_id.is_some() || session.about.subagent_type.is_some();
    let was_triggered = session.turns.iter().any(|turn| turn.trigger.is_some());
    if !session.has_prompts && !is_subagent && !was_triggered {
        lacks.push(Lack::Prompts);
    }
    let has_counts = session
        .groups
        .iter()
        .any(|group| !group.tally.tokens.is_zero());
    if !has_counts && !was_only_cut_short(session) {
        lacks.push(Lack::Usage);
    }
    lacks
}

/// An answer that is cut short leaves no counts.
fn was_only_cut_short(session: &Session) -> bool {
    let is_cut_short =
        |turn: &Turn| matches!(turn.outcome, Some(Outcome::Interrupted | Outcome::Failed));
    let mut answered = session
        .turns
        .iter()
        .filter(|turn| turn.has_answer)
        .peekable();
    answered.peek().is_some() && answered.all(is_cut_short)
}

/// Not every agent records its version.
fn writer(agent: AgentName, version: &str) -> String {
    format!("{agent} {version}").trim_end().to_owned()
}

fn examples(names: &[String]) -> String {
    match names.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
