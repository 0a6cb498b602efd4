//! One session, as a fold over its events in `seq` order.

use std::sync::Arc;

use minicbor::{Decode, Encode};

use super::cache::{CacheState, Signs};
use super::fact::{Fact, Record};
use super::group::{OPEN_GROUPS, PriceClass, RequestGroup, postings};
use super::sites::{self, SiteIds};
use super::title::{headline, is_telling};
use super::turn::{Turn, TurnKey};
use crate::event::{self, Site, Time, Usage};

/// A session that a person started, or a sub-agent.
///
/// Adding an event needs only the turn that it names and the latest groups, so the store can
/// keep a session up to date without loading the rest.
#[derive(Clone, Debug, Encode, Decode)]
#[cbor(context_bound = "SiteIds")]
pub struct Session {
    #[n(0)]
    pub id: String,
    /// Where it made its latest request or, before any, where it was last seen.
    #[cbor(n(1), with = "sites")]
    pub site: Arc<Site>,
    /// Where it began.
    #[cbor(n(2), with = "sites")]
    pub origin: Arc<Site>,
    #[n(3)]
    pub started: Time,
    /// The time of its own latest event. Absent while only a title, a hook or a sub-agent
    /// tells of it.
    #[n(4)]
    pub last_active: Option<Time>,
    /// What its `session` events said: the first of where it began, and the latest of the rest.
    #[n(5)]
    pub about: event::Session,
    /// For a sub-agent, the session that it works for.
    #[n(6)]
    pub root_id: Option<String>,
    #[n(7)]
    pub compactions: Vec<Time>,
    #[n(8)]
    pub has_requests: bool,
    /// A notice that begins a turn counts, since an agent's teammate is given nothing else.
    #[n(9)]
    pub has_prompts: bool,
    #[n(10)]
    pub last_reply: Option<Time>,
    #[n(11)]
    cache: Option<CacheState>,
    /// Where its title is a summary, the time up to which that sums it up.
    #[n(12)]
    summed_up: Option<Time>,
    #[cbor(n(13), default)]
    signs: Signs,
    /// A sub-agent has one for each task that it was given.
    #[cbor(skip)]
    pub turns: Vec<Turn>,
    #[cbor(skip)]
    pub groups: Vec<RequestGroup>,
}

impl Session {
    pub fn new(id: &str, site: &Arc<Site>, started: Time) -> Session {
        Session {
            id: id.to_owned(),
            site: site.clone(),
            origin: site.clone(),
            started,
            last_active: None,
            about: event::Session::default(),
            root_id: None,
            compactions: Vec::new(),
            has_requests: false,
            has_prompts: false,
            last_reply: None,
            cache: None,
            summed_up: None,
            signs: Signs::default(),
            turns: Vec::new(),
            groups: Vec::new(),
        }
    }

    /// Takes in its next event.
    pub fn add(&mut self, record: Record) {
        self.note_place(record);
        let mut starts_task = false;
        match record.fact {
            Fact::Session(about) => self.learn(about, record.time),
            Fact::Prompt(prompt) => {
                self.has_prompts = true;
                // One that was typed while the agent worked changes no setting.
                if !self.is_under_way(record) {
                    self.signs.note_prompt(prompt);
                }
            }
            Fact::Skill
            | Fact::Call {
                loads_skill: true, ..
            } => self.signs.note_skill(),
            Fact::Result => self.signs.note_result(record.time),
            Fact::Notice(notice) => self.has_prompts |= notice.begins_turn,
            Fact::Reply => self.last_reply = self.last_reply.max(Some(record.time)),
            Fact::Compaction => self.compactions.push(record.time),
            Fact::Request(usage) => {
                let context_before = self.context_size();
                self.count(record, usage);
                // Old versions give all sub-agents of a session one id, and only a context that
                // shrinks shows the next.
                starts_task = self.root_id.is_some() && self.context_size() < context_before;
            }
            Fact::Call { .. } | Fact::End(_) | Fact::Stop | Fact::Hook | Fact::Other => {}
        }
        let Some(id) = record.turn_id() else { return };
        let known = self.turns.iter().rposition(|turn| turn.id == id);
        let turn = match known {
            Some(index) if !starts_task => &mut self.turns[index],
            _ if matches!(record.fact, Fact::Stop) => return,
            _ => self.turns.push_mut(Turn::new(id, record)),
        };
        turn.add(record);
        // No prompt marks the start of a sub-agent's turn.
        if let Fact::End(end) = record.fact
            && self.root_id.is_some()
        {
            let length = end.duration_ms.unwrap_or(0).min(i64::MAX as u64) as i64;
            turn.started = turn.started.min(record.time.plus(-length));
        }
    }

    /// Whether the turn that an event names has made a request.
    fn is_under_way(&self, record: Record) -> bool {
        let mut turns = self.turns.iter().rev();
        let turn = turns.find(|turn| Some(turn.id.as_str()) == record.turn_id());
        turn.is_some_and(|turn| turn.has_requests)
    }

    fn note_place(&mut self, record: Record) {
        let site = &record.context.site;
        if self.root_id.is_none() {
            self.root_id.clone_from(&record.context.root_session_id);
        }
        if self.origin.folders.is_none() {
            self.origin = site.clone();
        }
        let is_request = matches!(record.fact, Fact::Request(_));
        let is_landmark = matches!(
            record.fact,
            Fact::Session(_) | Fact::Prompt(_) | Fact::End(_)
        );
        if is_request || is_landmark {
            self.started = self.started.min(record.time);
        }
        if site.project.is_some() && (is_request || is_landmark && !self.has_requests) {
            self.site = site.clone();
        }
        let is_from_elsewhere = match record.fact {
            Fact::Session(about) => about.title.is_some() && site.folders.is_none(),
            Fact::Stop | Fact::Hook => true,
            _ => false,
        };
        if !is_from_elsewhere {
            self.last_active = self.last_active.max(Some(record.time));
        }
    }

    fn learn(&mut self, later: &event::Session, time: Time) {
        if self.is_nearer_fork(later) {
            self.about.forked_from.clone_from(&later.forked_from);
            self.about.fork_point.clone_from(&later.fork_point);
        }
        self.learn_title(later, time);
        let known = std::mem::take(&mut self.about);
        let later = later.clone();
        self.about = event::Session {
            cwd: known.cwd.or(later.cwd),
            repository: known.repository.or(later.repository),
            remote: known.remote.or(later.remote),
            client: known.client.or(later.client),
            version: known.version.or(later.version),
            parent_session_id: later.parent_session_id.or(known.parent_session_id),
            parent_call_id: later.parent_call_id.or(known.parent_call_id),
            subagent_type: later.subagent_type.or(known.subagent_type),
            ..known
        };
    }

    /// Summaries come in any order, since other sessions' files hold them.
    fn learn_title(&mut self, later: &event::Session, time: Time) {
        let yields_to_summary =
            self.about.title.is_none() || self.summed_up.is_some_and(|known| known <= time);
        if later.title.is_some() && (!later.is_title_summary || yields_to_summary) {
            self.about.title.clone_from(&later.title);
            self.summed_up = later.is_title_summary.then_some(time);
        }
    }

    /// Whether the event tells better what this is a fork of. A fork of a fork holds turns of both,
    /// and came from the one that made the last.
    pub fn is_nearer_fork(&self, later: &event::Session) -> bool {
        match (&self.about.fork_point, &later.fork_point) {
            _ if later.forked_from.is_none() => false,
            (Some(known), Some(point)) if known.started == point.started => {
                later.forked_from != self.about.forked_from
            }
            (Some(known), Some(point)) => known.started < point.started,
            (None, Some(_)) => true,
            (_, None) => self.about.forked_from.is_none(),
        }
    }

    fn context_size(&self) -> i64 {
        self.cache.as_ref().map_or(0, |cache| cache.context)
    }

    /// The index of the group that takes a request, which is added if need be.
    fn group_for(&mut self, record: Record, class: PriceClass) -> usize {
        let latest = self.groups.iter().enumerate().rev().take(OPEN_GROUPS);
        let mut open = latest.take_while(|(_, group)| group.is_beside(record));
        if let Some((index, _)) = open.find(|(_, group)| group.class == class) {
            return index;
        }
        self.groups.push(RequestGroup::new(record, class));
        self.groups.len() - 1
    }

    fn count(&mut self, record: Record, usage: &Usage) {
        self.has_requests = true;
        let mut index = 0;
        for (class, tally) in postings(usage) {
            index = self.group_for(record, class);
            self.groups[index].add(record, &tally);
        }
        if usage.earlier.is_some() || usage.side_request || usage.unlogged {
            return;
        }
        let next = CacheState::after(record.time, usage);
        let group = &mut self.groups[index];
        group.peak_context = group.peak_context.max(next.context);
        if let Some(before) = &self.cache {
            let rebuild = before.rebuild(&next, usage, &self.compactions, &self.signs);
            group.tally.rebuilds.extend(rebuild);
        }
        self.cache = Some(next);
        self.signs.note_request();
    }

    /// The index of the last turn that had begun by then, or else of the first. The turns must
    /// be in order of time, as they are in a [`SessionTree`](super::SessionTree).
    pub fn turn_at(&self, time: Time) -> usize {
        let begun = self.turns.partition_point(|turn| turn.started <= time);
        begun.saturating_sub(1)
    }

    /// The number of a turn, from 1. The turns must be in order of time.
    pub fn turn_number(&self, key: TurnKey) -> Option<usize> {
        let index = self.turns.iter().position(|turn| turn.key() == key)?;
        Some(index + 1)
    }

    /// Its title, else its first prompt that says something. "hi" does not, nor does a command
    /// such as `/clear`, which asks the model nothing.
    pub fn title(&self) -> Option<&str> {
        if let Some(title) = &self.about.title {
            return Some(title);
        }
        let prompts = || {
            let turns = self.turns.iter();
            turns.filter_map(|turn| Some((turn, turn.preview.as_deref()?)))
        };
        let asks = |&(turn, prompt): &(&Turn, &str)| {
            turn.has_requests || !turn.is_slash_command && !prompt.starts_with('!')
        };
        let (_, prompt) = prompts()
            .filter(asks)
            .find(|(_, prompt)| is_telling(prompt))
            .or_else(|| prompts().find(asks))
            .or_else(|| prompts().next())?;
        Some(headline(prompt))
    }
}
