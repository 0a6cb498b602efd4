//! A watcher with an `http` sink, and sessions that write to it.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::support::{Claude, Receiver, Running, Sandbox, ndjson};

pub struct Live {
    pub sandbox: Sandbox,
    pub watcher: Running,
    pub sessions: Vec<Claude>,
    /// The session of each prompt that reached the sink, and when.
    arrivals: mpsc::Receiver<(String, Instant)>,
    _sink: Receiver,
}

impl Live {
    pub fn start(sandbox: Sandbox, sessions: u32) -> Live {
        let (sender, arrivals) = mpsc::channel();
        let sink = Receiver::start(move |request| {
            let now = Instant::now();
            for event in ndjson(str::from_utf8(&request.body).unwrap())
                .iter()
                .filter(|event| event["kind"] == "prompt")
            {
                let _ = sender.send((event["session_id"].as_str().unwrap().to_owned(), now));
            }
            200
        });
        let start = jiff::Timestamp::now();
        sandbox.configure(&format!(
            "[[sink]]\nname = 'a'\ntype = 'http'\nurl = '{}'\nsince = '{start:.0}'\n",
            sink.url
        ));
        let session = |number| {
            let mut claude = Claude::new(0xbe00_0000 + number);
            claude.time_ms = start.as_millisecond();
            claude
        };
        let sessions = (0..sessions).map(session).collect();
        let mut live = Live {
            watcher: sandbox.watch(),
            sandbox,
            sessions,
            arrivals,
            _sink: sink,
        };
        live.delays(live.sessions.len(), Duration::ZERO);
        live
    }

    /// Appends a turn to one session after another, `pause` apart. Returns how long each took to reach the sink.
    pub fn delays(&mut self, count: usize, pause: Duration) -> Vec<Duration> {
        let mut appended = Vec::new();
        for index in (0..self.sessions.len()).cycle().take(count) {
            std::thread::sleep(pause);
            let session = &mut self.sessions[index];
            super::support::Transcript::turn(session, "Go on", &"output ".repeat(300));
            appended.push((session.session.clone(), Instant::now()));
            self.sandbox.save(session);
        }
        let delay = |(session, arrived): (String, Instant)| {
            let first = appended
                .iter()
                .position(|(written, _)| *written == session)
                .expect("nothing arrives twice");
            arrived - appended.remove(first).1
        };
        self.arrivals.iter().take(count).map(delay).collect()
    }
}
