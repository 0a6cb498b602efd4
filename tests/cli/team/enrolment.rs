//! Which sessions may leave the machine.

use super::*;

fn one_turn(team: &Team, number: u32, folder: &str) -> String {
    let mut claude = team.claude_in(number, folder);
    claude.turn("Hello", "ok");
    team.ship(&mut claude);
    claude.session
}

fn add_worktree(team: &Team, folder: &str) {
    team.sandbox.write(
        format!("{folder}/.git"),
        format!(
            "gitdir: {}\n",
            team.folder("shop/.git/worktrees/w").display()
        ),
    );
}

#[test]
fn only_the_repository_and_its_worktrees_are_shipped() {
    let team = Team::set_up(&[]);
    add_worktree(&team, "shop-fix");
    for repository in ["shop-two", "shop/vendor/lib", "clone"] {
        team.sandbox.write(format!("{repository}/.git/HEAD"), "");
    }
    team.sandbox.write("shop/src/main.rs", "");
    team.write_project_file("clone", team.server.url());
    let shipped = [
        (1, "shop/src"),
        (2, "shop-fix"),
        (3, "shop/.claude/worktrees/gone"),
    ];
    let shipped = shipped.map(|(number, folder)| one_turn(&team, number, folder));
    for (number, folder) in (4..).zip(["shop-two", "shop/vendor/lib", "clone", ""]) {
        one_turn(&team, number, folder);
    }
    assert_eq!(team.server.session_ids(), shipped);
}

#[test]
fn setup_in_a_worktree_finds_the_main_checkouts_project() {
    let team = Team::set_up(&[]);
    add_worktree(&team, "shop-fix");
    let mut setup = team.command(&["setup", "--api-url", team.server.url()]);
    assert!(
        setup
            .current_dir(team.folder("shop-fix"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        (team.server.state().projects_created, team.projects().len()),
        (1, 1)
    );
}

#[test]
fn what_came_before_enrolment_goes_only_with_history() {
    let team = Team::new();
    let mut ended = team.earlier_claude(1);
    let mut resumed = team.earlier_claude(2);
    ended.turn("One", "ok");
    ended
        .prompt("Two")
        .tool("Skill", json!({"skill": "pdf"}), "ok", false)
        .reply("Done.", Tokens::new(1, 1, 1, 1));
    resumed.turn("Before", "ok");
    team.sandbox.save(&mut ended);
    team.setup(&[]);
    resumed.time_ms = jiff::Timestamp::now().as_millisecond();
    resumed
        .prompt("After")
        .reply("Yes.", Tokens::new(1, 2, 3, 4));
    team.ship(&mut resumed);
    assert_eq!(team.server.session_ids(), [resumed.session.clone()]);
    let session = team.server.session(&resumed.session);
    assert_eq!(
        (session.total(), session.said_by("HUMAN")),
        (Tokens::new(1, 2, 3, 4), vec!["After"])
    );

    team.setup(&["--history"]);
    let session = team.server.session(&resumed.session);
    assert_eq!(
        (session.total(), session.said_by("HUMAN")),
        (resumed.total(), vec!["Before", "After"])
    );
    // The server would date more turns, or the skill, today.
    let session = team.server.session(&ended.session);
    assert_eq!(
        (session.total(), session.events.len(), session.turns()),
        (ended.total(), 1, 1)
    );
}

#[test]
fn an_unenrolled_repository_stays_so_until_setup() {
    let team = Team::set_up(&[]);
    assert!(team.run(&["unenrol"]).stdout.contains("no longer shipped"));
    let requests = team.server.receiver.requests().len();
    team.hook("s", "SessionStart", json!({}));
    team.run(&[]);
    one_turn(&team, 1, "shop");
    assert_eq!(team.server.receiver.requests().len(), requests);
    team.setup(&[]);
    let session = one_turn(&team, 2, "shop");
    assert!(team.server.session_ids().contains(&session));
}

#[test]
fn a_stop_hook_enrols_and_ships_without_a_watcher() {
    let team = Team::from_old_cli();
    let mut earlier = team.earlier_claude(1);
    let mut claude = team.claude(2);
    earlier.turn("Before", "ok");
    team.sandbox.save(&mut earlier);
    claude
        .prompt("On a CI runner")
        .tool("Bash", json!({"command": "make"}), "ok", false);
    team.sandbox.save(&mut claude);
    let mut last_reply = claude.clone();
    last_reply.reply("Written after the hook.", Tokens::new(1, 2, 3, 4));
    team.hook(&claude.session, "Stop", json!({}));
    team.sandbox.save(&mut last_reply);
    eventually("it arrives", || {
        team.server.session(&claude.session).total() == last_reply.total()
    });
    assert_eq!(team.server.session_ids(), [claude.session.clone()]);
    assert_eq!(team.server.session(&claude.session).turns(), 1);
}

#[test]
fn a_hook_does_not_enrol_a_project_of_another_server() {
    let team = Team::from_old_cli();
    let other = Receiver::start(|_| 200);
    team.write_project_file("shop", &other.url);
    team.hook("s", "SessionStart", json!({}));
    one_turn(&team, 1, "shop");
    assert!(other.requests().is_empty() && team.server.receiver.requests().is_empty());
}

#[test]
fn a_hook_enrols_no_nested_repository_and_nothing_from_before_the_login() {
    let team = Team::from_old_cli();
    team.sandbox.write("shop/vendor/client/.git/HEAD", "");
    let mut nested = team.claude_in(1, "shop/vendor/client");
    nested.time_ms += 60_000;
    team.hook(&nested.session, "SessionStart", json!({"cwd": nested.cwd}));
    team.ship(
        nested
            .prompt("Unrelated")
            .reply("Yes.", Tokens::new(1, 2, 3, 4)),
    );

    let mut resumed = team.earlier_claude(2);
    resumed.turn("While logged out", "ok");
    team.hook(&resumed.session, "SessionStart", json!({}));
    resumed.time_ms = nested.time_ms;
    team.ship(resumed.prompt("Now").reply("Yes.", Tokens::new(5, 6, 7, 8)));
    assert_eq!(team.server.session_ids(), [resumed.session.clone()]);
    assert_eq!(
        team.server.session(&resumed.session).total(),
        Tokens::new(5, 6, 7, 8)
    );
}

#[test]
fn settings_also_hold_for_what_was_stored_before_them() {
    for (settings, sessions) in [("store.content = 'none'", 1), ("exclude = ['shop']", 0)] {
        let team = Team::new();
        team.ship(
            team.earlier_claude(1)
                .prompt("Whisper")
                .reply("Whisper.", Tokens::new(1, 2, 3, 4)),
        );
        team.sandbox.configure(settings);
        team.setup(&["--history"]);
        assert_eq!(team.server.session_ids().len(), sessions);
        assert!(
            team.server
                .receiver
                .requests()
                .iter()
                .all(|request| !String::from_utf8_lossy(&request.body).contains("Whisper"))
        );
    }
}

#[test]
fn a_mistyped_folder_unenrols_nothing() {
    let team = Team::set_up(&[]);
    assert_eq!(
        (
            team.try_run(&["unenrol", "no-such-folder"]).code,
            team.projects().len()
        ),
        (Some(1), 1)
    );
}

#[test]
fn a_deleted_subfolder_ships_only_on_evidence() {
    let team = Team::set_up(&[]);
    let remote = "https://git.example.test/acme/shop.git";
    team.sandbox.write(
        "shop/.git/config",
        format!("[remote \"origin\"]\n\turl = {remote}\n"),
    );
    one_turn(&team, 1, "shop/vendor/deleted");
    let mut shipped = vec![one_turn(&team, 2, "shop/.claude/worktrees/gone/src")];
    for (number, recorded) in [(3, remote), (4, "https://git.example.test/client/shop.git")] {
        let now = jiff::Timestamp::now().to_string();
        let meta = json!({"cwd": team.folder("shop/gone"), "timestamp": now, "git": {"repository_url": recorded}});
        let mut codex = Codex::with(number, meta);
        codex.turn("Hello", "ok");
        team.ship(&mut codex);
        if recorded == remote {
            shipped.push(codex.session);
        }
    }
    shipped.sort();
    assert_eq!(team.server.session_ids(), shipped);
    assert!(
        team.problems().starts_with("2 sessions in shop: held back"),
        "{}",
        team.problems()
    );
}

#[test]
fn what_waits_for_the_server_stays_once_it_is_excluded_or_forgotten() {
    let team = Team::set_up(&[]);
    for folder in ["shop/nda/a", "shop/hushed-plans/a"] {
        team.sandbox.write(folder, "");
    }
    // The consumer meets these sessions while the server does not accept its login.
    let login = std::fs::read_to_string(team.sandbox.path(".argos/config.json")).unwrap();
    team.sandbox.write(
        ".argos/config.json",
        login.replace(server::TOKEN, "expired"),
    );
    let mut sessions = Vec::new();
    for (number, folder) in [(1, "shop/nda"), (2, "shop/hushed-plans"), (3, "shop")] {
        let mut claude = team.claude_in(number, folder);
        claude.turn("Hello", "ok");
        team.sandbox.save(&mut claude);
        sessions.push(claude.session);
    }
    assert_eq!(team.try_run(&["backfill"]).code, Some(1));
    assert_eq!(team.projects()[0]["waiting"], 3);

    team.run(&["forget", "--session", &sessions[1], "--yes"]);
    assert!(!team.sandbox.stores("hushed-plans"));
    team.sandbox.configure("exclude = ['shop/nda']");
    team.sandbox.write(".argos/config.json", login);
    team.run(&["backfill"]);
    assert_eq!(team.server.session_ids(), sessions[2..]);
}
