//! What is measured on each agent's history.

use std::process::Command;
use std::sync::mpsc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::history::{History, NewWriter};
use crate::installed::Peers;
use crate::measure::support::{Receiver, Sandbox, Tokens, fields, ndjson};
use crate::process::{median, run, used};
use crate::{compare, row};

const TURNS: u32 = 40;
const PAUSE: Duration = Duration::from_millis(50);
/// Only there to end a run that lost a request.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Bench<'a> {
    /// The argos under test.
    pub binary: &'a str,
    pub peers: &'a Peers,
    pub megabytes: usize,
    pub seed: u64,
    pub runs: usize,
}

impl Bench<'_> {
    pub(super) fn measure(&self, agent: &str, new_writer: NewWriter) {
        let history = History::write(new_writer, self.megabytes, self.seed);
        println!("\n{agent}, {} MB", history.ledger.bytes / 1_000_000);
        self.first_reads(agent, &history.home);
        self.totals(agent, &history);
        // The two sizes tell whether the cost grows with the history.
        self.new_turns(History::write(new_writer, 1, self.seed));
        self.new_turns(history);
    }

    fn argos(&self, home: &Sandbox, arguments: &[&str]) -> Command {
        home.program(&[&[self.binary], arguments].concat())
    }

    /// Leaves the full store behind.
    fn first_reads(&self, agent: &str, home: &Sandbox) {
        let backfill = |settings| {
            let _ = std::fs::remove_dir_all(home.path(".argos"));
            home.configure(settings);
            run(self.argos(home, &["backfill"]))
        };
        let mut rounds = Vec::new();
        // The first round fills the page cache.
        for _ in 0..=self.runs {
            rounds.push([
                run(self.peers.ccusage_of(home, agent)),
                backfill("store.content = 'none'"),
                backfill(""),
            ]);
        }
        let [ccusage, counting, keeping] =
            [0, 1, 2].map(|index| median(rounds[1..].iter().map(|round| round[index])));
        let peers = [("ccusage", ccusage)];
        row("ccusage", ccusage);
        compare("backfill", keeping, &peers);
        compare("backfill, content = \"none\"", counting, &peers);
    }

    fn totals(&self, agent: &str, history: &History) {
        let truth = history.ledger.total;
        let ours = totals_of(
            self.argos(&history.home, &["usage", "--json", "--since", "2000-01"]),
            ["input", "cache_read", "cache_write", "output"],
        );
        assert_eq!(ours, truth, "argos miscounts {agent}");
        let theirs = totals_of(
            self.peers.ccusage_of(&history.home, agent),
            [
                "inputTokens",
                "cacheReadTokens",
                "cacheCreationTokens",
                "outputTokens",
            ],
        );
        if theirs == truth {
            row("totals", "exact, and ccusage agrees");
        } else {
            row("totals", format_args!("exact: {truth:?}"));
            row("totals by ccusage", format_args!("{theirs:?}"));
        }
    }

    /// Times each turn until a sink has its last token. A sink reads the store, so it was stored by then.
    fn new_turns(&self, mut history: History) {
        let megabytes = history.ledger.bytes / 1_000_000;
        run(self.argos(&history.home, &["backfill"]));
        let (sink, arrivals) = counting_sink();
        history.ledger.time = jiff::Timestamp::now();
        history.home.configure(&format!(
            "[[sink]]\nname = 'a'\ntype = 'http'\nurl = '{}'\nsince = '{:.0}'\n",
            sink.url, history.ledger.time
        ));
        let watcher = history.home.start(self.argos(&history.home, &["watch"]));
        watcher.logs("watching");
        let earlier = history.ledger.total.output;
        history.begin_session();
        let mut delay_of_a_turn = || {
            let started = Instant::now();
            history.turn();
            let expected = (history.ledger.total.output - earlier) as i64;
            loop {
                let arrival = arrivals.recv_timeout(PATIENCE).expect("a request is lost");
                if arrival.output == expected {
                    return arrival.time.saturating_duration_since(started);
                }
            }
        };
        delay_of_a_turn();
        wait_for_rest(watcher.child.id());
        let before = used(watcher.child.id()).cpu;
        let mut delays = Vec::new();
        for _ in 0..TURNS {
            delays.push(delay_of_a_turn());
            sleep(PAUSE);
        }
        let cpu = used(watcher.child.id()).cpu.saturating_sub(before) / TURNS;
        delays.sort();
        let median = delays[delays.len() / 2];
        let worst = delays[delays.len() - 1];
        row(
            &format!("new turn to sink, after {megabytes} MB"),
            format_args!("median {median:.1?}, worst {worst:.1?}, {cpu:.2?} of CPU"),
        );
    }
}

/// `names` are those of a report's counts, in the order of [`Tokens::new`].
fn totals_of(mut command: Command, names: [&str; 4]) -> Tokens {
    let report: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    let [input, cache_read, cache_write, output] =
        names.map(|name| report["totals"][name].as_u64().unwrap_or(0));
    Tokens::new(input, cache_read, cache_write, output)
}

struct Arrival {
    time: Instant,
    /// The output tokens of all that has arrived.
    output: i64,
}

fn counting_sink() -> (Receiver, mpsc::Receiver<Arrival>) {
    let (sender, arrivals) = mpsc::channel();
    let mut output = 0;
    let sink = Receiver::start(move |request| {
        let time = Instant::now();
        let events = ndjson(str::from_utf8(&request.body).unwrap());
        for count in fields(&events, "usage", "output") {
            output += count.as_i64().unwrap();
        }
        let _ = sender.send(Arrival { time, output });
        200
    });
    (sink, arrivals)
}

/// Lets a watcher finish what its backlog left to do.
fn wait_for_rest(pid: u32) {
    loop {
        let before = used(pid).cpu;
        sleep(Duration::from_secs(1));
        if used(pid).cpu < before + Duration::from_millis(20) {
            return;
        }
    }
}
