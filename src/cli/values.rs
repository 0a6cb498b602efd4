//! Parsers for the options that take one of a few names.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::VariantArray;

use crate::agents;
use crate::config::Config;
use crate::event::AgentName;
use crate::os::Home;

/// For an enum whose names `strum` gives.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Copy + Into<&'static str> + Send + Sync,
{
    let names = T::VARIANTS.iter().map(|&variant| variant.into());
    PossibleValuesParser::new(names).map(|name| {
        let mut variants = T::VARIANTS.iter().copied();
        let named = variants.find(|&variant| name.eq_ignore_ascii_case(variant.into()));
        named.expect("clap has checked the name")
    })
}

/// Takes the name of any agent. Help and errors list only those on this machine.
pub fn agent() -> impl TypedValueParser<Value = AgentName> {
    AgentParser
}

#[derive(Clone)]
struct AgentParser;

impl TypedValueParser for AgentParser {
    type Value = AgentName;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<AgentName, clap::Error> {
        agents::parse_name(&value.to_string_lossy()).map_err(|_| {
            let listed = PossibleValuesParser::new(present_agents());
            let refusal = listed.parse_ref(command, argument, value);
            refusal.expect_err("only agents are listed")
        })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(present_agents().into_iter()))
    }
}

fn present_agents() -> Vec<PossibleValue> {
    let Ok(home) = Home::from_env() else {
        return Vec::new();
    };
    let config = Config::load(&home).unwrap_or_default();
    let present = agents::present(&home, &config).into_iter();
    present
        .map(|agent| agent.name().to_string().into())
        .collect()
}
