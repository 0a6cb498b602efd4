//! Reading in place gives what was stored, for numbers of every width and with any field absent.

use proptest::option::of;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::event::{Batch, DedupScope, Earlier, Id, NewEvent, TextRange, ToolCall, ToolResult};
use crate::os::Home;
use crate::store::{Added, Packer, Selection, Store};

fn event() -> impl Strategy<Value = (Time, Context, [Body; 3])> {
    let numbers = prop::array::uniform10(
        (any::<u64>(), 1..64u32).prop_map(|(number, shift)| number >> shift),
    );
    (
        numbers,
        prop::array::uniform12(of("a?|[a-z가-힣]{0,120}")),
        any::<[bool; 6]>(),
    )
        .prop_map(|(n, t, flags)| {
            let (text, signed) = (
                |at: usize| t[at].clone(),
                |at: usize| n[at] as i64 * if flags[0] { 1 } else { -1 },
            );
            let (agent, name) = (
                if flags[1] {
                    crate::agents::codex::NAME
                } else {
                    crate::agents::claude::NAME
                },
                text(0).unwrap_or_default(),
            );
            let (turn_id, project, branch, checkout) = (text(1), text(2), text(3), text(4));
            let context = Context {
                agent,
                session_id: "s".into(),
                root_session_id: text(5),
                turn_id,
                project,
                branch,
                checkout,
            };
            let [
                input,
                cache_read,
                cache_write,
                cache_write_1h,
                output,
                reasoning,
                web_searches,
                ..,
            ] = n;
            let usage = Usage {
                model: name.clone(),
                input,
                cache_read,
                cache_write,
                cache_write_1h,
                output,
                reasoning,
                web_searches,
                tier: text(6),
                region: text(7),
                earlier: flags[2].then_some(Earlier {
                    context: n[7],
                    output,
                    reasoning,
                }),
                side_request: flags[3].then_some(flags[4]),
                ..Usage::default()
            };
            let (call_id, nested, command, mcp_server, skill) =
                (name.repeat(2), flags[5], text(8), text(9), text(10));
            let result = ToolResult {
                call_id: call_id.clone(),
                name: text(6),
                failed: flags[4],
                nested,
                exit_code: flags[2].then_some(signed(8)),
                duration_ms: flags[3].then_some(n[7]),
                subagent_session_id: text(7),
                output: None,
            };
            let (subagent_type, polls_call_id) = (text(11), text(6));
            let call = ToolCall {
                call_id,
                name,
                input: None,
                nested,
                command,
                mcp_server,
                skill,
                subagent_type,
                polls_call_id,
            };
            (
                Time(signed(9) / 2),
                context,
                [
                    Body::Usage(usage),
                    Body::ToolCall(call),
                    Body::ToolResult(result),
                ],
            )
        })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_view_says_what_the_events_say(events in prop::collection::vec(event(), 20..40)) {
        let (folder, mut batch) = (tempfile::tempdir().unwrap(), Batch::default());
        let mut store = Store::open(&Home { user: folder.path().into(), argos: folder.path().into() }).unwrap();
        for (time, context, bodies) in events.iter().cloned() {
            for (body, turn_id) in bodies.into_iter().zip([context.turn_id.clone(), None, Some("next".into())]) {
                let (id, context) = (Id::default().with_number(batch.events.len() as u64), Context { turn_id, ..context.clone() }.into());
                batch.events.push(NewEvent { id, time, context, body, text: TextRange::default(), seen: DedupScope::Related });
            }
        }
        store.commit([Packer::default().pack(&mut batch, Vec::new()).unwrap()], &mut Added::default()).unwrap();
        let block = store.blocks(&Selection::default()).next().unwrap().unwrap();
        let (view, stored, mut seen) = (block.view().unwrap(), block.events().unwrap(), 0);
        let mut body_at = |head: Head| {
            let (event, turn_id) = (&stored[head.seq as usize - 1], head.turn_id.map(str::to_owned));
            assert_eq!((head.time, &Context { turn_id, ..Context::clone(head.context) }), (event.time, &*event.context));
            seen += 1;
            &event.body
        };
        view.each_request(|head, usage| assert_eq!(body_at(head), &Body::Usage(usage.clone()))).unwrap();
        view.each(Kind::Usage, |head, body| assert_eq!(body_at(head), &body)).unwrap();
        view.each_call(|head, call| {
            let Body::ToolCall(stored) = body_at(head) else { panic!("not a call") };
            let [command, mcp_server, skill, subagent_type, polls] =
                [&stored.command, &stored.mcp_server, &stored.skill, &stored.subagent_type, &stored.polls_call_id].map(Option::as_deref);
            let (call_id, name, polls_call_id) = (stored.call_id.as_bytes(), &*stored.name, polls.map(str::as_bytes));
            assert_eq!(call, CallView { call_id, name, command, mcp_server, skill, subagent_type, polls_call_id });
        }).unwrap();
        view.each_result(|head, result| {
            let &Body::ToolResult(ToolResult { ref call_id, failed, exit_code, duration_ms, .. }) = body_at(head) else { panic!("not a result") };
            assert_eq!(result, ResultView { call_id: call_id.as_bytes(), failed, exit_code, duration_ms });
        }).unwrap();
        prop_assert_eq!(seen, 4 * events.len());
    }
}
