//! Decides whether the value that a name is given is a secret.
//!
//! The surer the name and the syntax, the less the value has to look like one.

use super::looks;
use super::names::Name;
use super::pattern::Pattern;
use super::phrase::is_message;
use super::strength::{Strength, classify, ends_in};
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
      # An entry of a secret store
    | :latest$ | ^(?:vault|ssm|secretref|keyring):
      # To be filled in
    | (?i: ^(?:generate|insert|paste|put|enter)[-_][-_a-z]*$ )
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

/// Whether it is neither a placeholder nor a file, a URL or a cloud resource.
pub fn may_be_secret(value: &[u8]) -> bool {
    !looks::like_location(value) && !is_placeholder(value)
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
            let is_password = is_chosen(value) && !looks::like_id(value);
            is_generated(value)
                || syntax != Syntax::Loose && (is_password || is_user_and_password(value))
        }
        Strength::Doubtful if syntax != Syntax::Loose && looks::like_strong_password(value) => true,
        Strength::Doubtful => {
            let is_id = looks::like_id(value) && !(name.is_upper_case() && name.text.len() > 3);
            is_generated(value)
                && !is_id
                && !looks::like_cache_key(value)
                && !looks::like_entry_key(value)
        }
    };
    is_convincing && may_be_secret(value) && !is_public_id(name, value)
}

/// Ids that go by a secret's name: of a GPG key, of a request to AWS or of a token's contract.
fn is_public_id(name: &Name, value: &[u8]) -> bool {
    let is_named = |ending| ends_in(name.text, ending);
    if let Some(address) = value.strip_prefix(b"0x")
        && address.len() == 40
    {
        return looks::like_id(address);
    }
    // It names an entry of a secret store.
    if name.text == b"--secret" {
        return !looks::random(value) && classify(value).is_some();
    }
    match value.len() {
        8 | 16 | 40 => is_named("signingkey") && value.iter().all(u8::is_ascii_hexdigit),
        36 => (is_named("ClientToken") || is_named("RequestToken")) && looks::like_id(value),
        _ => false,
    }
}

/// `kim:…` or `neo4j/…`.
fn is_user_and_password(value: &[u8]) -> bool {
    let mut parts = value.splitn(2, |byte| b":/".contains(byte));
    parts.next().is_some_and(looks::like_identifier) && parts.next().is_some_and(is_chosen)
}

/// Random enough to need little help from its name.
pub fn is_generated(value: &[u8]) -> bool {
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
pub fn is_chosen(value: &[u8]) -> bool {
    let is_joined =
        value.contains(&b'_') && (!looks::mixed_case(value) || !value[0].is_ascii_uppercase());
    let is_variable = looks::like_identifier(value) && (is_joined || classify(value).is_some());
    looks::like_password(value)
        && !looks::like_field_path(value)
        && !looks::like_email(value)
        && !is_variable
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
