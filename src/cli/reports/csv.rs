//! Rows as CSV, by way of their JSON form, so that the two have the same fields.

use std::borrow::Cow;

use anyhow::{Result, anyhow};
use serde::Serialize;

use crate::cli::text::printable;
use crate::json::{Malformed, Reader};

/// A column for each field of any row. A nested field is named `outer_inner`.
pub fn render<R: Serialize>(rows: &[R]) -> Result<Vec<u8>> {
    let json = serde_json::to_vec(rows)?;
    let (mut names, mut records) = (Vec::<Vec<u8>>::new(), Vec::new());
    let read = Reader::new(&json).array(|reader| {
        let (record, mut column) = (
            records.push_mut(vec![Cow::Borrowed(&b""[..]); names.len()]),
            0,
        );
        flatten(reader, &mut Vec::new(), &mut |name, text| {
            // Most rows have the same fields in the same order.
            if names.get(column).is_none_or(|known| known != name) {
                column = names
                    .iter()
                    .position(|known| known == name)
                    .unwrap_or(names.len());
            }
            if column == names.len() {
                names.push(name.to_vec());
                record.push(Cow::default());
            }
            record[column] = text;
            column += 1;
        })
    });
    read.map_err(|_| anyhow!("a row cannot be written as CSV"))?;
    let mut writer = csv::Writer::from_writer(Vec::new());
    if !names.is_empty() {
        writer.write_record(&names)?;
    }
    for mut record in records {
        record.resize(names.len(), Cow::default());
        writer.write_record(record)?;
    }
    Ok(writer.into_inner()?)
}

fn flatten<'a>(
    reader: &mut Reader<'a>,
    name: &mut Vec<u8>,
    cell: &mut impl FnMut(&[u8], Cow<'a, [u8]>),
) -> Result<(), Malformed> {
    let text = match reader.peek()? {
        b'{' => {
            let outer = name.len();
            return reader.object(|key, reader| {
                name.truncate(outer);
                name.extend((outer > 0).then_some(&b'_').into_iter().chain(key.0));
                flatten(reader, name, cell)
            });
        }
        b'[' => {
            let mut items = Vec::new();
            reader.array(|reader| {
                reader
                    .raw()
                    .map(|item| items.push(String::from_utf8_lossy(item)))
            })?;
            let plain =
                |item: Cow<str>| serde_json::from_str(&item).unwrap_or_else(|_| item.into_owned());
            inert(&items.into_iter().map(plain).collect::<Vec<_>>().join(" "))
        }
        b'"' => inert(&reader.string()?.text()),
        _ => Some(reader.raw()?)
            .filter(|scalar| scalar != b"null")
            .unwrap_or_default()
            .into(),
    };
    cell(name, text);
    Ok(())
}

/// Text that a spreadsheet will not run as a formula.
fn inert(text: &str) -> Cow<'static, [u8]> {
    let text = printable(text);
    let is_formula = text.starts_with('\t') || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text }
        .into_bytes()
        .into()
}
