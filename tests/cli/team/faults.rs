//! Totals stay exact, and messages single, whatever goes wrong.

use super::*;

#[track_caller]
fn assert_exact(team: &Team, claude: &Claude, turns: usize, case: impl std::fmt::Debug) {
    let session = team.server.session(&claude.session);
    let found = (session.total(), session.turns(), session.messages.len());
    assert_eq!(found, (claude.total(), turns, 3 * turns), "{case:?}");
}

fn watch_until_killed(team: &Team, fault: Fault) {
    let mut state = team.server.state();
    state.faults.push_back(fault);
    state.victim = Some(team.sandbox.start(team.command(&["watch"])));
    drop(state);
    eventually("it is killed", || team.server.state().victim.is_none());
}

#[test]
fn every_fault_is_repaired() {
    use Fault::*;
    let team = Team::set_up(&[]);
    let faults = [
        Refuse(429),
        Refuse(500),
        Refuse(503),
        StoreThen(500),
        StoreThen(504),
        LoseAll,
        LoseMessages,
    ];
    for (number, fault) in (1..).zip(faults) {
        let mut claude = team.claude(number);
        for turns in 1..=2 {
            team.server.state().faults.push_back(fault);
            claude.turn("Go on", "ok");
            team.ship(&mut claude);
            assert_exact(&team, &claude, turns, fault);
        }
    }
    assert_eq!(team.problems(), "");
}

#[test]
fn an_upload_that_shows_late_is_waited_for() {
    let team = Team {
        settle_seconds: "600",
        ..Team::set_up(&[])
    };
    let mut claude = team.claude(1);
    team.server.state().faults.push_back(Fault::Late);
    claude.turn("Go on", "ok");
    team.ship(&mut claude);
    assert_exact(&team, &claude, 1, "late");
    assert_eq!(team.server.session(&claude.session).events.len(), 1);
}

#[test]
fn a_refused_login_or_project_pauses_and_says_so() {
    for (status, advice) in [
        (401, "argos setup"),
        (403, "Ask a manager"),
        (404, "no such project"),
    ] {
        let team = Team::set_up(&[]);
        let mut claude = team.claude(1);
        claude.turn("Go on", "ok");
        team.sandbox.save(&mut claude);
        team.server
            .state()
            .faults
            .extend([Fault::Refuse(status); 10]);
        let ran = team.try_run(&["backfill"]);
        assert!(
            ran.code == Some(1) && ran.stderr.contains(advice),
            "{}",
            ran.stderr
        );
        assert!(team.problems().contains(advice), "{}", team.problems());
        assert_eq!(team.projects()[0]["waiting"].as_u64().unwrap(), 1);

        team.server.state().faults.clear();
        team.run(&["backfill"]);
        assert_exact(&team, &claude, 1, status);
        assert_eq!(team.problems(), "");
    }
}

#[test]
fn usage_arrives_when_the_messages_are_called_invalid() {
    let team = Team::set_up(&[]);
    let mut claude = team.claude(1);
    team.server.state().faults.push_back(Fault::Refuse(400));
    claude.turn("Go on", "ok");
    team.ship(&mut claude);
    assert_eq!(team.server.session(&claude.session).total(), claude.total());
    assert!(team.problems().contains("left out"));
}

#[test]
fn a_kill_during_an_upload_neither_loses_nor_repeats_it() {
    let team = Team::set_up(&[]);
    let mut claude = team.claude(1);
    for (turns, fault) in (1..).zip([Fault::KillAfterStoring, Fault::KillBeforeStoring].repeat(2)) {
        claude.turn("Go on", "ok");
        team.sandbox.save(&mut claude);
        watch_until_killed(&team, fault);
        team.run(&["backfill"]);
        assert_exact(&team, &claude, turns, fault);
    }
}

#[test]
fn a_deleted_store_sends_nothing_twice() {
    let team = Team::set_up(&[]);
    let mut claude = team.claude(1);
    for turns in 1..=3 {
        claude.turn("Go on", "ok");
        team.ship(&mut claude);
        team.delete_store();
        team.run(&["backfill"]);
        assert_exact(&team, &claude, turns, "deleted");
        assert_eq!(team.server.session(&claude.session).events.len(), turns);
        team.delete_store();
    }
}

#[test]
fn a_new_store_does_not_repeat_turns_whose_usage_never_arrived() {
    let team = Team::set_up(&["--history"]);
    let mut claude = team.claude(1);
    claude.time_ms -= 60_000;
    for _ in 0..3 {
        claude.turn("Go on", "ok");
    }
    team.sandbox.save(&mut claude);
    team.server
        .state()
        .faults
        .extend([Fault::None, Fault::None]);
    watch_until_killed(&team, Fault::KillBeforeStoring);
    team.delete_store();
    team.run(&["backfill"]);
    assert_exact(&team, &claude, 3, "deleted");
}

#[test]
fn a_new_store_waits_for_the_last_upload_of_the_deleted_one() {
    let team = Team {
        settle_seconds: "600",
        ..Team::set_up(&["--history"])
    };
    let mut claude = team.earlier_claude(1);
    claude.turn("Go on", "ok");
    team.sandbox.save(&mut claude);
    watch_until_killed(&team, Fault::KillThenLate);
    team.delete_store();
    team.run(&["backfill"]);
    assert_exact(&team, &claude, 1, "late");
    assert_eq!(team.server.session(&claude.session).events.len(), 1);
}

#[test]
fn without_reading_back_it_never_counts_twice_and_catches_up_once_it_may() {
    let team = Team::from_old_cli();
    team.server.state().forbids_reading = true;
    let mut earlier = team.earlier_claude(1);
    earlier.turn("Perhaps the old CLI sent this", "ok");
    team.sandbox.save(&mut earlier);
    assert!(
        team.setup(&["--history"])
            .stdout
            .contains("may not read its sessions back")
    );

    let mut claude = team.claude(2);
    let mut arrived = Tokens::default();
    for fault in [Fault::None, Fault::StoreThen(504), Fault::Refuse(504)] {
        arrived = claude.total();
        team.server.state().faults.push_back(fault);
        claude.turn("Go on", "ok");
        team.ship(&mut claude);
    }
    assert_eq!(team.server.session_ids(), [claude.session.clone()]);
    assert_eq!(team.server.session(&claude.session).total(), arrived);
    assert!(
        team.projects()[0]["is_read_back_refused"]
            .as_bool()
            .unwrap()
    );
    assert!(
        team.run(&["status"])
            .stdout
            .contains("you may not read sessions back")
    );
    assert!(
        team.problems().contains("Ask a manager") && team.problems().contains("is held"),
        "{}",
        team.problems()
    );

    team.server.state().forbids_reading = false;
    team.run(&["backfill"]);
    assert_eq!(team.server.session(&claude.session).total(), claude.total());
    assert_eq!(
        team.server.session(&earlier.session).total(),
        earlier.total()
    );
    assert_eq!(team.problems(), "");
}

#[test]
fn held_history_survives_a_stop_just_after_the_member_is_listed() {
    let team = Team::new();
    let mut earlier = team.earlier_claude(1);
    earlier.turn("Before", "ok");
    team.sandbox.save(&mut earlier);
    team.write_project_file("shop", team.server.url());
    team.server.state().forbids_reading = true;
    team.setup(&["--history"]);
    assert!(team.server.session_ids().is_empty());

    let mut state = team.server.state();
    state.forbids_reading = false;
    state.faults.push_back(Fault::KillBeforeStoring);
    state.victim = Some(team.sandbox.start(team.command(&["watch"])));
    drop(state);
    eventually("it is killed", || team.server.state().victim.is_none());
    team.try_run(&["backfill"]);
    team.run(&["backfill"]);
    assert_eq!(
        team.server.session(&earlier.session).total(),
        earlier.total()
    );
}

#[test]
fn a_dripping_answer_does_not_hold_a_backfill() {
    let team = Team::set_up(&[]);
    let dripping = Receiver::dripping();
    for file in [".argos/config.json", ".argos/team.json"] {
        let text = std::fs::read_to_string(team.sandbox.path(file)).unwrap();
        team.sandbox
            .write(file, text.replace(team.server.url(), &dripping));
    }
    let mut claude = team.claude(1);
    claude.turn("Hello", "ok");
    team.sandbox.save(&mut claude);
    let ran = team.try_run(&["backfill"]);
    assert!(ran.stderr.contains("it came too slowly"), "{}", ran.stderr);
}
