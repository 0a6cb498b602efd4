//! What holds for any text: masking is idempotent, and the scan of escaped text misses nothing.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use super::samples;
use crate::privacy::mask::Masker;

const GLUE: &[&str] = &[
    "\n",
    "\\n",
    "\\",
    "\\\n",
    "\"",
    " ",
    "\t",
    "=",
    "é",
    "→",
    "\r\n",
    "\x1b[0m",
    "[masked:jwt]",
    "[masked:",
    "]",
];
const KEYS: &[&str] = &[
    "name",
    "password",
    "apiKey",
    "Authorization",
    "cookie",
    "--token",
    "a\tkey",
];
const OWN_PATTERNS: &[&str] = &[
    "masked",
    "secret.*",
    r"\S+",
    r"\[.*\]",
    r"=(\S+)",
    "[a-z]{6}",
    "^.",
    ".$",
    r"\b\w",
    r"\].",
    ":",
    "x*",
    "(?-u:.)\\d",
];

static MASKERS: LazyLock<Vec<Masker>> = LazyLock::new(|| {
    OWN_PATTERNS
        .iter()
        .map(|pattern| Masker::new(&[pattern.to_string()]).unwrap())
        .collect()
});

/// Samples, and their starts and ends, run together.
fn mixed_text() -> impl Strategy<Value = String> {
    let samples = samples::secrets(0)
        .into_iter()
        .chain(samples::look_alikes(0));
    let mut texts: Vec<_> = samples.map(|sample| sample.text).collect();
    texts.extend(samples::shapes(0).into_iter().map(|(_, token)| token));
    let part = (select(texts), any::<Index>(), 0..4).prop_map(|(text, cut, side)| {
        let cut = text.floor_char_boundary(cut.index(text.len()));
        match side {
            0 => text[..cut].to_owned(),
            1 => text[cut..].to_owned(),
            _ => text,
        }
    });
    let piece = prop_oneof![part, select(GLUE).prop_map(String::from)];
    prop::collection::vec(piece, 1..5).prop_map(|pieces| pieces.concat())
}

fn values(key: &str, text: &str) -> [Value; 4] {
    [
        json!(text),
        json!({ key: text }),
        json!([key, text]),
        json!({ "name": key, "value": text }),
    ]
}

/// The ways in which JSON writers escape the same value.
fn spellings(value: &Value) -> [String; 4] {
    let source = value.to_string();
    [
        source.replace('/', "\\/"),
        source.replace('_', "\\u005f"),
        source.replace('é', "\\u00e9").replace('→', "\\u2192"),
        source,
    ]
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn the_scan_of_escaped_text_misses_nothing(text in mixed_text(), key in select(KEYS)) {
        let masker = Masker::default();
        for value in values(key, &text) {
            if masker.would_change(value.clone()) {
                for source in spellings(&value) {
                    prop_assert!(masker.may_hold_secret(source.as_bytes()), "{source}");
                }
            }
        }
    }

    #[test]
    fn masking_again_changes_nothing(text in mixed_text(), key in select(KEYS), own: Index) {
        for masker in [&Masker::default(), own.get(&MASKERS)] {
            let name = masker.mask_name(&text);
            prop_assert_eq!(masker.mask_name(&name), &*name);
            for mut value in values(key, &text) {
                masker.mask_value(&mut value);
                prop_assert!(!masker.would_change(value.clone()), "{value}");
            }
        }
    }
}
