//! Colours, widths and bars.

use std::borrow::Cow;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::cli::text::printable;
use crate::os::variable;
use crate::present::format::one_line;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// The columns that a line may take: `COLUMNS`, else the terminal's, else 80.
pub fn width() -> usize {
    let of_terminal =
        || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    variable("COLUMNS")
        .and_then(|columns| columns.parse().ok())
        .or_else(of_terminal)
        .unwrap_or(80)
        .clamp(30, 1000)
}

/// Any text as one printable line.
pub fn line(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        text.to_owned()
    } else {
        one_line(&printable(text))
    }
}

pub fn cut_end(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let starts = text.char_indices().map(|(at, _)| &text[..at]);
    starts
        .take_while(|start| start.width() < width)
        .last()
        .map(|start| format!("{start}…"))
        .unwrap_or_default()
        .into()
}

pub fn cut_start(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let ends = text.char_indices().rev().map(|(at, _)| &text[at..]);
    format!(
        "…{}",
        ends.take_while(|end| end.width() < width)
            .last()
            .unwrap_or_default()
    )
    .into()
}

/// A bar for a share from 0 to 1, to an eighth of a column. Anything above nothing shows.
pub fn bar(share: f64, width: usize) -> String {
    let eighths = (share.min(1.0) * width as f64 * 8.0).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// Writes text that may hold anything, wrapped to the terminal.
pub fn paragraph(out: &mut impl Write, text: &str, indent: &str, style: Style) -> io::Result<()> {
    let text = printable(text).replace('\t', "    ");
    let options = textwrap::Options::new(width().min(120).saturating_sub(indent.width()).max(20))
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&text, options)
        .iter()
        .try_for_each(|line| match line.is_empty() {
            true => writeln!(out, "{}", indent.trim_end()),
            false => writeln!(out, "{indent}{style}{line}{style:#}"),
        })
}
