//! Stdout, and the forms of a report that are for programs.

use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use serde::Serialize;

use super::style::{DIM, paragraph};
use crate::cli::text::{grouped, is_command};

pub type Out = BufWriter<Box<dyn Write>>;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Output")]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print the rows as CSV
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
}

/// How many rows to print.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Output")]
pub struct Limit {
    /// Print at most this many rows; 0 for all [default: 20 in a ranked table, else all]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

impl Limit {
    /// `usual` holds for a table. A program gets every row unless it asks otherwise.
    pub fn rows(&self, format: &Format, usual: usize) -> usize {
        match self.limit {
            None if format.is_table() => usual,
            None | Some(0) => usize::MAX,
            Some(limit) => limit,
        }
    }
}

impl Format {
    pub fn is_table(&self) -> bool {
        !self.json && !self.csv
    }

    /// Prints `report` as JSON, or `rows` as CSV, or has `draw` write for people if there are rows.
    pub fn print<R: Serialize>(
        &self,
        report: &impl Serialize,
        rows: &[R],
        draw: impl FnOnce(&mut Out) -> io::Result<()>,
    ) -> Result<()> {
        if self.is_table() {
            return for_people(|out| {
                if rows.is_empty() {
                    Ok(())
                } else {
                    Ok(draw(out)?)
                }
            });
        }
        let text = if self.json {
            json(report)?.into_bytes()
        } else {
            super::csv::render(rows)?
        };
        Ok(io::stdout().write_all(&text)?)
    }
}

/// The JSON form of a report that is only its rows.
#[derive(Serialize)]
pub struct Rows<'a, R> {
    pub rows: &'a [R],
}

/// The line under a table that does not show all.
pub fn write_rest(out: &mut Out, shown: usize, all: usize) -> io::Result<()> {
    let rest = || {
        format!(
            "… and {} more; `--limit 0` prints all.",
            grouped(all - shown)
        )
    };
    if shown < all {
        paragraph(out, &rest(), "", DIM)
    } else {
        Ok(())
    }
}

/// Colours are left out unless stdout is a terminal that wants them.
pub fn for_people(draw: impl FnOnce(&mut Out) -> Result<()>) -> Result<()> {
    let stdout = io::stdout();
    let mut out: Out = match AutoStream::choice(&stdout) {
        // Stripping writes piece by piece, so it needs a buffer behind it.
        ColorChoice::Never => BufWriter::new(Box::new(AutoStream::never(Box::new(BufWriter::new(
            stdout,
        ))
            as Box<dyn Write>))),
        choice => BufWriter::new(Box::new(AutoStream::new(stdout, choice))),
    };
    draw(&mut out)?;
    Ok(out.flush()?)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    Ok(io::stdout().write_all(json(value)?.as_bytes())?)
}

/// JSON leaves some of what a terminal obeys unescaped.
fn json(report: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(report)? + "\n";
    let mut safe = String::new();
    let mut done = 0;
    let suspects = memchr::memchr3_iter(0x7f, 0xc2, 0xe2, text.as_bytes());
    for (at, c) in
        suspects.filter_map(|at| Some((at, text[at..].chars().next().filter(|&c| is_command(c))?)))
    {
        safe += &format!("{}\\u{:04x}", &text[done..at], u32::from(c));
        done = at + c.len_utf8();
    }
    Ok(if done == 0 {
        text
    } else {
        safe + &text[done..]
    })
}
