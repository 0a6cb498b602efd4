//! What can stand between a name and its value, and before the name.

use super::pattern::Pattern;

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
/// What leads to a value less surely: an argument, a fallback, a table's cell or a sentence.
pub static LOOSE_LINK: Pattern = Pattern::new(
    r"(?x) ^ (?: \( | , \ * | \)? \ (?: \|\| | \?\? | \?: | or | \{ | \| | - | -> | ===? ) \ +
               | (?: \ [\w'@./()-]+ ){0,5}?
                 (?: \ (?:is|was|to|be|as) (?:\ now|\ set\ to)? :? | : | \ = ) \ + (?:\*\*)? )",
);
/// The start of a line where a space alone assigns: `.netrc`, a Dockerfile or a `config set`.
pub static SPACE_ASSIGNS: Pattern =
    Pattern::new(r"(?:\blogin +\S+|\bENV|\bsetx|\bset(?:env| -[gxU]+)|\bconfig(?:ure)? set) +\S*$");
