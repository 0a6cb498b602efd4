//! Tables that fit the terminal: text is cut, then the least needed columns go, and a bar takes what is left.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::style::{self, ACCENT, BOLD, DIM, cut_end, cut_start};

const GAP: usize = 2;
const MIN_BAR_WIDTH: usize = 6;
const MAX_BAR_WIDTH: usize = 30;
/// Text is cut down to this when nothing else makes a table fit.
const NARROWEST_TEXT: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// Right-aligned, and never cut.
    Number,
    Whole,
    /// Cut at its end, down to this width.
    Text(usize),
    /// Cut at its start, down to this width.
    Path(usize),
}

pub struct Column {
    /// One or two lines.
    title: String,
    fit: Fit,
    /// Of the columns that have one, those with the highest are the first to be left out.
    spare: Option<u8>,
}

impl Column {
    fn new(title: &str, fit: Fit) -> Column {
        Column {
            title: title.into(),
            fit,
            spare: None,
        }
    }

    pub fn number(title: &str) -> Column {
        Column::new(title, Fit::Number)
    }

    pub fn whole(title: &str) -> Column {
        Column::new(title, Fit::Whole)
    }

    pub fn text(title: &str, least: usize) -> Column {
        Column::new(title, Fit::Text(least))
    }

    pub fn path(title: &str, least: usize) -> Column {
        Column::new(title, Fit::Path(least))
    }

    pub fn spare(self, rank: u8) -> Column {
        Column {
            spare: Some(rank),
            ..self
        }
    }
}

/// One line of printable text.
pub struct Cell(String, Style);

impl Cell {
    pub fn styled(text: impl AsRef<str>, style: Style) -> Cell {
        Cell(style::line(text.as_ref()), style)
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Cell {
        Cell::styled(text, Style::new())
    }
}

#[derive(Default)]
pub struct Row {
    cells: Vec<Cell>,
    bar: Option<f64>,
    notes: Vec<Cell>,
}

impl Row {
    /// The longest bar is that of the highest value.
    pub fn bar(&mut self, value: f64) -> &mut Row {
        self.bar = Some(value);
        self
    }

    /// A line of its own, under the row.
    pub fn note(&mut self, note: Cell) -> &mut Row {
        self.notes.push(note);
        self
    }
}

pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Row>,
    total: Option<Row>,
    /// The value of a full bar, where that is fixed.
    pub full_bar: Option<f64>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Table {
        Table {
            columns: columns.into_iter().collect(),
            rows: Vec::new(),
            total: None,
            full_bar: None,
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Row {
        self.rows.push_mut(Row {
            cells: cells.into_iter().collect(),
            ..Row::default()
        })
    }

    pub fn total(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.total = Some(Row {
            cells: cells.into_iter().map(|cell| Cell(cell.0, BOLD)).collect(),
            ..Row::default()
        });
    }

    /// Each column's width, which is 0 for one that is left out.
    fn widths(&self, room: usize) -> Vec<usize> {
        let mut widths: Vec<_> = (0..self.columns.len())
            .map(|index| self.natural_width(index))
            .collect();
        self.drop_spare_columns(&mut widths, room);
        self.cut_text(&mut widths, room, room);
        self.cut_text(&mut widths, room, NARROWEST_TEXT);
        widths
    }

    /// 0 for a column with nothing in it.
    fn natural_width(&self, index: usize) -> usize {
        let cells = self
            .rows
            .iter()
            .chain(&self.total)
            .map(|row| row.cells[index].0.width());
        match cells.max().unwrap_or(0) {
            0 => 0,
            widest => self.columns[index]
                .title
                .lines()
                .map(str::width)
                .fold(widest, usize::max),
        }
    }

    /// How narrow a column may be cut: to its own least width, or to `floor` if that is less.
    fn least_width(&self, index: usize, width: usize, floor: usize) -> usize {
        match self.columns[index].fit {
            Fit::Text(least) | Fit::Path(least) => width.min(least).min(floor),
            Fit::Number | Fit::Whole => width,
        }
    }

    fn drop_spare_columns(&self, widths: &mut [usize], room: usize) {
        let least = |(index, &width): (usize, &usize)| self.least_width(index, width, room);
        while span(widths.iter().enumerate().map(least)) > room {
            let spare = (0..widths.len())
                .filter(|&index| widths[index] > 0 && self.columns[index].spare.is_some());
            let Some(index) = spare.max_by_key(|&index| self.columns[index].spare) else {
                break;
            };
            widths[index] = 0;
        }
    }

    /// Narrows the widest text, a little at a time.
    fn cut_text(&self, widths: &mut [usize], room: usize, floor: usize) {
        while let excess @ 1.. = span(widths.iter().copied()).saturating_sub(room) {
            let slack =
                |index: usize| widths[index] - self.least_width(index, widths[index], floor);
            let cuttable = (0..widths.len()).filter(|&index| slack(index) > 0);
            let Some(index) = cuttable.max_by_key(|&index| widths[index]) else {
                break;
            };
            widths[index] -= excess.div_ceil(16).min(slack(index));
        }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let room = style::width();
        let highest = self
            .rows
            .iter()
            .filter_map(|row| row.bar)
            .fold(0.0, f64::max);
        let full = self.full_bar.unwrap_or(highest);
        let widths =
            self.widths(room.saturating_sub(if full > 0.0 { MIN_BAR_WIDTH + GAP } else { 0 }));
        let used = span(widths.iter().copied());
        let bar_width = if full > 0.0 {
            room.saturating_sub(used + GAP).min(MAX_BAR_WIDTH)
        } else {
            0
        };
        let shown = || {
            self.columns
                .iter()
                .zip(&widths)
                .filter(|(_, width)| **width > 0)
        };
        for from_bottom in (0..shown()
            .map(|(column, _)| column.title.lines().count())
            .max()
            .unwrap_or(0))
            .rev()
        {
            let title = |column: &Column| {
                Cell::styled(
                    column
                        .title
                        .lines()
                        .nth_back(from_bottom)
                        .unwrap_or_default(),
                    DIM,
                )
            };
            writeln!(
                out,
                "{}",
                self.line(&self.columns.iter().map(title).collect::<Vec<_>>(), &widths)
                    .trim_end()
            )?;
        }
        for row in &self.rows {
            let bar = row
                .bar
                .map(|value| style::bar(value / full, bar_width))
                .filter(|bar| !bar.is_empty());
            let bar = bar
                .map(|bar| format!("{ACCENT}{bar}{ACCENT:#}"))
                .unwrap_or_default();
            writeln!(
                out,
                "{}",
                (self.line(&row.cells, &widths) + &bar).trim_end()
            )?;
            for Cell(note, style) in &row.notes {
                writeln!(out, "  {style}{}{style:#}", cut_end(note, room - 2))?;
            }
        }
        if let Some(total) = &self.total {
            writeln!(
                out,
                "{DIM}{}{DIM:#}\n{}",
                "─".repeat(used),
                self.line(&total.cells, &widths).trim_end()
            )?;
        }
        Ok(())
    }

    fn line(&self, cells: &[Cell], widths: &[usize]) -> String {
        let mut line = String::new();
        for ((Cell(text, style), column), &width) in cells
            .iter()
            .zip(&self.columns)
            .zip(widths)
            .filter(|(_, width)| **width > 0)
        {
            let text = if matches!(column.fit, Fit::Path(_)) {
                cut_start(text, width)
            } else {
                cut_end(text, width)
            };
            let padding = width.saturating_sub(text.width());
            let before = if column.fit == Fit::Number {
                padding
            } else {
                0
            };
            let after = padding - before + GAP;
            let style = if text.is_empty() {
                Style::new()
            } else {
                *style
            };
            line += &format!("{:before$}{style}{text}{style:#}{:after$}", "", "");
        }
        line
    }
}

/// The room that columns take with the gaps between them.
fn span(widths: impl Iterator<Item = usize>) -> usize {
    widths
        .filter(|&width| width > 0)
        .map(|width| width + GAP)
        .sum::<usize>()
        .saturating_sub(GAP)
}
