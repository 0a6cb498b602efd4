//! Parsers for the options that take one of a few names.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantArray;

use crate::agents;
use crate::event::AgentName;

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

pub fn agent() -> impl TypedValueParser<Value = AgentName> {
    let names = agents::all().iter().map(|agent| agent.name().to_string());
    PossibleValuesParser::new(names).try_map(|name| agents::parse_name(&name))
}
