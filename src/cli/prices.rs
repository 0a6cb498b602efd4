//! `argos prices`.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Result, bail};

use super::app::App;
use super::reports::filters::Filters;
use super::reports::output::{Format, Limit, Out, Rows, for_people, write_rest};
use super::reports::style::{BAD, DIM, line, paragraph};
use super::reports::table::{Cell, Column, Table};
use crate::app::prices;
use crate::present::format::{compact, counted, grouped};
use crate::pricing::Quote;
use crate::report::price_list::PriceRow;

const NO_PRICE_ADVICE: &str = "`argos prices update` takes the latest published prices, and [prices] in config.toml takes your own";

/// What each model costs, and where that price comes from
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  argos prices                the models that you have used
  argos prices gpt-6-astra    one model, in every tier and context size
  argos prices update         take the latest published prices"
)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A model's id, or a part such as `opus`
    model: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    limit: Limit,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Take the latest prices from the genai-prices project
    #[command(after_help = "Examples:
  argos prices update
  argos prices update --from data.json")]
    Update {
        /// A copy of its data.json [default: the one on GitHub]
        #[arg(long, value_name = "URL|FILE")]
        from: Option<String>,
    },
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    if let Some(Command::Update { from }) = &arguments.command {
        return update(app, from.as_deref());
    }
    let (reports, _) = Filters::default().open(app)?;
    let rows = match &arguments.model {
        Some(model) => reports.prices_of(model)?,
        None => reports.price_list()?,
    };
    if let Some(model) = &arguments.model
        && rows.is_empty()
    {
        bail!("{model:?} has no price. {NO_PRICE_ADVICE}");
    }
    let used = rows.iter().filter(|row| row.requests > 0).count();
    let usual = if arguments.model.is_none() && used > 0 {
        used
    } else {
        usize::MAX
    };
    let format = &arguments.format;
    let shown = &rows[..arguments.limit.rows(format, usual).min(rows.len())];
    format.print(&Rows { rows: shown }, shown, |out| {
        table(shown).write(out)?;
        write_rest(out, shown.len(), rows.len())?;
        writeln!(out)?;
        write_notes(out, shown)
    })
}

fn table(rows: &[PriceRow]) -> Table {
    let mut table = Table::new([
        Column::text("Model", 30),
        Column::number("Input"),
        Column::number("Cache\nread"),
        Column::number("Cache\nwrite").spare(1),
        Column::number("1-hour\nwrite").spare(2),
        Column::number("Output"),
        Column::number("Requests").spare(3),
        Column::number("Source"),
    ]);
    let sources = sources(rows);
    for rows in rows.chunk_by(|a, b| a.model == b.model) {
        let first = &rows[0];
        if first.quote.is_none() {
            let mut cells = vec![first.model.as_str().into(), Cell::styled("none", BAD)];
            cells.resize_with(6, || "".into());
            cells.extend([grouped(first.requests).into(), "".into()]);
            table.row(cells);
        }
        for (index, quote) in rows.iter().flat_map(|row| &row.quote).enumerate() {
            let rates = &quote.rates;
            let name = if index == 0 {
                first.model.clone()
            } else {
                format!("· {}", condition(quote))
            };
            let mut cells = vec![
                name,
                rate(rates.input),
                rate(rates.cache_read),
                rate(rates.cache_write),
                rate(rates.cache_write_1h),
                rate(rates.output),
            ];
            if index == 0 {
                let source = sources.partition_point(|&source| source < &*quote.source);
                cells.extend([grouped(first.requests), format!("[{}]", source + 1)]);
            }
            cells.resize(8, String::new());
            table.row(cells.into_iter().map(Cell::from));
        }
    }
    table
}

/// `fast, over 272K`.
fn condition(quote: &Quote) -> String {
    if quote.input_over == 0 {
        return quote.tier.clone();
    }
    format!("{}, over {}", quote.tier, compact(quote.input_over))
}

/// With cents, and with more digits where it has them.
fn rate(dollars: f64) -> String {
    let cents = format!("${dollars:.2}");
    let exact = format!("${dollars}");
    std::cmp::max_by_key(exact, cents, String::len)
}

fn sources(rows: &[PriceRow]) -> Vec<&str> {
    let quotes = rows.iter().flat_map(|row| &row.quote);
    let sources: BTreeSet<_> = quotes.map(|quote| quote.source.as_str()).collect();
    sources.into_iter().collect()
}

fn write_notes(out: &mut Out, rows: &[PriceRow]) -> io::Result<()> {
    paragraph(out, "Today's API prices for a million tokens.", "", DIM)?;
    for (index, source) in sources(rows).iter().enumerate() {
        paragraph(out, &format!("[{}] {}", index + 1, line(source)), "", DIM)?;
    }
    if rows.iter().any(|row| row.quote.is_none()) {
        paragraph(out, &format!("{NO_PRICE_ADVICE}."), "", DIM)?;
    }
    Ok(())
}

fn update(app: &App, from: Option<&str>) -> Result<()> {
    let update = prices::update(&app.home, from)?;
    let lists = [
        ("Now priced", &update.added),
        ("Changed", &update.changed),
        ("No longer priced", &update.removed),
    ];
    for_people(|out| {
        writeln!(out, "Took the prices in {}.", line(&update.origin))?;
        for (what, models) in lists {
            if !models.is_empty() {
                let count = counted(models.len(), "model");
                let text = format!("{what}, {count}: {}.", models.join(", "));
                paragraph(out, &text, "", Default::default())?;
            }
        }
        if lists.iter().all(|(_, models)| models.is_empty()) {
            writeln!(out, "None of today's rates has changed.")?;
        }
        Ok(())
    })
}
