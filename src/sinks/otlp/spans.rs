//! Spans in the GenAI conventions. What those have no name for is under `argos.`.

use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value::Value};
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use serde_json::json;

use super::outline::Extent;
use super::turn::{Call, Request};
use crate::event::{AgentName, Body, Context, Event, Id, Outcome, Time};

#[derive(Default)]
pub struct Attributes(pub Vec<KeyValue>);

impl Attributes {
    fn put(&mut self, key: &str, value: Option<Value>) -> &mut Self {
        let pair = |value| KeyValue {
            key: key.into(),
            value: Some(AnyValue { value: Some(value) }),
            key_strindex: 0,
        };
        self.0.extend(value.map(pair));
        self
    }

    pub fn text(&mut self, key: &str, value: Option<impl Into<String>>) -> &mut Self {
        self.put(key, value.map(|text| Value::StringValue(text.into())))
    }

    fn count(&mut self, key: &str, value: u64) -> &mut Self {
        self.put(
            key,
            Some(Value::IntValue(value.try_into().unwrap_or(i64::MAX))),
        )
    }

    fn flag(&mut self, key: &str, is_set: bool) -> &mut Self {
        self.put(key, is_set.then_some(Value::BoolValue(true)))
    }

    fn messages(&mut self, key: &str, role: &str, texts: &[&str]) -> &mut Self {
        let message = || {
            let parts: Vec<_> = texts
                .iter()
                .map(|text| json!({"type": "text", "content": text}))
                .collect();
            match role {
                "assistant" => {
                    json!([{"role": role, "parts": parts, "finish_reason": "stop"}]).to_string()
                }
                _ => json!([{"role": role, "parts": parts}]).to_string(),
            }
        };
        self.text(key, (!texts.is_empty()).then(message))
    }
}

/// Where a span goes.
#[derive(Clone, Copy)]
pub struct Place {
    pub trace: Id,
    pub parent: Option<Id>,
}

impl Place {
    fn span(
        self,
        id: Id,
        name: String,
        [start, end]: [Time; 2],
        mut attributes: Attributes,
        error: Option<&str>,
    ) -> Span {
        let (half, nanos) = (
            |id: Id| id.bytes()[..8].to_vec(),
            |time: Time| time.since(Time(0)).saturating_mul(1_000_000),
        );
        attributes.text("error.type", error);
        Span {
            trace_id: self.trace.bytes().into(),
            span_id: half(id),
            parent_span_id: self.parent.map(half).unwrap_or_default(),
            name,
            kind: SpanKind::Internal.into(),
            start_time_unix_nano: nanos(start),
            end_time_unix_nano: nanos(end.max(start)),
            attributes: attributes.0,
            status: error.map(|_| Status {
                code: StatusCode::Error.into(),
                message: String::new(),
            }),
            ..Span::default()
        }
    }

    pub fn invoke_agent(
        self,
        id: Id,
        events: &[Event],
        start: Time,
        extent: &Extent,
        subagent_type: Option<&str>,
    ) -> Span {
        let context = &events[0].context;
        let (mut prompts, mut reply, mut message, mut command) = (Vec::new(), None, None, None);
        for event in events {
            match &event.body {
                Body::Prompt(prompt) => {
                    prompts.extend(prompt.text.as_deref());
                    command = command.or(prompt.slash_command.as_deref());
                }
                Body::Reply(latest) => reply = latest.text.as_deref(),
                Body::TurnEnd(end) => message = end.error.clone(),
                _ => {}
            }
        }
        // Claude Code marks the end of no sub-agent's work.
        let unmarked = if extent.ends_in_reply() {
            "completed"
        } else {
            "unfinished"
        };
        let outcome = extent.end.as_ref().map(|end| end.outcome);
        let name = subagent_type.unwrap_or(match context.site.agent {
            crate::agents::claude::NAME => "claude-code",
            crate::agents::codex::NAME => "codex",
        });
        let mut attributes = common("invoke_agent", context);
        attributes
            .text("gen_ai.provider.name", Some(provider(context.site.agent, "")))
            .text("gen_ai.agent.name", Some(name))
            .text("argos.session.id", Some(&context.session_id))
            .text("argos.turn.id", context.turn_id.as_ref())
            .text(
                "argos.turn.outcome",
                Some(outcome.map_or(unmarked, Outcome::name)),
            )
            .text("argos.slash_command", command)
            .messages("gen_ai.input.messages", "user", &prompts)
            .messages("gen_ai.output.messages", "assistant", reply.as_slice());
        let error = (outcome == Some(Outcome::Failed)).then_some("turn_failed");
        let mut span = self.span(
            id,
            format!("invoke_agent {name}"),
            [start, extent.last],
            attributes,
            error,
        );
        span.status
            .iter_mut()
            .for_each(|status| status.message = message.take().unwrap_or_default());
        span
    }

    pub fn chat(
        self,
        Request {
            event,
            usage,
            start,
            end,
            replies,
            ..
        }: &Request,
    ) -> Span {
        let mut attributes = common("chat", &event.context);
        attributes
            .text(
                "gen_ai.provider.name",
                Some(provider(event.context.site.agent, &usage.model)),
            )
            .text("gen_ai.request.model", Some(&usage.model))
            .count(
                "gen_ai.usage.input_tokens",
                usage.input + usage.cache_read + usage.cache_write,
            )
            .count("gen_ai.usage.cache_read.input_tokens", usage.cache_read)
            .count("gen_ai.usage.cache_write.input_tokens", usage.cache_write)
            // The name until mid-2026, and the only one that backends such as Phoenix read.
            .count(
                "gen_ai.usage.cache_creation.input_tokens",
                usage.cache_write,
            )
            .count("gen_ai.usage.output_tokens", usage.output)
            .count("gen_ai.usage.reasoning.output_tokens", usage.reasoning)
            .put("argos.cost_usd", usage.cost_usd.map(Value::DoubleValue))
            .text("argos.request.id", Some(usage.request_id.to_string()))
            .text("argos.request.tier", usage.tier.as_ref())
            .flag("argos.request.late_count", usage.earlier.is_some())
            .messages("gen_ai.output.messages", "assistant", replies);
        let span = self.span(
            event.id,
            format!("chat {}", usage.model),
            [*start, *end],
            attributes,
            None,
        );
        Span {
            kind: SpanKind::Client.into(),
            ..span
        }
    }

    pub fn execute_tool(
        self,
        Call {
            event,
            call,
            result,
            script,
        }: &Call,
    ) -> Span {
        let end = result.map_or(event.time, |result| result.time);
        let result = result.and_then(|event| {
            if let Body::ToolResult(result) = &event.body {
                Some(result)
            } else {
                None
            }
        });
        let arguments = call.input.as_ref().map(|input| {
            input
                .as_str()
                .map_or_else(|| input.to_string(), str::to_owned)
        });
        let mut attributes = common("execute_tool", &event.context);
        attributes
            .text("gen_ai.tool.name", Some(&call.name))
            .text("gen_ai.tool.call.id", Some(&call.call_id))
            .text("gen_ai.tool.call.arguments", arguments)
            .text(
                "gen_ai.tool.call.result",
                result.and_then(|result| result.output.as_ref()),
            )
            .put(
                "process.exit.code",
                result
                    .and_then(|result| result.exit_code)
                    .map(Value::IntValue),
            )
            .text("argos.tool.mcp_server", call.mcp_server.as_ref())
            .text("argos.tool.skill", call.skill.as_ref())
            .flag("argos.tool.nested", call.nested)
            .flag("argos.tool.no_result", result.is_none());
        let error = result
            .is_some_and(|result| result.failed)
            .then_some("tool_error");
        let place = Place {
            parent: script.or(self.parent),
            ..self
        };
        place.span(
            event.id,
            format!("execute_tool {}", call.name),
            [event.time, end],
            attributes,
            error,
        )
    }
}

fn common(operation: &str, context: &Context) -> Attributes {
    let mut attributes = Attributes(Vec::with_capacity(18));
    attributes
        .text("gen_ai.operation.name", Some(operation))
        .text("gen_ai.conversation.id", Some(context.root()))
        .text("argos.agent", Some(context.site.agent.as_str()))
        .text("argos.project", context.site.project.as_ref())
        .text("argos.branch", context.site.branch.as_ref());
    attributes
}

/// A transcript names no provider, but the clouds have model ids of their own.
fn provider(agent: AgentName, model: &str) -> &'static str {
    match agent {
        crate::agents::claude::NAME if model.contains("anthropic.") || model.starts_with("arn:aws") => {
            "aws.bedrock"
        }
        crate::agents::claude::NAME if model.contains('@') => "gcp.vertex_ai",
        crate::agents::claude::NAME => "anthropic",
        crate::agents::codex::NAME => "openai",
    }
}
