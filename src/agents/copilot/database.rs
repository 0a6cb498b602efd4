//! `session-store.db`, which has a row for each request and keeps it after a rewind.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::files;
use super::place::{Place, Thread};
use super::record::{Line, Location};
use super::requests::{self, Carrier, Counts, MessageKey, Recent};
use crate::agents::context::ResolvedContext;
use crate::agents::emitter::Emitter;
use crate::agents::parser::Parser;
use crate::agents::problems::Problem;
use crate::event::Time;
use crate::json::{self, Str, objects};
use crate::source::Cursor;

const NEXT_ROWS: &str = "
    SELECT request.id, json_object(
        'id', request.id, 'session', session_id, 'agent', agent_id, 'model', model,
        'time', strftime('%Y-%m-%dT%H:%M:%fZ', request.created_at), 'initiator', initiator,
        'input', input_tokens, 'cache_read', cache_read_tokens, 'cache_write', cache_write_tokens,
        'output', output_tokens, 'reasoning', reasoning_tokens,
        'location', json_object('cwd', cwd, 'branch', branch))
    FROM assistant_usage_events AS request LEFT JOIN sessions ON sessions.id = session_id
    WHERE request.id > ? ORDER BY request.id LIMIT 512";

objects! {
    struct Row<'a> {
        "id" => id: u64,
        "session" => session: Str<'a>,
        "agent" => agent: Str<'a>,
        "model" => model: Str<'a>,
        "time" => time: Str<'a>,
        "initiator" => initiator: Str<'a>,
        "input" => input: u64,
        "cache_read" => cache_read: u64,
        "cache_write" => cache_write: u64,
        "output" => output: u64,
        "reasoning" => reasoning: u64,
        "location" => location: Location<'a>,
    }
}

/// The id of the last row that was read. Ids only rise.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LastRow(i64);

impl Cursor for LastRow {
    fn next_page(&mut self, db: &Connection) -> rusqlite::Result<Vec<Vec<u8>>> {
        // Older versions have the database, and no such table.
        if !db.table_exists(None, c"assistant_usage_events")? {
            return Ok(Vec::new());
        }
        // An older copy was written over the database, so ids will be given again.
        let highest = "SELECT coalesce(max(id), 0) FROM assistant_usage_events";
        if db.query_row(highest, [], |row| row.get::<_, i64>(0))? < self.0 {
            self.0 = 0;
        }
        let mut select = db.prepare_cached(NEXT_ROWS)?;
        let mut rows = select.query([self.0])?;
        let mut page = Vec::new();
        while let Some(row) = rows.next()? {
            self.0 = row.get(0)?;
            page.push(row.get::<_, String>(1)?.into_bytes());
        }
        Ok(page)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RowParser {
    pub last_row: u64,
    pub request_ids: Recent,
    pub message_keys: Recent,
    #[serde(skip)]
    pub path: PathBuf,
    /// For each session, as its transcript tells.
    #[serde(skip)]
    pub moves: HashMap<String, Vec<Move>>,
}

/// A session came to a place.
pub struct Move {
    time: Time,
    place: Place,
}

impl Parser for RowParser {
    fn record(&mut self, bytes: &[u8], out: &mut Emitter) {
        let row: Row = json::parse(bytes).unwrap_or_default();
        match Time::parse(row.time.0) {
            Some(time) if !row.session.is_empty() => self.request(&row, time, out),
            _ => out.problem(Problem::Damaged),
        }
    }

    fn restart(&mut self) {
        self.request_ids = Recent::default();
        self.message_keys = Recent::default();
    }

    fn save(&self) -> String {
        serde_json::to_string(self).expect("the state is plain data")
    }

    /// A line that has the same request also knows its turn.
    fn follows_another_file(&self) -> bool {
        true
    }

    fn holds_many_sessions(&self) -> bool {
        true
    }
}

impl RowParser {
    fn request(&mut self, row: &Row, time: Time, out: &mut Emitter) {
        // A row that is read again is no twin of itself.
        if row.id <= self.last_row {
            self.restart();
        }
        self.last_row = row.id;
        let session = row.session.text();
        let model = row.model.text();
        let counts = Counts {
            input: row.input,
            cache_read: row.cache_read,
            cache_write: row.cache_write,
            output: row.output,
            reasoning: row.reasoning,
        };
        let mut id = counts.request_id(&session, &model);
        // A prompt that is sent again after a rewind can have the very same counts.
        if self.request_ids.add(id) > 0 {
            id = id.with_number(time.0 as u64);
        }
        let mut usage = requests::usage(id, &model, counts.tokens(), Carrier::Row);
        if row.initiator == "compaction" {
            usage.side_request = true;
        } else {
            let key = MessageKey::new(&session, &row.agent.text(), &model);
            usage.aliases = key.aliases(time, row.output, &mut self.message_keys);
        }
        requests::state(self.context(row, time, out), time, usage, out);
    }

    fn context(&mut self, row: &Row, time: Time, out: &mut Emitter) -> ResolvedContext {
        let session = row.session.text();
        let moves = self
            .moves
            .entry(session.to_string())
            .or_insert_with(|| read_moves(&files::transcript(&self.path, &session), out));
        let latest = Place::of(&row.location, out);
        let mut place = &latest;
        if (out.has_exclusions() || latest.cwd.is_empty())
            && let Some(then) = moves.iter().rfind(|step| step.time <= time)
        {
            place = &then.place;
        }
        let start = moves.first().map_or(place, |first| &first.place);
        let thread = Thread {
            session: &session,
            agent: &row.agent.text(),
            start: &start.cwd,
        };
        thread.context(place, None, out)
    }
}

/// The database has only a session's latest folder, and the exclusion rule also asks for its first,
/// and for the one that it was in. The whole transcript is read only if there is such a rule.
fn read_moves(transcript: &Path, out: &Emitter) -> Vec<Move> {
    let mut moves = Vec::new();
    // A session outlives its transcript in the database.
    let _ = out.surroundings().for_each_line(transcript, &mut |bytes| {
        json::for_each_record(bytes, |line: &Line, _| {
            if let Some(location) = line.location() {
                moves.push(Move {
                    time: Time::parse(line.timestamp.0).unwrap_or_default(),
                    place: Place::of(&location, out),
                });
            }
        });
        if out.has_exclusions() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    moves
}
