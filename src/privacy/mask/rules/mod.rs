//! Secrets that are known by the syntax around them: URLs, headers, commands and password files.

mod commands;
mod formats;
mod prose;
mod rule;

use std::sync::LazyLock;

use rule::Rule;

/// The index of the rule for `scheme://user:password@host`.
pub const URL_PASSWORD: usize = 0;

/// All rules. A trigger names its rule by an index into these.
pub static RULES: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
    let groups: [&[Rule]; 3] = [&formats::RULES, &commands::RULES, &prose::RULES];
    groups.into_iter().flatten().collect()
});
