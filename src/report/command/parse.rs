//! Finds the commands of a line with tree-sitter's grammar of bash.

use tree_sitter::{Node, Parser};

use super::line::{CommandLine, Program};
use super::name::{Meaning, is_among, meaning};
use super::status::{Chain, Operator, ShellOptions, Status};

/// Groups and substitutions inside more others than this are not looked into.
const MAX_DEPTH: usize = 32;
/// These take no time, and are taken never to fail.
const PRINTERS: &str = "echo printf";
/// At the end of a pipe these only pass text on. If such a pipe fails, the shell has `pipefail`
/// or something else is wrong.
const PAGERS: &str = "cat column cut head less more nl sort tail tee tr uniq wc";
/// After a pipe, these take no time of their own either.
const FILTERS: &str = "awk egrep grep jq rg sed";

pub struct LineParser(Parser);

impl LineParser {
    pub fn new() -> LineParser {
        let mut parser = Parser::new();
        parser
            .set_language(&tree_sitter_bash::LANGUAGE.into())
            .expect("the grammar is made for this version of tree-sitter");
        LineParser(parser)
    }

    pub fn parse(&mut self, text: &str) -> CommandLine {
        let mut walk = Walk::new(&mut self.0);
        let status = walk.script(text);
        walk.finish(&status)
    }

    /// For a line whose end is lost, and with it what the line's result tells.
    pub fn parse_start(&mut self, start: &str) -> CommandLine {
        let whole_words = start.trim_end_matches(|c: char| !c.is_whitespace());
        let mut walk = Walk::new(&mut self.0);
        walk.script(whole_words);
        walk.workers.clear();
        walk.finish(&Status::unknown())
    }
}

/// One pass over a line.
struct Walk<'a> {
    parser: &'a mut Parser,
    names: Vec<String>,
    /// Those of `names` that the line's time may go to.
    workers: Vec<String>,
    /// Those that the line defines.
    functions: Vec<String>,
    options: ShellOptions,
    /// An `exit` may end the line before its last command.
    may_exit: bool,
    depth: usize,
}

impl<'a> Walk<'a> {
    fn new(parser: &'a mut Parser) -> Walk<'a> {
        Walk {
            parser,
            names: Vec::new(),
            workers: Vec::new(),
            functions: Vec::new(),
            options: ShellOptions::default(),
            may_exit: false,
            depth: 0,
        }
    }

    fn finish(self, status: &Status) -> CommandLine {
        let is_only_suspect = |name: &String| {
            let is_it = |suspect: &Option<String>| suspect.as_ref() == Some(name);
            !status.suspects.is_empty() && status.suspects.iter().all(is_it)
        };
        let programs = self.names.into_iter().map(|name| Program {
            succeeds_with_line: !self.may_exit && status.proven.contains(&name),
            is_only_suspect: !self.may_exit && is_only_suspect(&name),
            is_main: self.workers == [name.as_str()],
            name,
        });
        CommandLine {
            programs: programs.collect(),
        }
    }

    fn script(&mut self, text: &str) -> Status {
        if let Some(words) = plain_words(text) {
            return self.run(&words, Operator::Then);
        }
        let Some(tree) = self.parser.parse(text, None) else {
            return Status::unknown();
        };
        let status = self.chain(tree.root_node(), text);
        if tree.root_node().has_error() {
            return status.and(Status::unknown());
        }
        status
    }

    /// The status of the commands in a node.
    ///
    /// The grammar nests `a && b 2>&1 | c` as if the pipe came last, and puts what follows
    /// `<<EOF` inside that redirection. So only the order of commands and operators is taken from it.
    fn chain(&mut self, parent: Node, text: &str) -> Status {
        if self.depth == MAX_DEPTH {
            return Status::unknown();
        }
        self.depth += 1;
        let mut chain = Chain::default();
        let mut ahead = children_last_first(parent);
        while let Some(node) = ahead.pop() {
            let status = match node.kind() {
                "command" => self.command(node, text, chain.operator),
                "subshell" | "compound_statement" => self.chain(node, text),
                "list" | "pipeline" | "redirected_statement" | "heredoc_redirect" | "ERROR" => {
                    ahead.extend(children_last_first(node));
                    continue;
                }
                // In a broken line, what follows an open quote is text.
                "\"" | "'" | "`" if node.parent().is_some_and(|it| it.is_error()) => break,
                "&&" | "||" | "|" | "|&" | "&" => {
                    chain.operator = operator(node.kind());
                    continue;
                }
                _ => match self.construct(node, text) {
                    Some(status) => status,
                    None => continue,
                },
            };
            chain.push(status, self.options);
        }
        self.depth -= 1;
        chain.finish()
    }

    /// Looks for commands inside any other node. `None` unless it is a statement.
    fn construct(&mut self, node: Node, text: &str) -> Option<Status> {
        let kind = node.kind();
        if kind == "function_definition" {
            let name = node.child_by_field_name("name")?;
            self.functions.push(unquoted(name, text).into());
        }
        let source = text.get(node.byte_range())?;
        // That is a way to write a long string.
        if source.starts_with("$(cat <<") && kind == "command_substitution" {
            return None;
        }
        if node.child_count() > 0 {
            self.chain(node, text);
        }
        match kind {
            "variable_assignment" if source.contains("$(") => Some(Status::unknown()),
            "declaration_command"
            | "function_definition"
            | "unset_command"
            | "variable_assignment"
            | "variable_assignments" => Some(Status::default()),
            _ if kind.ends_with("_statement") || kind.ends_with("_command") => {
                Some(Status::unknown())
            }
            _ => None,
        }
    }

    fn command(&mut self, node: Node, text: &str, after: Operator) -> Status {
        let mut cursor = node.walk();
        let parts: Vec<_> = node.named_children(&mut cursor).collect();
        let words = parts
            .iter()
            .filter(|part| !part.kind().ends_with("_redirect"));
        let words: Vec<_> = words.map(|&word| unquoted(word, text)).collect();
        let status = self.run(&words, after);
        for part in parts {
            self.construct(part, text);
        }
        status
    }

    /// Notes what one command runs.
    fn run(&mut self, words: &[&str], after: Operator) -> Status {
        match words {
            ["set", options @ ..] => self.set(options),
            ["exit", ..] => self.may_exit = true,
            _ => {}
        }
        match meaning(words) {
            Meaning::Program(name) if !self.functions.contains(&name) => self.program(name, after),
            Meaning::Script(text) if self.depth < MAX_DEPTH => self.script(text),
            Meaning::Preparation => Status::default(),
            _ => Status::unknown(),
        }
    }

    fn set(&mut self, options: &[&str]) {
        let is_errexit =
            |word: &&str| *word == "errexit" || word.starts_with('-') && word.contains('e');
        self.options.errexit |= options.iter().any(is_errexit);
        self.options.pipefail |= options.contains(&"pipefail");
    }

    fn program(&mut self, name: String, after: Operator) -> Status {
        let mut status = Status::of(&name);
        let is_piped_to = after == Operator::Pipe;
        if is_among(&name, PRINTERS) {
            status.suspects.clear();
        } else if is_piped_to && is_among(&name, PAGERS) {
            status.suspects.clear();
            if !self.options.pipefail {
                status.suspects.push(None);
            }
        } else if !(is_piped_to && is_among(&name, FILTERS) || self.workers.contains(&name)) {
            self.workers.push(name.clone());
        }
        if !self.names.contains(&name) {
            self.names.push(name);
        }
        status
    }
}

/// The words of a line that has no syntax, which is far quicker than parsing it.
fn plain_words(text: &str) -> Option<Vec<&str>> {
    let text = text.strip_suffix(" 2>&1").unwrap_or(text);
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" %*+,-./:=@^_~".contains(&byte);
    text.bytes()
        .all(is_plain)
        .then(|| text.split_ascii_whitespace().collect())
}

fn operator(token: &str) -> Operator {
    match token {
        "&&" => Operator::And,
        "||" => Operator::Or,
        "&" => Operator::Background,
        _ => Operator::Pipe,
    }
}

fn children_last_first(node: Node) -> Vec<Node> {
    let mut children: Vec<_> = node.children(&mut node.walk()).collect();
    children.reverse();
    children
}

fn unquoted<'a>(word: Node, text: &'a str) -> &'a str {
    let word = text.get(word.byte_range()).unwrap_or_default();
    let inside = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or(inside('\'')).unwrap_or(word)
}
