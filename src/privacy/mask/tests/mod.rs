mod exact;
mod properties;
mod rates;
mod samples;

use serde_json::json;

use super::*;

#[test]
fn an_option_names_the_next_argument() {
    let mut arguments = json!(["login", "--password", "swordfish", "password", "reset"]);
    Masker::default().mask_value(&mut arguments);
    assert_eq!(
        arguments,
        json!([
            "login",
            "--password",
            "[masked:secret]",
            "password",
            "reset"
        ])
    );
}

#[test]
fn each_shape_is_masked_as_its_kind_in_text_and_in_names() {
    for (kind, token) in samples::shapes(0) {
        let text = format!("see ({token}) é");
        let expected = format!("see ([masked:{kind}]) é");
        assert_eq!(Masker::default().mask(&text), expected);
        assert_eq!(Masker::default().mask_name(&text), expected);
    }
}

#[test]
fn every_shape_and_rule_has_a_sample() {
    let tokens = samples::shapes(0);
    for shape in &providers::SHAPES {
        let regex = shape.pattern.regex();
        assert!(
            tokens
                .iter()
                .any(|(_, token)| regex.is_match(token.as_bytes())),
            "{regex}"
        );
    }
    let samples = samples::secrets(0);
    for rule in rules::RULES.iter() {
        let is_found =
            |sample: &samples::Sample| rule.secrets(sample.text.as_bytes()).next().is_some();
        assert!(samples.iter().any(is_found), "{}", rule.pattern.regex());
    }
}

#[test]
fn a_name_is_masked_only_by_shape_and_own_patterns() {
    let masker = Masker::new(&["acme".into()]).unwrap();
    assert_eq!(
        masker.mask_name("fix/DB_PASSWORD=swordfish"),
        "fix/DB_PASSWORD=swordfish"
    );
    assert_eq!(
        masker.mask_name("https://kim:swordfish@git.example/acme"),
        "https://kim:[masked:url-password]@git.example/[masked:custom]"
    );
}

#[test]
fn own_patterns_leave_markers_alone() {
    let masker = Masker::new(&["masked|jwt".into(), r"a \[.*\] b".into()]).unwrap();
    assert_eq!(masker.mask("a [masked:jwt] b"), "a [masked:jwt] b");
    assert_eq!(masker.mask("[masked:No]"), "[[masked:custom]:No]");
}

#[test]
fn headers_and_pairs_are_masked_in_objects() {
    let mut value =
        json!([{"Authorization": "Basic ZGV2OnB3"}, {"name": "DB_PASSWORD", "value": "swordfish"}]);
    Masker::default().mask_value(&mut value);
    assert_eq!(value[0]["Authorization"], "Basic [masked:authorization]");
    assert_eq!(value[1]["value"], "[masked:secret]");
}

/// In quadratic time, each of these would take many minutes.
#[test]
fn repeated_triggers_take_linear_time() {
    let units = [
        "API_KEY=$API_KEY,",
        "PASSWORD=\"$A_LONG_NAME_IN_QUOTES ",
        "token",
        "user,password\n",
        "curl mysql -pabcdef ",
        "x://a:b/",
        "-eyJaaaaaaaaaaaaaaaa",
        "-----BEGIN PRIVATE KEY-----\n",
        "secret \\\n",
        "[masked:secret]",
        "Cookie: a=b; ",
        "connect(\"a\", ",
        "the token 1 -u a -p ",
        "as kim password is\n",
    ];
    for unit in units {
        let text = unit.repeat(400_000 / unit.len());
        let is_changed = Masker::default().mask(&text) != text;
        let source = serde_json::to_vec(&text).unwrap();
        assert!(Masker::default().may_hold_secret(&source) || !is_changed);
    }
}
