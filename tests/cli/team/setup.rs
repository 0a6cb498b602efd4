//! Logging in and out, and where a token may go.

use super::*;

#[test]
fn setup_creates_the_project_once_and_says_what_is_sent() {
    let team = Team::new();
    let said = team.setup(&[]).stdout;
    for expected in [
        team.server.url(),
        "ada@example.test",
        "Commit",
        "prompts, replies",
        "--history",
        "argos service install",
    ] {
        assert!(said.contains(expected), "{said}");
    }
    let url = team.server.url();
    assert_eq!(
        team.read_json(".argos/config.json"),
        json!({"token": server::TOKEN, "userId": "ada", "email": "ada@example.test", "apiUrl": url})
    );
    assert!(!argos::os::is_shared(
        &team.sandbox.path(".argos/config.json").metadata().unwrap()
    ));
    assert_eq!(
        team.read_json("shop/.argos/project.json"),
        json!({"projectId": "p1", "orgId": "o1", "orgSlug": "acme", "orgName": "Acme", "projectName": "shop", "apiUrl": url})
    );
    assert!(team.setup(&[]).stdout.contains("Joined the project shop"));
    assert_eq!(team.server.state().projects_created, 1);
}

#[test]
fn a_teammate_joins_with_bare_argos_and_a_browser() {
    let team = Team::new();
    let file = format!(
        "\u{feff}{{\r\n \"apiUrl\": \"{}/\",\r\n \"projectId\": \"p1\"\r\n}}\r\n",
        team.server.url()
    );
    team.sandbox.write("shop/.argos/project.json", file);
    assert!(team.run(&[]).stderr.contains("http://127.0.0.1/approve"));
    let mut claude = team.claude(1);
    claude.turn("Hello", "ok");
    team.ship(&mut claude);
    assert_eq!(team.server.session(&claude.session).total(), claude.total());
    assert_eq!(team.server.state().projects_created, 0);
}

#[test]
fn bare_argos_elsewhere_contacts_nobody() {
    let team = Team::from_old_cli();
    team.sandbox.run(&[]);
    assert!(team.server.receiver.requests().is_empty());
}

#[test]
fn the_old_clis_login_is_used_and_made_private() {
    let team = Team::from_old_cli();
    team.run(&["setup", "--api-url", team.server.url()]);
    assert!(!argos::os::is_shared(
        &team.sandbox.path(".argos/config.json").metadata().unwrap()
    ));
    assert!(
        team.server
            .receiver
            .requests()
            .iter()
            .all(|request| !request.uri.path().contains("cli-request"))
    );
}

#[test]
fn what_cannot_be_set_up_names_the_next_step() {
    let team = Team::new();
    let fails = |token, expected: &str| {
        let ran = team.try_run(&["setup", "--token", token, "--api-url", team.server.url()]);
        assert!(
            ran.code == Some(1) && ran.stderr.contains(expected),
            "{}",
            ran.stderr
        );
        assert!(!team.sandbox.path(".argos/team.json").exists());
    };
    fails("mistyped", "Copy it again");
    team.sandbox
        .write("shop/.argos/project.json", "<<<<<<< HEAD");
    fails(
        server::ONBOARD_TOKEN,
        "project.json: expected value at line 1 column 1. Restore it from git",
    );
    team.write_project_file("shop", team.server.url());
    team.server.state().is_outsider = true;
    fails(
        server::ONBOARD_TOKEN,
        "not a member of the organisation Acme",
    );

    let in_home = team
        .sandbox
        .try_run(&["setup", "--api-url", team.server.url()]);
    assert!(
        in_home.stderr.contains("Run `argos setup` in a repository"),
        "{}",
        in_home.stderr
    );
}

#[test]
fn a_project_file_cannot_draw_the_token_to_another_server() {
    let team = Team::set_up(&[]);
    let other = Receiver::start(|_| 200);
    team.write_project_file("shop", &other.url);
    let ran = team.try_run(&[]);
    assert!(
        ran.code == Some(1) && ran.stderr.contains("--api-url"),
        "{}",
        ran.stderr
    );
    let mut claude = team.claude(1);
    claude.turn("Hello", "ok");
    team.hook(&claude.session, "SessionStart", json!({}));
    team.ship(&mut claude);
    assert_eq!(team.server.session(&claude.session).total(), claude.total());
    assert!(other.requests().is_empty());

    team.try_run(&["setup", "--api-url", &other.url]);
    assert!(
        !other.requests().is_empty()
            && other
                .requests()
                .iter()
                .all(|request| !request.headers.contains_key("authorization"))
    );
}

#[test]
fn a_redirect_is_not_followed() {
    let team = Team::new();
    let other = Receiver::start(|_| 200);
    let location = other.url.clone();
    let mover = Receiver::start(move |_| Answer {
        status: 307,
        headers: vec![("location", location.clone())],
        body: vec![],
    });
    let ran = team.try_run(&[
        "setup",
        "--token",
        server::ONBOARD_TOKEN,
        "--api-url",
        &mover.url,
    ]);
    assert!(
        ran.code == Some(1) && ran.stderr.contains("redirects"),
        "{}",
        ran.stderr
    );
    assert!(other.requests().is_empty());
}

#[test]
fn a_login_without_an_address_is_for_the_hosted_service() {
    use argos::login::Login;
    let server = |api_url: Option<&str>| {
        Login {
            token: "t".into(),
            user_id: None,
            email: None,
            api_url: api_url.map(Into::into),
        }
        .server()
        .unwrap()
        .to_string()
    };
    for api_url in [
        None,
        Some(""),
        Some("http://argos-ai.xyz"),
        Some("https://api.argos-ai.xyz/"),
    ] {
        assert_eq!(server(api_url), "https://www.argos-ai.xyz");
    }
    assert_eq!(
        server(Some("https://argos-ai.xyz.example.test/")),
        "https://argos-ai.xyz.example.test"
    );
}

#[test]
fn logout_revokes_the_token_and_stops_shipping() {
    let team = Team::set_up(&[]);
    team.run(&["logout"]);
    assert!(!team.sandbox.path(".argos/config.json").exists());
    assert_eq!(
        team.server.receiver.accepted().last().unwrap().uri,
        "/api/auth/logout"
    );
    let mut claude = team.earlier_claude(1);
    claude.turn("While logged out", "ok");
    team.ship(&mut claude);
    assert_eq!(team.run(&["logout"]).stdout, "Not logged in.\n");
    team.setup(&[]);
    team.run(&["backfill"]);
    assert!(team.server.session_ids().is_empty());
}

#[test]
fn a_token_goes_to_no_server_that_nobody_named() {
    let team = Team::new();
    let mut setup = team.command(&["setup", "--token", server::ONBOARD_TOKEN]);
    // Should it be sent after all, it stays on this machine.
    setup.env("HTTPS_PROXY", team.server.url());
    let ran = Ran::from(setup.output().unwrap());
    assert_eq!(ran.code, Some(1));
    assert!(
        ran.stderr.contains("the token was not sent"),
        "{}",
        ran.stderr
    );
}
