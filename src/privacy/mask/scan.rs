//! Runs the built-in rules over plain text, each only if one of its triggers is seen.

use std::ops::Range;

use super::marker::{NAMED, Secret};
use super::rules::{RULES, URL_PASSWORD};
use super::triggers::{self, Trigger};
use super::{assignment, calls, names, nearby, private_key, providers, table};

/// Every secret that the built-in rules find. They may overlap.
pub fn secrets(text: &[u8]) -> Vec<Secret> {
    let mut secrets = providers::secrets(text);
    secrets.extend(triggered_secrets(text));
    secrets
}

/// The secrets other than providers' tokens.
pub fn triggered_secrets(text: &[u8]) -> Vec<Secret> {
    let mut secrets = Vec::new();
    // Rules and private keys are searched for in the whole text, so once is enough.
    let mut seen = Vec::new();
    // Names inside a value are skipped, so that it is read once.
    let mut value_end = 0;
    for (at, trigger) in triggers::find(text) {
        match trigger {
            Trigger::Name if at >= value_end => {
                let Some(name) = names::at(text, at) else {
                    continue;
                };
                let mut ranges = table::column(text, &name);
                ranges.extend(table::inserted(text, &name));
                if let Some(range) = assignment::secret(text, &name) {
                    value_end = range.end;
                    ranges.push(range);
                } else {
                    ranges.extend(nearby::secrets(text, &name));
                }
                secrets.extend(ranges.into_iter().map(named));
            }
            Trigger::Call(callee) => {
                secrets.extend(calls::secrets(text, at, callee).into_iter().map(named))
            }
            Trigger::PrivateKey if !seen.contains(&trigger) => {
                seen.push(trigger);
                secrets.extend(private_key::secrets(text));
            }
            Trigger::Rule(index) if !seen.contains(&trigger) => {
                seen.push(trigger);
                secrets.extend(RULES[index].secrets(text));
            }
            _ => {}
        }
    }
    secrets
}

fn named(range: Range<usize>) -> Secret {
    Secret { range, kind: NAMED }
}

/// Providers' tokens and the passwords in URLs.
pub fn shaped_secrets(text: &[u8]) -> Vec<Secret> {
    let mut secrets = providers::secrets(text);
    if text.contains(&b'@') {
        secrets.extend(RULES[URL_PASSWORD].secrets(text));
    }
    secrets
}
