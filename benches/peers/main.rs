//! `cargo bench --bench peers`: argos beside the tools that do its job, in one run on one history. Linux only.

mod agents;
mod installed;
#[allow(dead_code, reason = "each benchmark uses a part")]
#[path = "../measure/mod.rs"]
mod measure;
mod process;
mod watching;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use clap::Parser;
use installed::Peers;
use measure::support::Sandbox;
use process::{Cost, median, run};

#[derive(Parser)]
struct Arguments {
    /// A home folder with transcripts, which is only read [default: a synthetic one]
    home: Option<PathBuf>,
    /// The size of the synthetic history
    #[arg(long, default_value_t = 2000)]
    mb: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Leave out agentsview and the watcher, which take minutes
    #[arg(long)]
    quick: bool,
    /// Measure only Gemini CLI, OpenCode, Copilot CLI and pi
    #[arg(long, conflicts_with = "home")]
    agents: bool,
    /// The size of the synthetic history of each of those
    #[arg(long, default_value_t = 100)]
    agent_mb: usize,
    /// With --agents, the absolute path of another argos to measure
    #[arg(long, requires = "agents")]
    binary: Option<String>,
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    let peers = Peers::install();
    if !arguments.agents {
        claude_and_codex(&arguments, &peers);
    }
    if arguments.home.is_none() {
        agents::measure(&agents::Bench {
            binary: arguments
                .binary
                .as_deref()
                .unwrap_or(env!("CARGO_BIN_EXE_argos")),
            peers: &peers,
            megabytes: arguments.agent_mb,
            seed: arguments.seed,
            runs: arguments.runs,
        });
    }
}

fn claude_and_codex(arguments: &Arguments, peers: &Peers) {
    let sandbox = Sandbox::new();
    match &arguments.home {
        Some(home) => [".claude", ".codex"]
            .into_iter()
            .filter(|agent| home.join(agent).exists())
            .for_each(|agent| {
                std::os::unix::fs::symlink(
                    home.join(agent).canonicalize().unwrap(),
                    sandbox.path(agent),
                )
                .unwrap();
            }),
        None => drop(measure::history::write(
            &sandbox,
            arguments.mb * 1_000_000,
            arguments.seed,
        )),
    }
    let ccusage = first_reads(arguments, peers, &sandbox);
    answers(arguments, &sandbox, ccusage);
    pages(arguments, &sandbox);
    if !arguments.quick {
        watching::measure(sandbox);
    }
}

fn row(work: &str, figure: impl std::fmt::Display) {
    println!("{work:36}{figure}");
}

fn compare(work: &str, ours: Cost, peers: &[(&str, Cost)]) {
    let ratio = |(name, theirs): &(&str, Cost)| {
        format!("  {:.2}x {name}", theirs.wall.div_duration_f64(ours.wall))
    };
    row(
        work,
        format_args!("{ours}{}", peers.iter().map(ratio).collect::<String>()),
    );
}

fn size_of(folder: PathBuf) -> String {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .flat_map(|file| file.path().metadata());
    format!(
        "{:.0} MB",
        files.map(|file| file.len()).sum::<u64>() as f64 / 1e6
    )
}

/// Leaves the full store behind, and returns the cost of ccusage.
fn first_reads(arguments: &Arguments, peers: &Peers, sandbox: &Sandbox) -> Cost {
    let backfill = |settings| {
        let _ = std::fs::remove_dir_all(sandbox.path(".argos"));
        sandbox.configure(settings);
        run(sandbox.command(&["backfill"]))
    };
    // Taking turns spreads the machine's moods over all of them. The first round fills the page cache.
    let round = |_| {
        [
            run(peers.ccusage(sandbox)),
            backfill("store.content = 'none'"),
            backfill(""),
        ]
    };
    let rounds: Vec<_> = (0..=arguments.runs).map(round).collect();
    let [ccusage, counting, keeping] =
        [0, 1, 2].map(|index| median(rounds[1..].iter().map(|round| round[index])));
    let mut others = vec![
        ("ccusage", ccusage),
        ("tokscale", run(peers.tokscale(sandbox))),
    ];
    others.extend((!arguments.quick).then(|| ("agentsview", run(peers.agentsview(sandbox)))));
    others.iter().for_each(|(name, cost)| row(name, cost));
    compare("backfill", keeping, &others);
    compare("backfill, content = \"none\"", counting, &others);
    row("store", size_of(sandbox.path(".argos")));
    if !arguments.quick {
        row("store of agentsview", size_of(sandbox.path(".agentsview")));
    }
    let theirs: serde_json::Value =
        serde_json::from_slice(&peers.ccusage(sandbox).output().unwrap().stdout).unwrap();
    let ours = &sandbox.json(&["usage"])["totals"]["cost_usd"];
    row(
        "cost",
        format_args!("${ours}, and by ccusage ${}", theirs["totals"]["totalCost"]),
    );
    ccusage
}

fn answers(arguments: &Arguments, sandbox: &Sandbox, ccusage: Cost) {
    let time = |line: &str| {
        median(
            (0..2 * arguments.runs)
                .map(|_| run(sandbox.command(&line.split(' ').collect::<Vec<_>>()))),
        )
    };
    compare("usage", time("usage"), &[("ccusage", ccusage)]);
    let others = [
        "usage --by turn",
        "sessions",
        "show last",
        "tools",
        "files",
        "limits",
        "search return",
        "search nowhere",
    ];
    let hook = r#"hook {"type":"agent-turn-complete","thread-id":"a","turn-id":"b"}"#;
    others
        .iter()
        .chain(&["statusline", "status"])
        .for_each(|line| compare(line, time(line), &[]));
    // With no watcher, each hook would start a backfill.
    let watcher = sandbox.watch();
    watcher.logs("watching");
    compare("hook", time(hook), &[]);
}

fn pages(arguments: &Arguments, sandbox: &Sandbox) {
    let mut command = sandbox.command(&["ui", "--no-open", "--port", "0"]);
    command.stdout(Stdio::piped());
    let mut server = sandbox.start(command);
    let url: reqwest::Url = BufReader::new(server.child.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap()
        .parse()
        .unwrap();
    let client = reqwest::blocking::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .build()
        .unwrap();
    let welcome = client.get(url.clone()).send().unwrap();
    let cookie = welcome.headers()["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    for page in ["/", "/sessions", "/tools", "/files"].map(|page| format!("{page}?since=all")) {
        let serve = |_| {
            let started = Instant::now();
            let response = client
                .get(url.join(&page).unwrap())
                .header("cookie", cookie)
                .send()
                .unwrap();
            assert_eq!(response.status(), 200);
            response.bytes().unwrap();
            started.elapsed()
        };
        let slowest: Duration = (0..arguments.runs).map(serve).max().unwrap();
        row(
            &format!("page {page}"),
            format_args!("{slowest:>10.1?} at worst"),
        );
    }
}
