//! Finds the value that a secret's name is given: `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`,
//! `<password>…`, `value: …` on the line below, or "my key is …".

use std::ops::Range;

use super::links::{
    BLOCK_VALUE, CLOSING, EARLIER_SETTING, ID_LABEL, LINE_END, LINE_START, LOOSE_LINK, NAME_FIELD,
    NEXT_ITEM, NO_SETTING, PLIST_STRING, SIGN, SPACE_ASSIGNS, VALUE_FIELD, WRAPPER,
};
use super::names::Name;
use super::strength::Strength;
use super::verdict::Syntax;
use super::{lines, looks, value};

/// The secret that `name` is given, in plain text.
pub fn secret(text: &[u8], name: &Name) -> Option<Range<usize>> {
    // Links are looked for this far only.
    let near = &text[..text.len().min(name.range.end + lines::MAX_LENGTH)];
    let end = CLOSING.end_from(near, name.range.end)?;
    let reader = Reader {
        text,
        near,
        name,
        end,
    };
    let range = reader
        .after_sign()
        .or_else(|| reader.in_element())
        .or_else(|| reader.in_pair())
        .or_else(|| reader.in_list())
        .or_else(|| reader.after_space())
        .or_else(|| reader.after_loose_link())?;
    let is_setting = !NO_SETTING.regex().is_match(reader.before());
    is_setting.then_some(range)
}

/// A name and the text around it.
struct Reader<'a> {
    text: &'a [u8],
    /// The text up to a little after the name.
    near: &'a [u8],
    name: &'a Name<'a>,
    /// The end of the name and of what closes it.
    end: usize,
}

impl Reader<'_> {
    fn value(&self, at: usize, syntax: Syntax) -> Option<Range<usize>> {
        value::secret(self.text, at, self.name, syntax)
    }

    fn before(&self) -> &[u8] {
        lines::before(self.text, self.name.range.start)
    }

    fn after_sign(&self) -> Option<Range<usize>> {
        let at = SIGN.end_from(self.near, self.end)?;
        let sign = &self.text[self.end..at];
        if matches!(self.text[at - 1..], [b':', b':', ..] | [b'=', b'=', ..]) {
            return None;
        }
        if LINE_END.end_from(self.near, at).is_some() {
            return self.below(at);
        }
        // `passwd:` starts that program's messages.
        if self.name.strength == Strength::Password
            && self.name.text != b"passwd"
            && LINE_START.regex().is_match(self.before())
            && let Some(range) = value::passphrase(self.text, at)
        {
            return Some(range);
        }
        let is_tight = sign == b"=" || sign == b":-";
        let is_setting = self.name.is_upper_case()
            || self.name.is_option()
            || EARLIER_SETTING.regex().is_match(self.before());
        let syntax = match sign {
            _ if is_tight && is_setting => Syntax::Setting,
            // `file:line`, `secret:read` and the code's `name := other`.
            b":" if !matches!(self.text.get(at), Some(b'"' | b'\'' | b'\\')) => Syntax::Loose,
            _ => Syntax::Line,
        };
        self.value(at, syntax).or_else(|| {
            let argument = WRAPPER.end_from(self.near, at)?;
            self.quoted_value(argument, Syntax::Loose)
        })
    }

    fn quoted_value(&self, at: usize, syntax: Syntax) -> Option<Range<usize>> {
        match self.text[at..] {
            [b'"' | b'\'' | b'`' | b'\\', ..] | [b'b' | b'N', b'"' | b'\'', ..] => {
                self.value(at, syntax)
            }
            _ => None,
        }
    }

    /// The value on the line below `at`, with the lines of random text that continue it.
    fn below(&self, at: usize) -> Option<Range<usize>> {
        let is_block = matches!(self.text[at], b'|' | b'>');
        let start = lines::set_apart_below(self.text, at)?;
        let mut range = self.value(
            start,
            if is_block {
                Syntax::Line
            } else {
                Syntax::Loose
            },
        )?;
        // It is the next setting, and this one is empty.
        if self.text.get(range.end) == Some(&b':') || is_setting(&self.text[range.clone()]) {
            return None;
        }
        while is_block && let Some(line) = self.random_line_below(range.end) {
            range.end = line.end;
        }
        Some(range)
    }

    fn random_line_below(&self, at: usize) -> Option<Range<usize>> {
        let line = lines::rest(self.text, lines::below(self.text, at)?)?;
        looks::random(self.text[line.clone()].trim_ascii_end()).then_some(line)
    }

    fn in_element(&self) -> Option<Range<usize>> {
        if let Some(start) = PLIST_STRING.end_from(self.near, self.end) {
            return value::element(self.text, start, self.name);
        }
        let content = self.text[self.end..].strip_prefix(b">")?;
        if let [b'\r' | b'\n', ..] = content {
            return self.below(self.end + 1);
        }
        if content.starts_with(b"<![CDATA[") {
            return self.value(self.end + "><![CDATA[".len(), Syntax::Loose);
        }
        value::element(self.text, self.end + 1, self.name)
    }

    fn in_pair(&self) -> Option<Range<usize>> {
        if let Some(at) = BLOCK_VALUE.end_from(self.near, self.end) {
            return self.quoted_value(at, Syntax::Setting);
        }
        if !NAME_FIELD.regex().is_match(self.before()) {
            return None;
        }
        let at = VALUE_FIELD.end_from(self.near, self.end)?;
        self.value(at, Syntax::Setting)
    }

    /// The item after an option, in a command that is written as a list.
    fn in_list(&self) -> Option<Range<usize>> {
        if !self.name.is_option() {
            return None;
        }
        let at = NEXT_ITEM.end_from(self.near, self.name.range.end)?;
        let range = if self.text[..at].ends_with(b"- ") {
            self.value(at, Syntax::Line)?
        } else {
            self.quoted_value(at, Syntax::Line)?
        };
        (self.text[range.start] != b'-').then_some(range)
    }

    fn after_space(&self) -> Option<Range<usize>> {
        let spaces = self.near[self.end..]
            .iter()
            .take_while(|byte| b" \t".contains(byte))
            .count();
        let at = self.end + spaces;
        if spaces == 0 {
            return None;
        }
        if self.name.is_option() && LINE_END.end_from(self.near, at).is_some() {
            return self.below(at);
        }
        // Help text sets an option's description apart with several spaces.
        let is_option = self.name.is_option() && spaces == 1 && self.end == self.name.range.end;
        // SQL: `WITH PASSWORD '…'`.
        let is_sql = self.name.strength == Strength::Password && self.text.get(at) == Some(&b'\'');
        let is_sure = is_option || is_sql || SPACE_ASSIGNS.regex().is_match(self.before());
        let range = self.value(
            at,
            if is_sure {
                Syntax::Setting
            } else {
                Syntax::Loose
            },
        )?;
        // `--secret id=npmrc` describes one.
        (!is_setting(&self.text[range.clone()])).then_some(range)
    }

    fn after_loose_link(&self) -> Option<Range<usize>> {
        let at = LOOSE_LINK.end_from(self.near, self.end)?;
        let link = &self.text[self.end..at];
        if !b"(,".contains(&link[0]) {
            return self.in_sentence(link, at);
        }
        // `define('DB_PASSWORD', '…')` sets it, but `["user", "password", "line1"]` is a list.
        let before = self.before();
        let callee = &before[..before
            .iter()
            .rposition(|byte| !b" \\\"'".contains(byte))
            .map_or(0, |last| last + 1)];
        if link[0] == b',' && callee.ends_with(b",") {
            return None;
        }
        let sets_it = callee.ends_with(b"define(");
        self.quoted_value(at, if sets_it { Syntax::Line } else { Syntax::Loose })
    }

    fn in_sentence(&self, link: &[u8], at: usize) -> Option<Range<usize>> {
        if ID_LABEL.regex().is_match(link) {
            return None;
        }
        if link.ends_with(b"== ") {
            return self.quoted_value(at, Syntax::Loose);
        }
        if self.name.strength != Strength::Password || link != b" is " {
            return self.value(at, Syntax::Loose);
        }
        // A plain word counts in quotes, or after "my password is" unless it tells a state.
        self.quoted_value(at, Syntax::Line)
            .or_else(|| self.value(at, Syntax::Loose))
            .or_else(|| {
                let word = self.value(at, Syntax::Line)?;
                let is_own = self.before().ends_with(b"my ") || self.before().ends_with(b"My ");
                let is_state = matches!(
                    self.text[word.clone()],
                    [.., b'e', b'd'] | [.., b'i', b'n', b'g'] | [.., b'.']
                );
                (is_own && !is_state).then_some(word)
            })
    }
}

/// `NAME=value`, as opposed to base64 with its padding.
fn is_setting(word: &[u8]) -> bool {
    let mut parts = word.splitn(2, |&byte| byte == b'=');
    parts.next().is_some_and(looks::like_identifier) && parts.next().is_some()
}
