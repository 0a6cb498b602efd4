//! An `exclude` and a `forget` hold for what a sink has already read.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

use super::*;

for_each_sink!(
    a_forgotten_session_is_not_in_a_retry,
    an_exclusion_holds_in_the_middle_of_a_single_run,
    a_resend_leaves_out_what_was_excluded_since,
);

const EXCLUDE: &str = "exclude = [\"/work/client\"]\n";

/// A home with a session in `/work/client`, and one elsewhere.
fn two_sessions() -> (Sandbox, Claude, Claude) {
    let sandbox = Sandbox::new();
    let mut private = Claude::new(1);
    private.cwd = "/work/client".into();
    let mut public = Claude::new(2);
    for _ in 0..3 {
        private.turn("Whisper", "ok");
        public.turn("Shout", "ok");
    }
    sandbox.save(&mut public);
    sandbox.run(&["backfill"]);
    sandbox.save(&mut private);
    (sandbox, private, public)
}

#[track_caller]
fn assert_only_public(requests: &[Request], public: &Claude) {
    assert!(!requests.iter().any(|request| holds(request, "Whisper")));
    assert_eq!(tokens(&records(requests)), public.total());
}

fn a_forgotten_session_is_not_in_a_retry(kind: &str) {
    let (sandbox, private, public) = two_sessions();
    sandbox.run(&["backfill"]);
    let is_up = Arc::new(AtomicBool::new(false));
    let answers = is_up.clone();
    let receiver = Receiver::start(move |_| if answers.load(SeqCst) { 200 } else { 503 });
    sandbox.configure(&sink("a", kind, &receiver.url, "content = true"));
    let _watch = sandbox.watch();
    eventually("it tries", || !receiver.requests().is_empty());
    sandbox.run(&["forget", "--session", &private.session, "--yes"]);
    // An attempt may have been under way.
    let attempts = receiver.requests().len();
    eventually("it tries again", || receiver.requests().len() > attempts);
    is_up.store(true, SeqCst);
    eventually("it arrives", || !receiver.accepted().is_empty());
    assert_only_public(&receiver.accepted(), &public);
}

fn an_exclusion_holds_in_the_middle_of_a_single_run(kind: &str) {
    let (sandbox, private, _) = two_sessions();
    let (arrive, arrived) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let receiver = Receiver::start(move |_| {
        _ = arrive.send(());
        _ = released.recv();
        200
    });
    let settings = sink("a", kind, &receiver.url, "content = true\nbatch_events = 1");
    sandbox.configure(&settings);
    let mut backfill = sandbox.start(sandbox.command(&["backfill"]));
    arrived.recv().unwrap();
    sandbox.configure(&format!("{EXCLUDE}{settings}"));
    drop(release);
    assert!(backfill.child.wait().unwrap().success());
    let requests = receiver.requests();
    assert!(requests.len() > 1);
    assert!(
        !requests[1..]
            .iter()
            .any(|request| holds(request, &private.session))
    );
    let got = records(&requests);
    assert_eq!(ids(&got).len(), got.len(), "nothing is sent twice");
}

fn a_resend_leaves_out_what_was_excluded_since(kind: &str) {
    let (sandbox, _, public) = two_sessions();
    let receiver = Receiver::start(|_| 200);
    let settings = sink("a", kind, &receiver.url, "content = true");
    sandbox.configure(&settings);
    sandbox.run(&["backfill"]);
    let before = receiver.requests().len();
    sandbox.configure(&format!("{EXCLUDE}{settings}"));
    sandbox.run(&["sinks", "resend", "a", "--since", "2026-01"]);
    assert_only_public(&receiver.requests()[before..], &public);
}

#[test]
fn a_turn_that_is_held_back_is_dropped_once_it_is_excluded() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::start(|_| 200);
    let settings = sink("a", "otlp", &receiver.url, "content = true");
    sandbox.configure(&settings);
    let mut claude = Claude::new(1);
    claude.cwd = "/work/client".into();
    claude.time_ms = jiff::Timestamp::now().as_millisecond();
    claude
        .prompt("Go")
        .tool("Bash", json!({"command": "ls"}), "Whisper", false);
    sandbox.save(&mut claude);
    sandbox.events();
    let watch = sandbox.watch();
    eventually("it holds the turn", || {
        sandbox.json(&["sinks"])[0]["lag"] == 0
    });
    drop(watch);
    sandbox.configure(&format!("{EXCLUDE}{settings}"));
    sandbox.run(&["backfill"]);
    assert!(receiver.requests().is_empty());
}
