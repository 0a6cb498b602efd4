//! Rows as CSV, by way of their JSON form, so that the two have the same fields.

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;
use serde_json::Value;

use crate::cli::text::printable;

#[derive(Default)]
struct Sheet {
    columns: HashMap<String, usize>,
    names: Vec<String>,
    records: Vec<Vec<String>>,
}

/// A column for each field of any row. A nested field is named `outer_inner`.
pub fn render<R: Serialize>(rows: &[R]) -> Result<Vec<u8>> {
    let mut sheet = Sheet::default();
    for row in rows {
        let mut record = Vec::new();
        sheet.flatten(String::new(), serde_json::to_value(row)?, &mut record);
        sheet.records.push(record);
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    if !sheet.names.is_empty() {
        writer.write_record(sheet.names.iter().map(|name| inert(name)))?;
    }
    for mut record in sheet.records {
        record.resize(sheet.names.len(), String::new());
        writer.write_record(record)?;
    }
    Ok(writer.into_inner()?)
}

impl Sheet {
    fn flatten(&mut self, name: String, value: Value, record: &mut Vec<String>) {
        let cell = match value {
            Value::Object(fields) => {
                for (key, field) in fields {
                    let inner = if name.is_empty() {
                        key
                    } else {
                        format!("{name}_{key}")
                    };
                    self.flatten(inner, field, record);
                }
                return;
            }
            Value::Array(items) => {
                let words: Vec<_> = items.iter().map(crate::report::call::plain_text).collect();
                inert(&words.join(" "))
            }
            Value::String(text) => inert(&text),
            Value::Null => String::new(),
            Value::Bool(_) | Value::Number(_) => value.to_string(),
        };
        let column = *self.columns.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        });
        record.resize(self.names.len(), String::new());
        record[column] = cell;
    }
}

/// Text that a spreadsheet will not run as a formula.
fn inert(text: &str) -> String {
    let text = printable(text);
    let is_formula = text.starts_with('\t') || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text }
}
