//! Decides whether the value that a name is given is a secret.
//!
//! The surer the name and the syntax, the less the value has to look like one.

use super::looks;
use super::names::Name;
use super::pattern::Pattern;
use super::strength::{Strength, classify};
use super::word_list::WordList;

/// Words that stand where a value would, in code and in prose.
static NOT_VALUES: WordList = WordList::new(
    "none null nil true false string str undefined required optional bytes boolean bool \
     number text await secretstr same-origin include omit password passwd pass pwd secret \
     token redacted hidden masked empty unset missing invalid changeme todo example \
     placeholder varchar char any unknown value field input self this async function lambda \
     prompt incorrect passwort contraseña senha wrong weak correct valid short long inherit \
     write read error enabled disabled",
);
/// Words that make a value with spaces a message rather than a passphrase.
static MESSAGE_WORDS: WordList = WordList::new(
    "password passwords passphrase is are the a an must be not to of or for your enter please \
     required invalid incorrect wrong too at in de should cannot",
);

/// What stands in for a secret, or is plainly something else.
static PLACEHOLDER: Pattern = Pattern::new(
    r"(?x)
      # Variables
      ^\$[{(] | \$\{ | ^\$[A-Z_][A-Z0-9_]*(?:$|[^A-Za-z0-9]) | ^\$[a-z_][A-Za-z_:.]*$ | ^\$\d$
      # Templates and format verbs
    | ^\{\{ | ^\#\{ | ^<% | ^\{.*\}$ | ^%[-+\#]?[a-z]$ | ^%[({] | ^%\w+%$ | ^@\w+@$ | ^__\w+__$
      # Hidden already
    | ^\[masked: | ^\[[\w\ :-]*\]$ | ^ENC[\[(] | ^[*xX.\ _\#-]*$ | ^(?:\xE2\x80\xA2)+$
    | \*\*\* | xxxxx | XXXXX | \.\.\.$ | \xE2\x80\xA6
      # Checksums, validation rules and versions
    | ^(?i:sha\d+)[-:] | ^(?:required|nullable)\| | ^[\^~]\d+\. | ^\d+\.\d+\.\d
      # To be filled in
    | ^<.*>$ | (?i: (?:^|[-_])your[-_a-z]*$ | [-_]here$ )
    | (?i: ^(?:replace|change)[-_]?(?:me|this|with)[-_a-z]*$ )",
);

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// `name = "value"`, `<name>value</name>` or a JSON entry.
    Literal,
    /// `NAME=value`, `--name value` or `?name=value`.
    Setting,
    /// `name: value` at the end of a line: configuration, or else code.
    Line,
    /// Anything less sure, like prose or the next argument of a call.
    Loose,
}

pub fn is_placeholder(value: &[u8]) -> bool {
    NOT_VALUES.has(value) || PLACEHOLDER.regex().is_match(value)
}

pub fn is_secret(name: &Name, syntax: Syntax, value: &[u8]) -> bool {
    if value.len() < 4 {
        return false;
    }
    let is_convincing = match name.strength {
        _ if syntax == Syntax::Literal && is_noise(value) => true,
        Strength::Password => is_password(name, syntax, value),
        Strength::Secret | Strength::Token => is_key(name, syntax, value),
        Strength::MaybePassword => {
            is_generated(value)
                || syntax != Syntax::Loose && is_chosen(value) && !looks::like_id(value)
        }
        Strength::Doubtful => {
            let is_id = looks::like_id(value) && !(name.is_upper_case() && name.text.len() > 3);
            is_generated(value) && !is_id && !looks::like_cache_key(value)
        }
    };
    is_convincing && !looks::like_location(value) && !is_placeholder(value)
}

/// Random enough to need little help from its name.
fn is_generated(value: &[u8]) -> bool {
    value.len() >= 16 && looks::random(value) && !looks::like_field_path(value)
}

/// Long, random and full of punctuation, so that even a space may be part of it.
fn is_noise(value: &[u8]) -> bool {
    let mut parts = value.split(|&byte| byte == b' ');
    value.len() >= 40
        && value.contains(&b' ')
        && parts.clone().count() <= 4
        && parts.any(|part| part.len() >= 24 && looks::random(part) && !looks::like_id(part))
        && value.iter().any(|byte| b"#;|^~".contains(byte))
}

/// Like a password that a person chose, and not like a variable's name such as `hash_v2`.
fn is_chosen(value: &[u8]) -> bool {
    let is_one_case =
        !value.iter().any(u8::is_ascii_uppercase) || !value.iter().any(u8::is_ascii_lowercase);
    let is_joined = value.contains(&b'_') && (is_one_case || !value[0].is_ascii_uppercase());
    let is_variable = looks::like_identifier(value) && (is_joined || classify(value).is_some());
    looks::like_password(value) && !looks::like_field_path(value) && !is_variable
}

fn is_message(value: &[u8]) -> bool {
    value.ends_with(b" ")
        || value
            .split(|&byte| byte == b' ')
            .any(|word| MESSAGE_WORDS.has(word))
}

fn is_password(name: &Name, syntax: Syntax, value: &[u8]) -> bool {
    if value.contains(&b' ') {
        return syntax != Syntax::Loose && !is_message(value);
    }
    match syntax {
        Syntax::Loose => looks::random(value) && !looks::like_field_path(value) || is_chosen(value),
        _ => !is_reference(name, syntax, value),
    }
}

fn is_key(name: &Name, syntax: Syntax, value: &[u8]) -> bool {
    if value.len() < 8 {
        return false;
    }
    if value.contains(&b' ') {
        let is_phrase = value[0].is_ascii_lowercase() && !is_message(value);
        return name.strength == Strength::Secret && syntax == Syntax::Literal && is_phrase;
    }
    if syntax == Syntax::Loose {
        return is_generated(value);
    }
    if looks::random(value) && !looks::like_field_path(value) {
        return true;
    }
    let is_variable = name.is_upper_case() && syntax != Syntax::Literal;
    let may_be_words = is_variable || name.strength == Strength::Secret && syntax != Syntax::Line;
    let is_long_number = value.len() >= 16 && value.iter().all(u8::is_ascii_digit);
    is_long_number || is_chosen(value) || may_be_words && !is_reference(name, syntax, value)
}

/// Whether the value names another variable or a field instead of being the secret.
fn is_reference(name: &Name, syntax: Syntax, value: &[u8]) -> bool {
    static OWNERS: WordList = WordList::new(
        "process os env self this config settings req request args form var local secrets \
         data module",
    );
    let has_same_ending = match (looks::words(value).last(), looks::words(name.text).last()) {
        (Some(ending), Some(name_ending)) => ending.eq_ignore_ascii_case(name_ending),
        _ => false,
    };
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_constant = looks::like_identifier(value) && !value.iter().any(u8::is_ascii_lowercase);
    let is_secret_name = classify(value).is_some() && !has_digit;
    if syntax == Syntax::Literal {
        let is_joined = looks::words(value).count() > 1 && !looks::random(value);
        return is_secret_name && is_joined && (is_constant || has_same_ending);
    }
    if looks::like_field_path(value) {
        let has_owner = looks::words(value)
            .next()
            .is_some_and(|first| OWNERS.has(first));
        return has_owner || classify(value).is_some() || !name.is_upper_case() && !has_digit;
    }
    if name.is_upper_case() {
        return is_constant && has_same_ending;
    }
    let is_type = value[0].is_ascii_uppercase()
        && value.iter().all(u8::is_ascii_alphabetic)
        && syntax == Syntax::Line;
    looks::like_identifier(value) && (is_secret_name || is_type || is_constant && !has_digit)
}
