//! Secrets that are arguments of a call: `connect("db", "kim", "…")` or `Client("…")`.

use std::ops::Range;

use super::pattern::Pattern;
use super::{lines, looks, verdict};

/// What a function is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Callee {
    /// A user, and after that a password.
    Login,
    /// A generated key, in any place.
    Client,
}

/// The ends of the functions' names, each with its bracket.
pub const TRIGGERS: &[(Callee, &[&str])] = &[
    (
        Callee::Login,
        &[
            "Auth(",
            "auth(",
            "henticate(",
            "hentication(",
            "edential(",
            "edentials(",
            "edentialsProvider(",
            "onnect(",
            "onnection(",
            "login(",
            "Login(",
            "signIn(",
            "Password(",
            "Sequelize(",
            "mysqli(",
            " PDO(",
            "bind_s(",
            "WiFi.begin(",
            "superuser(",
            "create_user(",
        ],
    ),
    (
        Callee::Client,
        &[
            "Client(",
            "client(",
            "Hmac(",
            "hmac.new(",
            "HMAC256(",
            "Fernet(",
            "KeySpec(",
            "KeyFor(",
            "ipheriv(",
            ".init(",
            "OpenAI(",
            "Anthropic(",
            "tripe(",
            "wilio(",
            "algoliasearch(",
            "Wallet(",
            "Analytics(",
            "UTF8.GetBytes(",
            "ASCII.GetBytes(",
            "AuthHandler(",
            "Github(",
            "bot.run(",
            "Bot(",
            "cookieParser(",
        ],
    ),
];

/// One argument and the comma after it. The group is the content of a plain string.
static ARGUMENT: Pattern =
    Pattern::new(r#"^ ?(?:(?:b|Some\()?["']([^"'\n]*)["'][\w.]*(?:\(\))?|[^,()"'\n]+)(?:,|\))"#);

/// The secrets among the arguments of the call whose trigger is at `at`.
pub fn secrets(text: &[u8], at: usize, callee: Callee) -> Vec<Range<usize>> {
    let near = &text[..text.len().min(at + lines::MAX_LENGTH)];
    let mut secrets = Vec::new();
    for (index, string) in strings(near, at).into_iter().enumerate() {
        let value = &text[string.clone()];
        let is_key = value.len() >= 20 && verdict::is_generated(value) && !is_uuid(value);
        let is_password = callee == Callee::Login && index > 0 && is_password(value);
        if (is_key || is_password) && verdict::may_be_secret(value) {
            secrets.push(string);
        }
    }
    secrets
}

fn is_uuid(value: &[u8]) -> bool {
    value.len() == 36 && looks::like_id(value)
}

fn is_password(value: &[u8]) -> bool {
    verdict::is_chosen(value) || verdict::is_generated(value)
}

/// Those of the first arguments that are plain strings.
fn strings(text: &[u8], trigger: usize) -> Vec<Range<usize>> {
    let mut strings = Vec::new();
    let Some(bracket) = memchr::memchr(b'(', &text[trigger..]) else {
        return strings;
    };
    let mut at = trigger + bracket + 1;
    for _ in 0..4 {
        let Some(argument) = ARGUMENT.regex().captures(&text[at..]) else {
            break;
        };
        if let Some(content) = argument.get(1) {
            strings.push(at + content.start()..at + content.end());
        }
        at += argument[0].len();
        if text[at - 1] == b')' {
            break;
        }
    }
    strings
}
