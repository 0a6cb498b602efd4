//! Names a shell command by its program and subcommand, so that runs with other arguments count together.

use std::borrow::Cow;

/// These only prepare for the command after them.
const PREPARATIONS: &[&str] = &["cd", "pushd", "export", "source", ".", "set", "unset"];
const WRAPPERS: &[&str] = &[
    "sudo", "env", "time", "timeout", "nice", "nohup", "command", "exec",
];

/// Whether the word after this one says what is run.
fn leads_on(word: &str) -> bool {
    matches!(
        word,
        "git"
            | "gh"
            | "cargo"
            | "go"
            | "npm"
            | "npx"
            | "pnpm"
            | "yarn"
            | "bun"
            | "bunx"
            | "deno"
            | "uv"
            | "uvx"
            | "pip"
            | "poetry"
            | "python"
            | "python3"
            | "make"
            | "just"
            | "docker"
            | "kubectl"
            | "terraform"
            | "gradle"
            | "gradlew"
            | "mvn"
            | "dotnet"
            | "bundle"
            | "rails"
            | "mix"
            | "swift"
            | "flutter"
            | "brew"
            | "apt-get"
            | "aws"
            | "gcloud"
            | "run"
            | "compose"
            | "-m"
    )
}

pub fn name(script: &str) -> Option<Cow<'_, str>> {
    let is_prefix = |word: &&str| {
        WRAPPERS.contains(word)
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    script
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(|line| line.split(['&', ';', '|', '(', ')']))
        .find_map(|command| {
            let mut words = command.split_ascii_whitespace().skip_while(is_prefix);
            let mut last = words
                .next()?
                .trim_matches(['"', '\''])
                .rsplit('/')
                .next()
                .filter(|program| !PREPARATIONS.contains(program))?;
            let mut name = Cow::Borrowed(last);
            while leads_on(last) {
                let is_plain = |word: &&str| {
                    word.starts_with(|c: char| c.is_ascii_lowercase())
                        && word
                            .bytes()
                            .all(|byte| byte.is_ascii_alphanumeric() || b":_-".contains(&byte))
                };
                let Some(word) = words.next().filter(|word| is_plain(word) || *word == "-m") else {
                    break;
                };
                name.to_mut().extend([" ", word]);
                last = word;
            }
            (!name.is_empty()).then_some(name)
        })
}

#[test]
fn runs_with_other_arguments_share_a_name() {
    for (script, expected) in [
        ("cargo test --lib parser", "cargo test"),
        (
            "cd 'my app' && RUST_LOG=debug timeout 60 cargo test | tail",
            "cargo test",
        ),
        (
            "# check\n(source .venv/bin/activate; .venv/bin/python -m pytest -q tests/a.py)",
            "python -m pytest",
        ),
        ("npm run test:unit -- --watch=false", "npm run test:unit"),
        ("git commit -m fix", "git commit"),
        ("python3 scripts/load.py", "python3"),
        ("rg needle src", "rg"),
    ] {
        assert_eq!(name(script).as_deref(), Some(expected), "{script}");
    }
    assert_eq!(name("cd src"), None);
}
