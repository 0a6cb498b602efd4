//! Stacked columns as SVG. Places are in percent, so a chart fills any width and its text keeps its size.

use askama::Template;

use super::page_url::PageUrl;
use crate::present::format;
use crate::report::Split;

const MAX_LABELS: usize = 8;
/// A few columns do not stretch to fill the chart.
const MAX_COLUMN_PERCENT: f64 = 7.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Dollars,
    Tokens,
    Percent,
}

impl Unit {
    pub fn text(self, value: f64) -> String {
        match self {
            Unit::Dollars => format::dollars(value),
            Unit::Tokens => format::compact(value as u64),
            Unit::Percent => format!("{value:.0}%"),
        }
    }

    fn tick(self, value: f64) -> String {
        match self {
            Unit::Dollars
                if value > 0.0 && (value * 100.0 - (value * 100.0).round()).abs() > 1e-6 =>
            {
                format!("${}", crate::pricing::rounded(value))
            }
            _ => self
                .text(value)
                .replace(".00", "")
                .replace(".0k", "k")
                .replace(".0M", "M"),
        }
    }
}

/// A colour's class, with what it stands for and how much that is.
pub struct Slice {
    pub class: &'static str,
    pub name: String,
    pub value: f64,
}

impl Slice {
    pub fn all_of(split: &Split) -> Vec<Slice> {
        split
            .parts()
            .map(|(part, value)| Slice {
                class: part.key(),
                name: part.label().into(),
                value,
            })
            .collect()
    }
}

pub struct Column {
    /// Under the axis, where there is room.
    pub label: String,
    pub title: String,
    pub link: PageUrl,
    /// From the bottom up.
    pub slices: Vec<Slice>,
    /// What a dot above the column says.
    pub mark: Option<String>,
}

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    title: String,
    unit: Unit,
    columns: Vec<Column>,
    step: f64,
    steps: usize,
}

/// A slice's start and length, in percent.
struct Extent {
    class: &'static str,
    start: f64,
    length: f64,
}

fn stack(slices: &[Slice], whole: f64) -> Vec<Extent> {
    let mut end = 0.0;
    let spans = slices
        .iter()
        .filter(|slice| slice.value > 0.0)
        .map(|slice| {
            let length = (100.0 * slice.value / whole).min(100.0);
            end += length;
            Extent {
                class: slice.class,
                start: end - length,
                length,
            }
        });
    spans.collect()
}

fn sum(slices: &[Slice]) -> f64 {
    slices.iter().fold(0.0, |sum, slice| sum + slice.value)
}

/// The lines that the script shows as a tooltip: a title, then a class, a name and a value on each.
fn tip(title: &str, slices: &[Slice], unit: Unit) -> String {
    let line = |slice: &Slice| {
        format!(
            "\n{}\t{}\t{}",
            slice.class,
            format::one_line(&slice.name),
            unit.text(slice.value)
        )
    };
    let total = if slices.len() > 1 {
        format!("\n\ttotal\t{}", unit.text(sum(slices)))
    } else {
        String::new()
    };
    format::one_line(title) + &slices.iter().map(line).collect::<String>() + &total
}

impl Chart {
    pub fn new(title: &str, unit: Unit, columns: Vec<Column>) -> Chart {
        let least = if unit == Unit::Dollars { 0.005 } else { 5.0 };
        let highest = columns
            .iter()
            .map(|column| sum(&column.slices))
            .fold(least, f64::max);
        let magnitude = 10f64.powf((highest / 5.0).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|round| round * magnitude)
            .into_iter()
            .find(|step| 5.0 * step >= highest)
            .unwrap_or(10.0 * magnitude);
        let step = if unit == Unit::Percent { 50.0 } else { step };
        let top = if unit == Unit::Percent {
            100.0
        } else {
            highest
        };
        let steps = (top / step).ceil() as usize;
        Chart {
            title: title.into(),
            unit,
            columns,
            step,
            steps,
        }
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        (0..=self.steps).map(|tick| {
            (
                100.0 - 100.0 * tick as f64 / self.steps as f64,
                self.unit.tick(self.step * tick as f64),
            )
        })
    }

    fn width(&self) -> f64 {
        (100.0 / self.columns.len() as f64).min(MAX_COLUMN_PERCENT * 2.1)
    }

    fn bar_width(&self) -> f64 {
        (self.width() * 0.74).min(MAX_COLUMN_PERCENT)
    }

    fn middle(&self, index: &usize) -> f64 {
        (*index as f64 + 0.5) * self.width()
    }

    /// The class of a column's label, if it has one. A narrow window hides every other.
    fn label_class(&self, index: &usize) -> Option<&'static str> {
        let every = self.columns.len().div_ceil(MAX_LABELS);
        index
            .is_multiple_of(every)
            .then_some(if index.is_multiple_of(2 * every) {
                "label"
            } else {
                "label wide"
            })
    }

    fn spans(&self, column: &Column) -> Vec<Extent> {
        stack(&column.slices, self.step * self.steps as f64)
    }

    fn top(&self, column: &Column) -> f64 {
        100.0
            - self
                .spans(column)
                .last()
                .map_or(0.0, |span| span.start + span.length)
    }

    fn tip(&self, column: &Column) -> String {
        tip(&column.title, &column.slices, self.unit)
            + &column
                .mark
                .as_ref()
                .map(|mark| format!("\n\t{mark}\t"))
                .unwrap_or_default()
    }

    fn spoken(&self, column: &Column) -> String {
        format!("{}: {}", column.title, self.unit.text(sum(&column.slices)))
    }
}

/// One bar that shows what a cost went to.
#[derive(Template)]
#[template(path = "split.html")]
pub struct SplitBar {
    tip: String,
    spans: Vec<Extent>,
}

impl SplitBar {
    /// `whole` is the cost that would fill it.
    pub fn new(split: &Split, whole: &f64) -> SplitBar {
        let slices = Slice::all_of(split);
        SplitBar {
            tip: tip("Spent on", &slices, Unit::Dollars),
            spans: stack(&slices, *whole),
        }
    }
}

impl askama::filters::HtmlSafe for Chart {}
impl askama::filters::HtmlSafe for SplitBar {}
