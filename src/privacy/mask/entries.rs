//! Masks JSON values, where a secret's name may be a key, the option before it or a `name` field.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::names::Name;
use super::verdict::{self, Syntax};
use super::{Masker, marker};

/// Keys whose value only reads as a secret together with the key.
const HEADERS: &[&str] = &[
    "Authorization",
    "authorization",
    "Cookie",
    "cookie",
    "Set-Cookie",
    "set-cookie",
];

pub fn mask(masker: &Masker, value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = masker.mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => mask_array(masker, items),
        Value::Object(entries) => mask_object(masker, entries),
        _ => {}
    }
}

fn mask_array(masker: &Masker, items: &mut [Value]) {
    let mut option = String::new();
    for item in items {
        mask(masker, item);
        mask_if_named(&option, item);
        option.clear();
        if let Some(text) = item.as_str()
            && text.starts_with("--")
        {
            option.push_str(text);
        }
    }
}

fn mask_object(masker: &Masker, entries: &mut Map<String, Value>) {
    for (key, mut value) in std::mem::take(entries) {
        mask(masker, &mut value);
        mask_if_header(masker, &key, &mut value);
        mask_if_named(&key, &mut value);
        let masked_key = masker.mask(&key);
        if masked_key != key {
            mask_if_named(&masked_key, &mut value);
        }
        entries.insert(masked_key.into_owned(), value);
    }
    for (name_field, value_field) in [
        ("name", "value"),
        ("key", "value"),
        ("Name", "Value"),
        ("Key", "Value"),
    ] {
        if let Some(Value::String(name)) = entries.get(name_field).cloned()
            && let Some(value) = entries.get_mut(value_field)
        {
            mask_if_named(&name, value);
        }
    }
}

fn mask_if_header(masker: &Masker, key: &str, value: &mut Value) {
    if let Value::String(text) = value
        && HEADERS.contains(&key)
    {
        let start = format!("{key}: ");
        let line = format!("{start}{text}");
        // The user's patterns are left out, since they may match the key.
        if let Some(masked) = Masker::default().mask(&line).strip_prefix(&start) {
            *text = masker.mask(masked).into_owned();
        }
    }
}

fn mask_if_named(name: &str, value: &mut Value) {
    if let Value::String(text) = value
        && let Some(name) = Name::of(name.as_bytes())
        && verdict::is_secret(&name, Syntax::Literal, text.as_bytes())
    {
        *text = marker::of(marker::NAMED);
    }
}
