//! SIGKILL at random moments of reading and shipping.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::support::*;

fn survive(kills: usize) {
    let sandbox = Sandbox::new();
    let clean = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(kills as u64);
    let receiver = Receiver::start(|_| 200);
    sandbox.configure(&format!(
        "[[sink]]\nname = 'a'\ntype = 'http'\nurl = '{}'\nbatch_events = 50\n",
        receiver.url
    ));
    let mut writers: [(Box<dyn Transcript>, Vec<u8>); 2] = [
        (Box::new(Claude::new(1)), vec![]),
        (Box::new(Codex::new(2)), vec![]),
    ];
    let mut write = |index: usize, turns: usize, held_back: usize| {
        let (transcript, unwritten) = &mut writers[index];
        (0..turns).for_each(|_| transcript.turn("Go", &"output ".repeat(turns * 30)));
        unwritten.extend(transcript.take().bytes());
        let bytes: Vec<u8> = unwritten
            .drain(..unwritten.len().saturating_sub(held_back))
            .collect();
        [&sandbox, &clean]
            .iter()
            .for_each(|home| home.append(transcript.path(), &bytes));
    };
    // The pause follows how long a backfill takes here, so that kills land inside the work on any machine.
    let mut killed = 0;
    let mut pause = 10_000.0;
    while killed < kills {
        // Now and then there is enough for several threads, and for text in a file of its own.
        write(
            random.usize(..2),
            if random.usize(..25) == 0 {
                90
            } else {
                random.usize(1..8)
            },
            random.usize(..2000),
        );
        let command = if random.bool() { "watch" } else { "backfill" };
        let mut running = sandbox.start(sandbox.command(&[command]));
        std::thread::sleep(Duration::from_micros((2.0 * pause * random.f64()) as u64));
        let ended = running.child.try_wait().unwrap();
        assert!(
            ended.is_none_or(|status| status.success() && command == "backfill"),
            "a restart failed: {}",
            running.log()
        );
        killed += usize::from(ended.is_none());
        if command == "backfill" {
            pause *= if ended.is_some() { 0.7 } else { 1.1 };
        }
    }
    (0..2).for_each(|index| write(index, 0, 0));
    sandbox.run(&["backfill"]);
    let events = sandbox.stored_events();
    assert!(essence(&events) == essence(&clean.events()));
    assert_eq!(total(&events), writers[0].0.total() + writers[1].0.total());

    let mut shipped = BTreeMap::new();
    for event in receiver
        .accepted()
        .iter()
        .flat_map(|request| ndjson(str::from_utf8(&request.body).unwrap()))
    {
        let earlier = shipped.insert(event["id"].to_string(), event.clone());
        assert!(
            earlier.is_none_or(|earlier| earlier == event),
            "a resent event has changed"
        );
    }
    let stored: BTreeSet<_> = events.iter().map(|event| event["id"].to_string()).collect();
    assert!(shipped.keys().eq(&stored));
    sandbox.assert_store_is_sound();
}

#[test]
fn fifty_kills() {
    survive(50);
}

#[test]
#[ignore = "long: .ci/long"]
fn a_thousand_kills() {
    survive(1000);
}
