//! From events to sessions and turns.

use std::fmt::Write;
use std::sync::Arc;

use super::*;
use crate::event::{
    AgentName, Body, Context, Prompt, Reply, Site, Time, Tokens, ToolCall, TurnEnd, Usage,
};

/// One event. A session whose id has a colon is a sub-agent of the part before it.
struct Line {
    minute: i64,
    session: &'static str,
    turn: &'static str,
    body: Body,
}

fn at(minute: i64, session: &'static str, turn: &'static str, body: Body) -> Line {
    Line {
        minute,
        session,
        turn,
        body,
    }
}

fn prompt(text: &str) -> Body {
    Body::Prompt(Prompt {
        preview: Some(text.into()),
        ..Prompt::default()
    })
}

fn tokens(input: i64, output: i64) -> Tokens {
    Tokens {
        input,
        output,
        ..Tokens::default()
    }
}

fn request(counts: Tokens) -> Body {
    Body::Usage(Usage {
        tokens: counts,
        ..Usage::default()
    })
}

fn revision(before: Tokens, after: Tokens) -> Body {
    Body::Usage(Usage {
        tokens: after - before,
        earlier: Some(before),
        ..Usage::default()
    })
}

fn tree(lines: Vec<Line>) -> SessionTree {
    let site = Arc::new(Site::unknown(AgentName::new("any").unwrap()));
    let mut sessions: Vec<Session> = Vec::new();
    for (seq, line) in (1..).zip(lines) {
        let time = Time(line.minute * Time::MINUTE);
        let context = Arc::new(Context {
            session_id: line.session.into(),
            root_session_id: line.session.split_once(':').map(|(root, _)| root.into()),
            turn_id: Some(line.turn.into()),
            site: site.clone(),
        });
        let session = match sessions.iter().position(|known| known.id == line.session) {
            Some(index) => &mut sessions[index],
            None => sessions.push_mut(Session::new(line.session, &site, time)),
        };
        session.add(Record {
            seq,
            time,
            context: &context,
            fact: &Fact::from(line.body),
        });
    }
    SessionTree::new(sessions)
}

fn listing(tree: &SessionTree) -> String {
    let mut text = String::new();
    for (index, session) in tree.sessions.iter().enumerate() {
        writeln!(text, "{} {:?}", session.id, session.title()).unwrap();
        for turn in &session.turns {
            let states = [0, Time::HOUR as u64].map(|silence| turn.state(silence));
            writeln!(text, "  turn {:?}, now and later {states:?}", turn.id).unwrap();
        }
        for group in &session.groups {
            let turn = tree.turn(tree.locate(index, group.turn, group.first));
            let tally = &group.tally;
            writeln!(
                text,
                "  for {:?}, over {}: {} requests, {} in, {} out",
                turn.id, group.class.over, tally.requests, tally.tokens.input, tally.tokens.output
            )
            .unwrap();
        }
    }
    text
}

#[test]
fn turns_and_their_states() {
    insta::assert_snapshot!(listing(&tree(vec![
        at(0, "a", "1", prompt("Ended")),
        at(1, "a", "1", request(tokens(10, 1))),
        at(2, "a", "1", prompt("Typed while it ran")),
        at(3, "a", "1", Body::TurnEnd(TurnEnd::default())),
        at(6, "a", "3", prompt("Read out of order")),
        at(7, "a", "3", Body::ToolCall(ToolCall::default())),
        at(4, "a", "2", prompt("Answered")),
        at(5, "a", "2", Body::Reply(Reply::default())),
    ])));
}

#[test]
fn a_subagent_works_for_the_turn_that_started_it() {
    insta::assert_snapshot!(listing(&tree(vec![
        at(1, "a:late", "task", request(tokens(10, 1))),
        at(20, "a:late", "task", request(tokens(20, 2))),
        at(0, "a", "1", prompt("Start it")),
        at(10, "a", "2", prompt("Meanwhile")),
        at(30, "b:orphan", "task", request(tokens(30, 3))),
    ])));
}

#[test]
fn a_revision_moves_its_request_to_the_class_of_its_final_size() {
    let estimate = tokens(250_000, 1);
    insta::assert_snapshot!(listing(&tree(vec![
        at(0, "a", "1", request(estimate)),
        at(1, "a", "1", revision(estimate, tokens(900, 40))),
        at(2, "a", "2", request(tokens(5, 5))),
        at(3, "a", "2", revision(tokens(5, 5), Tokens::default())),
    ])));
}
