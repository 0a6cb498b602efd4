//! Reads the labelled samples. Their random parts are made here, so that no scanner takes the
//! files for a leak.
//!
//! A file has one sample a line. `«…»` encloses a secret, `⏎` is a line break and `⇥` a tab.
//! `‹a24›` is 24 random characters of the alphabet `a`, and `‹word›` is a password as people
//! choose them.

use fastrand::Rng;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const PASSWORDS: &[&str] = &[
    "Summer2031!",
    "tr0ub4dor&3",
    "hunter22",
    "Gr33n#Mango",
    "w1nter-Lake",
    "B1ue$ky.9",
    "Otter_4471",
];

pub struct Sample {
    pub text: String,
    pub secrets: Vec<String>,
}

impl Sample {
    /// Whether no six bytes in a row of any of its secrets are left.
    pub fn is_hidden_in(&self, masked: &str) -> bool {
        let left = masked
            .split("[masked:")
            .map(|part| part.trim_start_matches(is_kind))
            .collect::<String>();
        let mut pieces = self
            .secrets
            .iter()
            .flat_map(|secret| secret.as_bytes().windows(secret.len().min(6)));
        masked != self.text
            && !pieces.any(|piece| memchr::memmem::find(left.as_bytes(), piece).is_some())
    }
}

fn is_kind(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '-')
}

fn generate(code: &str, rng: &mut Rng) -> String {
    match code {
        "space" => return " ".into(),
        "word" => return PASSWORDS[rng.usize(..PASSWORDS.len())].into(),
        "uuid" => {
            return ["h8", "h4", "h4", "h4", "h12"]
                .map(|part| generate(part, rng))
                .join("-");
        }
        _ => {}
    }
    let (alphabet, length) = code.split_at(1);
    let alphabet = match alphabet {
        "a" => [LOWER, UPPER, DIGITS].concat(),
        "b" => [LOWER, UPPER, DIGITS, "+/"].concat(),
        "d" => DIGITS.into(),
        "h" => [DIGITS, "abcdef"].concat(),
        "l" => [LOWER, DIGITS].concat(),
        "U" => [UPPER, DIGITS].concat(),
        _ => panic!("{code} names no alphabet"),
    };
    (0..length.parse().unwrap())
        .map(|_: usize| char::from(*rng.choice(alphabet.as_bytes()).unwrap()))
        .collect()
}

fn sample(line: &str, rng: &mut Rng) -> Sample {
    let mut text = line.replace('⏎', "\n").replace('⇥', "\t");
    while let Some((before, rest)) = text.split_once('‹') {
        let (code, after) = rest.split_once('›').unwrap();
        text = format!("{before}{}{after}", generate(code, rng));
    }
    let secrets = text
        .split(['«', '»'])
        .skip(1)
        .step_by(2)
        .map(String::from)
        .collect();
    Sample {
        text: text.replace(['«', '»'], ""),
        secrets,
    }
}

fn read(file: &str, seed: u64) -> Vec<Sample> {
    let mut rng = Rng::with_seed(seed);
    file.lines()
        .skip(1)
        .map(|line| sample(line, &mut rng))
        .collect()
}

/// Each provider's token with its kind.
pub fn shapes(seed: u64) -> Vec<(String, String)> {
    let split = |sample: Sample| {
        let (kind, token) = sample.text.split_once(' ').unwrap();
        (kind.to_owned(), token.to_owned())
    };
    read(include_str!("shapes.txt"), seed)
        .into_iter()
        .map(split)
        .collect()
}

pub fn secrets(seed: u64) -> Vec<Sample> {
    read(include_str!("secrets.txt"), seed)
}

pub fn look_alikes(seed: u64) -> Vec<Sample> {
    read(include_str!("look_alikes.txt"), seed)
}
