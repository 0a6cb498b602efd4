//! `argos sql`.

use std::io;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use strum::VariantArray;

use super::filters::Filters;
use super::output::{Format, Limit, Out, Rows};
use super::style::{DIM, paragraph};
use super::table::{Cell, Column, Table};
use crate::cli::app::App;
use crate::cli::text::{grouped, note};
use crate::report::views::{Answer, Refused, Value, View};

/// An answer is held in memory, and a recursive query need never end.
const MAX_ROWS: usize = 1_000_000;
const TABLE_ROWS: usize = 100;

/// Ask anything in SQL. It can only read
#[derive(clap::Args)]
#[command(
    after_help = "The views are sessions, turns, requests, tool_calls and file_changes. \
Without a query, it lists their columns. Filters choose what the views hold.

Examples:
  argos sql 'SELECT model, count(*), sum(cost_usd) FROM requests GROUP BY 1'
  argos sql 'SELECT name, avg(failed) FROM tool_calls GROUP BY 1' --since 7d --csv"
)]
pub struct Arguments {
    /// One SELECT statement, in SQLite's dialect
    query: Option<String>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    limit: Limit,
}

/// A row as an object.
struct Object<'a> {
    names: &'a [String],
    values: &'a [Value],
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.names.len()))?;
        for (name, value) in self.names.iter().zip(self.values) {
            match value {
                Value::Null => map.serialize_entry(name, &()),
                Value::Integer(number) => map.serialize_entry(name, number),
                Value::Real(number) => map.serialize_entry(name, number),
                Value::Text(_) | Value::Blob(_) => map.serialize_entry(name, &text(value)),
            }?;
        }
        map.end()
    }
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let Some(query) = &arguments.query else {
        return super::output::for_people(|out| {
            Ok(paragraph(out, &views()?, "", Default::default())?)
        });
    };
    let format = &arguments.format;
    let (reports, filter) = arguments.filters.open(app)?;
    let limit = arguments.limit.rows(format, TABLE_ROWS);
    let answer = match reports.sql(&filter, query, limit.min(MAX_ROWS)) {
        Err(error) if error.is::<Refused>() => {
            return Err(anyhow!("cannot run the query: {error}\n\n{}", views()?));
        }
        answer => answer?,
    };
    ensure!(
        !answer.has_more || limit <= MAX_ROWS,
        "the answer has over {} rows. Add a LIMIT, a filter or --limit",
        grouped(MAX_ROWS)
    );
    if answer.rows.is_empty() {
        note("No rows.");
    }
    let names = distinct(&answer.columns);
    let rows: Vec<_> = answer
        .rows
        .iter()
        .map(|values| Object {
            names: &names,
            values,
        })
        .collect();
    format.print(&Rows { rows: &rows }, &rows, |out| draw(out, &answer))
}

fn views() -> Result<String> {
    let mut lines = vec!["The views are:".to_owned()];
    for view in View::VARIANTS {
        lines.push(format!("{} ({})", view.name(), view.columns()?.join(", ")));
    }
    Ok(lines.join("\n"))
}

/// A join can give two columns one name, and an object would keep only the second.
fn distinct(columns: &[String]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for column in columns {
        let numbered = (2..).map(|number| format!("{column}:{number}"));
        let mut candidates = [column.clone()].into_iter().chain(numbered);
        names.extend(candidates.find(|name| !names.contains(name)));
    }
    names
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Integer(number) => number.to_string(),
        Value::Real(number) => crate::pricing::rounded(*number).to_string(),
        Value::Text(text) => text.clone(),
        Value::Blob(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
    }
}

fn draw(out: &mut Out, answer: &Answer) -> io::Result<()> {
    let column = |(index, name): (usize, &String)| {
        let is_text = |row: &Vec<Value>| matches!(row[index], Value::Text(_) | Value::Blob(_));
        let title = super::style::line(name);
        if answer.rows.iter().any(is_text) {
            Column::text(&title, 12)
        } else {
            Column::number(&title)
        }
    };
    let mut table = Table::new(answer.columns.iter().enumerate().map(column));
    for row in &answer.rows {
        table.row(row.iter().map(|value| match value {
            Value::Null => Cell::styled("null", DIM),
            value => text(value).into(),
        }));
    }
    table.write(out)?;
    if answer.has_more {
        paragraph(out, "… and more; `--limit 0` prints all.", "", DIM)?;
    }
    Ok(())
}
