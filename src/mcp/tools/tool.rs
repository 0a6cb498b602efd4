//! What the tools have in common.

use anyhow::{Context, Result, bail};
use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{self, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::mcp::history::History;
use crate::mcp::page::Page;
use crate::mcp::quote::name;

/// A tool, by its arguments. The comments on their fields are what the model reads.
pub trait Tool: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;

    fn answer(self, history: &mut History) -> Result<Page>;
}

/// A tool as the server lists and calls it.
pub struct Entry {
    pub definition: model::Tool,
    answer: fn(&mut History, JsonObject) -> Result<Page>,
}

impl Entry {
    pub fn of<T: Tool>() -> Entry {
        let schema = schema_for_input::<T>().expect("arguments are a struct");
        let hints = ToolAnnotations::new().read_only(true).open_world(false);
        Entry {
            definition: model::Tool::new(T::NAME, T::DESCRIPTION, schema).annotate(hints),
            answer: |history, arguments| {
                serde_json::from_value::<T>(arguments.into())
                    .context("the arguments do not fit the tool's schema")?
                    .answer(history)
            },
        }
    }

    /// It refuses an unknown argument: a misspelt filter would give a wrong answer that looks right.
    pub fn call(&self, history: &mut History, arguments: JsonObject) -> Result<Page> {
        let properties = self.definition.input_schema["properties"].as_object();
        let known: Vec<&str> = properties
            .into_iter()
            .flat_map(|properties| properties.keys().map(String::as_str))
            .collect();
        if let Some(unknown) = arguments.keys().find(|key| !known.contains(&key.as_str())) {
            bail!(
                "there is no argument {}. Use {}",
                name(unknown),
                known.join(", ")
            );
        }
        (self.answer)(history, arguments)
    }
}
