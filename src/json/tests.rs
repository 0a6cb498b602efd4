//! Holds the reader that skips equal to a plain parse.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

objects! {
    struct Picked<'a> {
        "text" => text: Option<Str<'a>>,
        "count" => count: Option<u64>,
        "inner" => inner: Option<Box<Picked<'a>>>,
    }
}

impl Picked<'_> {
    fn as_value(&self) -> Value {
        json!([
            self.text.map(Str::text),
            self.count,
            self.inner.as_ref().map(|inner| inner.as_value())
        ])
    }
}

fn picked_plainly(value: &Value) -> Value {
    json!([
        value["text"].as_str(),
        value["count"].as_u64(),
        value["inner"]
            .is_object()
            .then(|| picked_plainly(&value["inner"]))
    ])
}

/// Runs of quotes and backslashes, long enough to cross the vector scan's blocks.
fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        r#"["\\]{0,70}"#,
        r#"[a"\\\n{}\[\],:가🚀\x01]{0,200}"#,
        "[a-z]{0,140}"
    ]
}

fn object(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let key = prop_oneof![3 => "text|count|inner", 1 => text()];
    prop::collection::vec((key, value), 0..6).prop_map(|entries| entries.into_iter().collect())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        text().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 40, 6, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            object(inner)
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn named_fields_equal_a_plain_parse_with_keys_in_any_order(value in object(value())) {
        for source in [format!("{value}"), format!("{value:#}")] {
            prop_assert_eq!(parse::<Picked>(source.as_bytes()).unwrap().as_value(), picked_plainly(&value));
            prop_assert_eq!(&parse::<Value>(source.as_bytes()).unwrap(), &value);
        }
    }

    #[test]
    fn no_start_of_an_object_is_whole(value in object(value()), cut: prop::sample::Index) {
        let source = value.to_string().into_bytes();
        prop_assert!(parse::<Picked>(&source[..cut.index(source.len())]).is_none());
    }

    #[test]
    fn the_head_of_a_string_is_a_start_of_its_text(text in text(), limit in 0..300usize) {
        let source = Value::from(text.clone()).to_string().replace('🚀', "\\ud83d\\ude80");
        prop_assert!(text.starts_with(&*parse::<Str>(source.as_bytes()).unwrap().head(limit).text()));
    }
}
