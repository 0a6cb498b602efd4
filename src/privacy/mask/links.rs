//! What can stand between a name and its value, and before the name.

use super::pattern::Pattern;

/// What leads up to the word `secret` in an ARN, or in Helm's checksum of one.
pub static NO_SETTING: Pattern = Pattern::new(r"(?::\d{12}:|checksum/)$");
/// What leads to the next item of a list in JSON or YAML.
pub static NEXT_ITEM: Pattern = Pattern::new(r#"^(?:["'], ?|["']?\r?\n[^A-Za-z\n]*?- )"#);
/// What closes a name: quotes, a bracket, Markdown's emphasis or a colour code.
pub static CLOSING: Pattern = Pattern::new(r#"^(?:\\*["'`]|\]|\*\*|\x1b\[[0-9;]*[mK]){0,3}"#);
/// A sign of assignment, perhaps after a type: `: &str =`, ` string =` or `[] =`.
pub static SIGN: Pattern = Pattern::new(
    r"(?x) ^ (?: (?: \??:\ ? [\w&'<>\[\].|\ ]{2,30}
                 | \ (?i:string|text|\[\]byte) | \[\d*\] ) \ =\x20
               | [\ \t]* (?: [:?|]?\|?=>? | :-? | <- ) )
           (?: [\ \t] | \*\*\x20 | \x1b\[[0-9;]*[mK] | !!\w+\x20 | &\w+\x20\b )*",
);
/// What leads up to a name that is itself a value: `name: `, `key="` or Terraform's `variable "`.
pub static NAME_FIELD: Pattern = Pattern::new(
    r#"(?i)(?:(?:name|key)[\\"']* *[:=]|variable|--name|--secret-id)[ \\"']*[\w/]{0,40}$"#,
);
/// The other half of such a pair, a few lines below at most.
pub static VALUE_FIELD: Pattern = Pattern::new(
    r#"(?x) ^
      (?: [\ ,]*
          (?: "Type":\ ?"\w+",\ ?
            # On the next line, or after one that describes it
            | \r?\n (?: [^\n]* \b(?i:type|sync|scope|secure|description) "?: [^\n]* \n )? [^\n]*?
            | \\n\ * )??
        # In a block
        | \ \{ (?: [^}\n]* \n ){0,3}? [^}\n]*? )
      [\\"']*
      (?: (?: (?:\w+:)? \b(?i:value|default) | ParameterValue ) [\\"']* \ * [:=] | --value ) \ *"#,
);
/// The value of a property list's key.
pub static PLIST_STRING: Pattern = Pattern::new(r"^</key>\r?\n?[^\n<]*<string>");
/// `name: |`, `name =` or `--name \` with the value on the line below.
pub static LINE_END: Pattern = Pattern::new(r#"^(?:[|>][-+]?|[\\(]|"""|<<-?\w+)? *\r?\n"#);
/// What wraps a literal: `[]byte("…")`, `Field(default="…")`, `["…"]` or `{"value": "…"}`.
pub static WRAPPER: Pattern =
    Pattern::new(r#"^(?:(?:new )?[\w:.\[\]]{2,40}\((?:default=)?|\[ ?|\{ ?"?value"?: ?)"#);
/// What leads to a value less surely: an argument, a fallback, a cell, a form or a sentence.
pub static LOOSE_LINK: Pattern = Pattern::new(
    r"(?x) ^ (?: \( | , \ * | \)? \ (?: \|\| | \?\? | \?: | or | \{ | \| | \xE2\x94\x82 | - | -> | ===? ) \ +
               | \)\.(?:fill|type|send_keys|sendKeys)\(
               | (?: \ (?: [\w'@./()\[\]-] | :// )+ ){0,7}?
                 (?: \ (?:is|was|to|be|as) (?:\ now|\ set\ to)? (?:\ ?:)? | : | \ = | \ \xE2\x86\x92 ) \ + (?:\*\*)? )",
);
/// The start of a line where a space alone assigns: `.netrc`, a Dockerfile or a `config set`.
pub static SPACE_ASSIGNS: Pattern =
    Pattern::new(r"(?:\blogin +\S+|\bENV|\bsetx|\bset(?:env| -[gxU]+)|\bconfig(?:ure)? set) +\S*$");
/// What leads up to a setting that has its line to itself: a line number, a diff mark or `export`.
pub static LINE_START: Pattern =
    Pattern::new(r"^(?:\S+[:-]\d+[:-])?[\d\s:|+>\xE2\x86\x92-]*(?:export )?$");
/// What leads up to a later setting in a URL, a connection string or a log line.
pub static EARLIER_SETTING: Pattern = Pattern::new(r"(?:[?&;]|\w=[\w.@:/-]+ )$");
/// The `value` in a name's block, as `terraform output -json` prints it.
pub static BLOCK_VALUE: Pattern = Pattern::new(r#"^: \{(?:[^{}\n]*\n){0,3}?[^{}\n]*?"value": ?"#);
/// What says that the next word is an id or a checksum.
pub static ID_LABEL: Pattern = Pattern::new(
    r#"(?x) (?: (?i: \b(?:u?u?id|kid|h1|data) | [_-]id | sha\d+ | hash | digest | etag | nonce | state | request
                   | trace | version | cursor | accessor | public\S* | ssh-\w+ | user | client )
              | [a-z]I[dD] ) [\s"'`:=(\\]* $"#,
);
