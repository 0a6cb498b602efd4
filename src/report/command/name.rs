//! Names a command by its program and subcommand, so that runs with other arguments count together.

/// What the words of one command stand for.
pub enum Meaning<'a> {
    Program(String),
    /// A shell is given this text to run.
    Script(&'a str),
    /// It only prepares for other commands, and is taken never to fail.
    Preparation,
    /// A test, or a program whose name is only known when it runs.
    Other,
}

const PREPARATIONS: &str =
    ": . alias cd export popd pushd set shift shopt source trap true umask unset";
const NO_PROGRAMS: &str = "[ break continue eval exit false read return test wait \
    case do done elif else esac fi for function if in select then until while";
const SHELLS: &str = "bash dash sh zsh";

/// A program that runs the command after its own arguments.
struct Wrapper {
    names: &'static str,
    /// The options whose value is the next word.
    valued: &'static str,
    /// How many other arguments come before the command.
    operands: usize,
}

const fn wrapper(names: &'static str, valued: &'static str, operands: usize) -> Wrapper {
    Wrapper {
        names,
        valued,
        operands,
    }
}

const WRAPPERS: [Wrapper; 8] = [
    wrapper("builtin command exec nohup setsid cross-env", "", 0),
    wrapper("sudo doas", "-u -g -p -C -D --user --group", 0),
    wrapper("env", "-u -C --unset --chdir", 0),
    wrapper("time", "-f -o", 0),
    wrapper("timeout gtimeout", "-k -s --kill-after --signal", 1),
    wrapper("flock chroot taskset", "-w", 1),
    wrapper(
        "nice ionice stdbuf watch caffeinate xvfb-run",
        "-c -e -n -o -t",
        0,
    ),
    wrapper("xargs", "-I -L -P -a -d -n -s", 0),
];

/// Programs that run the command after `--` or `--command` in an environment of theirs.
const ENVIRONMENTS: &str = "aws-vault doppler dotenv dotenvx mise nix op";

/// A program whose first arguments say what it does.
struct Suite {
    names: &'static str,
    /// The options that can come before those, and whose value is the next word.
    valued: &'static str,
    /// The subcommands that take a further one, or the name of a task.
    groups: &'static str,
}

const fn suite(names: &'static str, valued: &'static str, groups: &'static str) -> Suite {
    Suite {
        names,
        valued,
        groups,
    }
}

const SUITES: [Suite; 15] = [
    suite("git jj hg", "-C -c -R --git-dir --work-tree", ""),
    suite(
        "gh glab",
        "-R --repo",
        "auth ci gist issue label mr pr release repo run search secret workflow",
    ),
    suite("cargo rustup", "-C -Z --color --config", "nextest"),
    suite("go", "-C", "mod tool"),
    suite(
        "npm pnpm yarn bun",
        "-C -F --cwd --dir --filter --prefix --workspace",
        "dlx exec run run-script x",
    ),
    suite(
        "npx bunx pnpx uvx",
        "-p --from --package --python --with",
        "",
    ),
    suite(
        "uv poetry pdm pipenv pipx hatch pixi conda",
        "-C -e -n -p --directory --extra --group --package --project --python --with",
        "pip run tool",
    ),
    suite(
        "mise task just turbo nx moon lerna devbox deno composer",
        "-C -E -F -d -f -j -t --cd --dir --env --filter --justfile",
        "r run task",
    ),
    suite("make gmake ninja rake", "-C -I -f --directory --file", ""),
    suite(
        "docker podman docker-compose",
        "-H -f -p --context --env-file --file --profile --project-name",
        "buildx compose container image network volume",
    ),
    suite("kubectl helm", "-n --context --kubeconfig --namespace", ""),
    suite("gradle gradlew mvn mvnw", "-P -f -p -pl -x", ""),
    suite("bundle", "", "exec"),
    suite("aws gcloud az", "--output --profile --project --region", ""),
    suite(
        "apt apt-get bazel brew buf dart dotnet flutter golangci-lint mix nix pip pip3 pre-commit \
         rails ruff sbt swift systemctl terraform tofu zig",
        "",
        "",
    ),
];

/// Whether a word is among those of a list.
pub fn is_among(word: &str, list: &str) -> bool {
    // The first test is far quicker, and settles most words.
    list.contains(word) && list.split_ascii_whitespace().any(|listed| listed == word)
}

/// `words` are without their quotes.
pub fn meaning<'a>(mut words: &[&'a str]) -> Meaning<'a> {
    loop {
        let start = words.iter().take_while(|word| is_assignment(word)).count();
        let Some((path, arguments)) = words[start..].split_first() else {
            return Meaning::Preparation;
        };
        let program = path.rsplit('/').next().unwrap_or(path);
        let program = program.trim_start_matches('\\');
        if let Some(command) = wrapped(program, arguments) {
            words = command;
        } else if let Some(script) = script(program, arguments) {
            return Meaning::Script(script);
        } else if is_among(program, PREPARATIONS) {
            return Meaning::Preparation;
        } else if is_among(program, NO_PROGRAMS) || !is_program_name(program) {
            return Meaning::Other;
        } else {
            return Meaning::Program(name(program, arguments));
        }
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

fn is_program_name(word: &str) -> bool {
    let is_usual = |c: char| c.is_alphanumeric() || "+-._".contains(c);
    !word.starts_with('-') && word.contains(char::is_alphabetic) && word.chars().all(is_usual)
}

/// The command that a wrapper runs.
fn wrapped<'a, 'b>(program: &str, arguments: &'a [&'b str]) -> Option<&'a [&'b str]> {
    // `command -v` only looks a program up.
    if program == "command" && is_among(arguments.first()?, "-v -V") {
        return None;
    }
    let command = if is_among(program, ENVIRONMENTS) {
        // After a task, `--` only comes before the task's own arguments.
        if program == "mise" && !is_among(arguments.first()?, "exec x") {
            return None;
        }
        let mark = (arguments.iter()).position(|word| is_among(word, "-- -c --command"))?;
        &arguments[mark + 1..]
    } else {
        let wrapper = (WRAPPERS.iter()).find(|wrapper| is_among(program, wrapper.names))?;
        after_options(arguments, wrapper.valued).get(wrapper.operands..)?
    };
    let has_program = command.iter().any(|word| !is_assignment(word));
    has_program.then_some(command)
}

/// The argument of `bash -c` and the like.
fn script<'a>(program: &str, arguments: &[&'a str]) -> Option<&'a str> {
    if !is_among(program, SHELLS) {
        return None;
    }
    let operands = after_options(arguments, "-o");
    let options = &arguments[..arguments.len() - operands.len()];
    let takes_script = |option: &&str| !option.starts_with("--") && option.ends_with('c');
    let script = operands.first()?;
    options.iter().any(takes_script).then_some(script)
}

/// `cargo +nightly` and `make CC=clang` count as options too.
fn after_options<'a, 'b>(mut words: &'a [&'b str], valued: &str) -> &'a [&'b str] {
    while let Some((word, rest)) = words.split_first() {
        words = if is_among(word, valued) {
            rest.get(1..).unwrap_or_default()
        } else if word.starts_with(['-', '+']) || is_assignment(word) {
            rest
        } else {
            break;
        };
    }
    words
}

fn name(program: &str, arguments: &[&str]) -> String {
    if program.starts_with("python") {
        let options = &arguments[..arguments.len() - after_options(arguments, "-m -W -X").len()];
        return match options.iter().skip_while(|word| **word != "-m").nth(1) {
            Some(module) => format!("{program} -m {module}"),
            None => program.into(),
        };
    }
    let mut name = program.to_owned();
    let Some(suite) = SUITES.iter().find(|suite| is_among(program, suite.names)) else {
        return name;
    };
    let mut rest = arguments;
    while let Some((word, after)) = after_options(rest, suite.valued).split_first() {
        rest = after;
        // The value of an option such as `-j`.
        if word.parse::<u32>().is_ok() {
            continue;
        }
        let Some(subcommand) = subcommand(word) else {
            break;
        };
        if subcommand.starts_with("python") {
            return format!("{name} {}", self::name(subcommand, rest));
        }
        name.extend([" ", subcommand]);
        if !is_among(subcommand, suite.groups) {
            break;
        }
    }
    name
}

/// A word without a package's version, unless it is a path or a value.
fn subcommand(word: &str) -> Option<&str> {
    let word = word.split('@').next()?;
    let is_usual = |c: char| c.is_ascii_alphanumeric() || ":_-".contains(c);
    (word.contains(char::is_alphabetic) && word.chars().all(is_usual)).then_some(word)
}
