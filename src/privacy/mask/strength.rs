//! What the words of a name say about its value.

use super::looks;
use super::word_list::WordList;

/// Words before `key` that make it a secret.
static SECRET_KEYS: WordList = WordList::new(
    "api access secret private account auth signing encryption master license app client \
     service subscription role admin shared preshared jwt hmac write",
);
/// Words before `key` or `token` that make it none.
static PLAIN_KEYS: WordList = WordList::new(
    "public pub publishable primary foreign sort partition cache idempotency object row dedup \
     dedupe host gpg page next continuation cancellation sync site map s3 lock \
     project issue socket duplicate translation group message item query tag",
);
/// Words before `pass` that make it none.
static PLAIN_PASSES: WordList = WordList::new("fastcgi uwsgi grpc render first second");
/// Words after a secret word that only tell which one it is.
static QUALIFIERS: WordList = WordList::new(
    "prod production staging stage dev test live old new local ro rw v b base value string \
     str plain plaintext raw hex primary secondary backup admin readonly confirmation",
);
/// Last words that make a name describe a secret instead of holding it.
static DESCRIPTIONS: WordList = WordList::new(
    "id ids name names file files path dir url uri endpoint type kind count length len size \
     limit usage ttl expiry expires expiration at time timeout header prefix field label ref \
     arn version hash digest sha fingerprint checksum pattern regex re format mode method \
     policy env var error message hint prompt placeholder required enabled algorithm provider \
     address user username email host domain sock socket port encryption go rs py ts js json \
     yaml yml md txt",
);

/// How much a name says about its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Strength {
    /// Its value may be any word.
    Password,
    /// `client_secret` or `API_KEY`.
    Secret,
    /// `token`, which is also a parser's word.
    Token,
    /// `DB_PASSWORD_REPORTS` or `dbPass`, but also `password_rules` and `first_pass`.
    MaybePassword,
    /// `STRIPE_KEY`, but also `QUERY_KEY`: only the value can tell.
    Doubtful,
}

impl Strength {
    /// Whether such a name often holds no secret.
    pub fn is_weak(self) -> bool {
        matches!(self, Strength::MaybePassword | Strength::Doubtful)
    }
}

/// Whether a word has this ending, in any case.
pub fn ends_in(word: &[u8], ending: &str) -> bool {
    word.len() >= ending.len()
        && word[word.len() - ending.len()..].eq_ignore_ascii_case(ending.as_bytes())
}

/// What one word of a name says, given the word before it.
fn strength_of(word: &[u8], previous: &[u8]) -> Option<Strength> {
    let mut buffer = [0; 24];
    let tail = &word[word.len().saturating_sub(buffer.len())..];
    let lower = &mut buffer[..tail.len()];
    lower.copy_from_slice(tail);
    lower.make_ascii_lowercase();
    match &*lower {
        b"pass" | b"pwd" | b"pw" | b"creds" if word[1].is_ascii_uppercase() || word == b"Pwd" => {
            Some(Strength::Password)
        }
        b"pass" if PLAIN_PASSES.has(previous) => None,
        b"pwd" | b"pw" if previous.is_empty() => Some(Strength::Password),
        b"pass" | b"pwd" | b"pw" | b"auth" | b"creds" => Some(Strength::MaybePassword),
        b"requirepass" | b"masterauth" | b"sshpass" | b"rootpw" | b"psk" | b"mnemonic" => {
            Some(Strength::Password)
        }
        b"credential" | b"credentials" => Some(Strength::Token),
        b"passwords" if word[1].is_ascii_uppercase() => Some(Strength::MaybePassword),
        b"bypass" | b"compass" | b"subpass" | b"multipass" => None,
        [_, .., b'p', b'a', b's', b's'] => Some(Strength::MaybePassword),
        b"private" if word[1].is_ascii_uppercase() => Some(Strength::Doubtful),
        b"sig" | b"signature" | b"salt" | b"pat" | b"sk" => Some(Strength::Doubtful),
        b"keys" | b"tokens" | b"secrets"
            if word[1].is_ascii_uppercase() || SECRET_KEYS.has(previous) =>
        {
            Some(Strength::Doubtful)
        }
        b"key" | b"token" if PLAIN_KEYS.has(previous) => None,
        b"key" if SECRET_KEYS.has(previous) => Some(Strength::Secret),
        b"key" => Some(Strength::Doubtful),
        [kind @ .., b'k', b'e', b'y'] if SECRET_KEYS.has(kind) => Some(Strength::Secret),
        _ if [
            "password",
            "passwd",
            "passphrase",
            "passcode",
            "storepass",
            "keypass",
        ]
        .iter()
        .any(|ending| ends_in(word, ending)) =>
        {
            Some(Strength::Password)
        }
        _ if ends_in(word, "secret") => Some(Strength::Secret),
        _ if ends_in(word, "token") => Some(Strength::Token),
        _ => None,
    }
}

/// A name is judged by its last secret word, and by the words after that.
pub fn classify(name: &[u8]) -> Option<Strength> {
    let mut strength = None;
    let mut previous: &[u8] = b"";
    let mut is_described = false;
    for word in looks::words(name) {
        if let Some(found) = strength_of(word, previous) {
            strength = Some(found);
            is_described = false;
        } else if strength.is_some() {
            is_described = DESCRIPTIONS.has(word);
            if !QUALIFIERS.has(word) {
                strength = match strength {
                    Some(Strength::Password) => Some(Strength::MaybePassword),
                    _ => Some(Strength::Doubtful),
                };
            }
        }
        previous = word;
    }
    if is_described { None } else { strength }
}
