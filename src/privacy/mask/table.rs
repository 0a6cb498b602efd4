//! Columns of secrets: in CSV, in SQL, and in the tables that Markdown and database clients draw.

use std::ops::Range;

use super::names::Name;
use super::pattern::Pattern;
use super::verdict::{self, Syntax};
use super::{lines, value};

const SEPARATORS: &[u8] = b",;|\t";

/// The rest of an `INSERT`'s columns, up to its first value.
static VALUES: Pattern = Pattern::new(r#"^[\w`", ]*\)\s(?:[^\n]{0,20}?)(?i:values) ?\("#);

/// The secret that an SQL `INSERT` gives to the column `name`.
pub fn inserted(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let near = &text[..text.len().min(name.range.end + lines::MAX_LENGTH)];
    let mut at = VALUES.end_from(near, name.range.end)?;
    let earlier_columns = lines::before(text, name.range.start)
        .rsplit(|&byte| byte == b'(')
        .next()?;
    for _ in memchr::memchr_iter(b',', earlier_columns) {
        at += memchr::memchr(b',', &near[lines::rest(near, at)?])? + 1;
    }
    at += near[at..].iter().take_while(|&&byte| byte == b' ').count();
    if text.get(at) != Some(&b'\'') {
        return None;
    }
    value::secret(text, at, name, Syntax::Literal)
}

/// The secrets below `name`, if it heads a column. The first row without one ends the table.
pub fn column(text: &[u8], name: &Name) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let Some(header) = Header::around(text, name) else {
        return secrets;
    };
    let mut at = name.range.end;
    let mut is_first = true;
    while let Some(row) = row_below(text, at) {
        at = row.end;
        let is_ruler = text[row.clone()]
            .iter()
            .all(|byte| b"-+|:= \r".contains(byte));
        if std::mem::take(&mut is_first) && is_ruler {
            continue;
        }
        match header.cell(text, row) {
            Some(cell) if is_secret(name, &header, &text[cell.clone()]) => secrets.push(cell),
            _ => break,
        }
    }
    secrets
}

fn is_secret(name: &Name, header: &Header, cell: &[u8]) -> bool {
    let syntax = if header.separator == b',' {
        Syntax::Line
    } else {
        Syntax::Loose
    };
    // A cell with a name in it may be a header, which reads the rows below it itself.
    verdict::is_secret(name, syntax, cell) && Name::of(cell).is_none()
}

fn row_below(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = lines::rest(text, at)?.end + 1;
    if start >= text.len() {
        None
    } else {
        lines::rest(text, start)
    }
}

/// Where a name stands in a table's first line.
struct Header {
    separator: u8,
    column: usize,
    columns: usize,
}

impl Header {
    fn around(text: &[u8], name: &Name) -> Option<Header> {
        let after = &text[lines::rest(text, name.range.end)?];
        let before = lines::before(text, name.range.start);
        let separator = match after.iter().find(|byte| !b"\" \r".contains(byte)) {
            Some(&next) => next,
            None => *before.iter().rfind(|byte| SEPARATORS.contains(byte))?,
        };
        // A list in code has spaces after its commas, or ends in one.
        let is_code = |part: &[u8]| part.windows(2).any(|bytes| bytes == b", ");
        let is_label = |byte: &u8| !b"(){}[]='`".contains(byte);
        if !SEPARATORS.contains(&separator)
            || is_code(before)
            || is_code(after)
            || matches!(after.trim_ascii_end(), [.., b',' | b';'])
            || !before.iter().chain(after).all(is_label)
        {
            return None;
        }
        let count = |part: &[u8]| part.iter().filter(|&&byte| byte == separator).count();
        let column = count(before);
        Some(Header {
            separator,
            column,
            columns: column + count(after) + 1,
        })
    }

    /// The row's cell in this column, without its quotes, if the row has as many as the header.
    fn cell(&self, text: &[u8], row: Range<usize>) -> Option<Range<usize>> {
        let cells: Vec<_> = text[row.clone()]
            .split(|&byte| byte == self.separator)
            .collect();
        if cells.len() != self.columns {
            return None;
        }
        let start = row.start
            + cells[..self.column]
                .iter()
                .map(|cell| cell.len() + 1)
                .sum::<usize>();
        let is_content = |byte: &u8| !b" \t\r\"`".contains(byte);
        let first = cells[self.column].iter().position(is_content)?;
        let last = cells[self.column].iter().rposition(is_content)?;
        Some(start + first..start + last + 1)
    }
}
