//! Tells a password of plain words from the ordinary language that can stand in its place.

use super::word_list::WordList;

/// Words that make a value with spaces a message rather than a passphrase.
static MESSAGE_WORDS: WordList = WordList::new(
    "password passwords passphrase is are the a an must be not to of or for your enter please \
     required invalid incorrect wrong too at in de should cannot and if with from as on by no \
     was will can see same only used use when this that it than has have else characters \
     string str optional none null set found failed",
);
/// Programs that follow `PASSWORD=…` in a shell.
static PROGRAMS: WordList = WordList::new(
    "npm npx pnpm yarn bun node deno make just cargo go python pytest uv poetry docker psql \
     mysql bundle rails rake php mvn gradle dotnet bash sh sudo restic borg terraform helm",
);
/// What is said of a password, besides the words that [`is_description`] knows by their ending.
static STATES: WordList = WordList::new(
    "fine good okay right strong same different blank present absent set sent kept shown known \
     given taken gone lost stale safe secure insecure unique random public private there here \
     still also just always never what where that then now used reset simple easy plain \
     plaintext cleartext clear temporary mandatory necessary default common important \
     sensitive large small hard new old bad broken chosen written forgotten stolen unsafe \
     auth login manager managers field fields hash hashes policy rules prompt only again \
     instead change strength recovery grant flow input support below above first alone",
);

/// Whether a value with spaces is a sentence.
pub fn is_message(value: &[u8]) -> bool {
    value.ends_with(b" ") || parts(value).any(|word| MESSAGE_WORDS.has(word))
}

fn parts(value: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    value.split(|&byte| byte == b' ')
}

/// Whether the unquoted rest of a line is one password with spaces in it.
pub fn is_passphrase(value: &[u8]) -> bool {
    let is_word = |word: &[u8]| {
        word.first().is_some_and(u8::is_ascii_alphanumeric)
            && word
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'!')
            && !PROGRAMS.has(word)
            && !is_description(word)
    };
    matches!(parts(value).count(), 2..=24)
        && value[0].is_ascii_alphabetic()
        && parts(value).all(is_word)
        && !is_message(value)
}

/// Whether a word after "the password is" could be the password.
pub fn is_plain_password(word: &[u8]) -> bool {
    word.len() >= 5
        && word.iter().all(u8::is_ascii_alphabetic)
        && !is_description(word)
        && !is_message(word)
}

/// "Expired", "missing", "visible" and their like.
fn is_description(word: &[u8]) -> bool {
    const ENDINGS: &[&str] = &[
        "ed", "ing", "ible", "able", "tion", "ous", "ally", "tly", "ient",
    ];
    let has_ending = ENDINGS
        .iter()
        .any(|ending| word.ends_with(ending.as_bytes()));
    word.len() >= 6 && has_ending
        || word.starts_with(b"non")
        || word.starts_with(b"over")
        || STATES.has(word)
}
