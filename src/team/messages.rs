//! A session's conversation as the server's messages. They replace all earlier ones, so they are shrunk, never split.

use super::wire::{MAX_CONTENT, MAX_NAME, MAX_NUMBER, Message, Role, storable, storable_input};
use crate::event::{Body, Event, Prompt};
use crate::model::CallJoin;

/// What reading back adds to each message, and takes for each usage row.
pub const READ_BACK_BYTES: usize = 170;
/// The longest tool text and the longest spoken text, at each step of shrinking.
const LIMITS: &[(usize, usize)] = &[
    (MAX_CONTENT, MAX_CONTENT),
    (16_000, MAX_CONTENT),
    (8000, MAX_CONTENT),
    (4000, MAX_CONTENT),
    (2000, MAX_CONTENT),
    (1000, MAX_CONTENT),
    (400, MAX_CONTENT),
    (150, MAX_CONTENT),
    (150, 10_000),
    (150, 2000),
    (60, 500),
];
/// While a session is read, its text is shrunk whenever it has grown by this much.
const READING_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Conversation {
    messages: Vec<Message>,
    open_calls: CallJoin<usize>,
    step: usize,
    unshrunk_bytes: usize,
}

impl Conversation {
    pub fn add(&mut self, event: Event) {
        let (tool_limit, spoken_limit) = LIMITS[self.step];
        let spoken = |role, text: &str| Message {
            role,
            content: storable(text, spoken_limit),
            ..Message::default()
        };
        let message = match event.body {
            Body::Prompt(Prompt {
                slash_command: Some(name),
                text,
                ..
            }) => {
                let arguments = text
                    .as_deref()
                    .and_then(|text| text.split_once(char::is_whitespace));
                spoken(
                    Role::Human,
                    &slash_command(&name, arguments.unwrap_or_default().1),
                )
            }
            Body::Prompt(Prompt {
                text: Some(text), ..
            }) => spoken(Role::Human, &text),
            Body::Reply(reply) => match reply.text {
                Some(text) => spoken(Role::Assistant, &text),
                None => return,
            },
            Body::ToolCall(call) => {
                let Some(input) = call.input else { return };
                let message = Message {
                    role: Role::Tool,
                    tool_name: Some(storable(&call.name, MAX_NAME)),
                    tool_input: Some(storable_input(input, tool_limit)),
                    tool_use_id: Some(storable(&call.call_id, MAX_NAME)),
                    ..Message::default()
                };
                self.open_calls
                    .open(&event.context, &call.call_id, self.messages.len());
                message
            }
            Body::ToolResult(result) => {
                let Some(call) = self
                    .open_calls
                    .close(&event.context, &result.call_id)
                    .map(|index| &mut self.messages[index])
                else {
                    return;
                };
                call.content = storable(result.output.as_deref().unwrap_or_default(), tool_limit);
                let duration = result
                    .duration_ms
                    .unwrap_or(event.time.since(call.timestamp));
                call.duration_ms = Some(duration.min(MAX_NUMBER) as i64);
                let bytes = call.content.len();
                return self.grow(bytes);
            }
            _ => return,
        };
        let bytes = size(&message);
        self.messages.push(Message {
            timestamp: event.time,
            sequence: self.messages.len() as i64,
            ..message
        });
        self.grow(bytes);
    }

    fn grow(&mut self, bytes: usize) {
        self.unshrunk_bytes += bytes;
        if self.unshrunk_bytes > READING_BYTES {
            self.shrink(READING_BYTES);
        }
    }

    /// Shortens texts until they fit, or can be no shorter. Returns the size that is left.
    fn shrink(&mut self, budget: usize) -> usize {
        self.unshrunk_bytes = 0;
        loop {
            let total = self.messages.iter().map(size).sum();
            if total <= budget || self.step + 1 == LIMITS.len() {
                return total;
            }
            self.step += 1;
            let (tool_limit, spoken_limit) = LIMITS[self.step];
            for message in &mut self.messages {
                let limit = if message.role == Role::Tool {
                    tool_limit
                } else {
                    spoken_limit
                };
                message.content = storable(&message.content, limit);
                message.tool_input = message
                    .tool_input
                    .take()
                    .map(|input| storable_input(input, limit));
            }
        }
    }

    /// Where shorter texts are not enough, the oldest tool calls go, and then the oldest replies and prompts.
    pub fn within(mut self, budget: usize) -> Vec<Message> {
        let mut total = self.shrink(budget);
        for role in [Role::Tool, Role::Assistant, Role::Human] {
            let mut kept = Vec::new();
            for message in self.messages {
                if total > budget && message.role == role {
                    total -= size(&message);
                } else {
                    kept.push(message);
                }
            }
            self.messages = kept;
        }
        self.messages
    }
}

/// The form in which the dashboard counts a slash command.
fn slash_command(name: &str, arguments: &str) -> String {
    let arguments = if arguments.is_empty() {
        String::new()
    } else {
        format!("\n<command-args>{arguments}</command-args>")
    };
    format!(
        "<command-message>{name}</command-message>\n<command-name>/{name}</command-name>{arguments}"
    )
}

fn size(message: &Message) -> usize {
    serde_json::to_vec(message)
        .expect("a message is plain data")
        .len()
        + READ_BACK_BYTES
}
