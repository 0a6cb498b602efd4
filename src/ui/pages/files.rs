//! `/files`: the most edited, and the turns that changed one.

use anyhow::Result;
use askama::Template;

use crate::report::NONE;
use crate::report::files::{self, File, Wanted};
use crate::ui::figures::Count;
use crate::ui::frame::{Frame, Pager};

const ON_A_PAGE: usize = 50;
const EDITS: usize = 100;

#[derive(Template)]
#[template(path = "files.html")]
struct Files<'a> {
    frame: &'a Frame,
    rows: &'a [File],
    most_edits: u64,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "edits.html")]
struct Edits<'a> {
    frame: &'a Frame,
    path: &'a str,
    edits: files::Edits,
}

pub fn files(frame: &Frame) -> Result<String> {
    if let Some(path) = frame.here.get("path") {
        let edits = frame
            .reports
            .edits(&frame.filter, &Wanted::Under(path), EDITS)?;
        return Ok(Edits { frame, path, edits }.render()?);
    }
    let mut files = frame.reports.files(&frame.filter)?;
    if let Some(words) = frame.here.get("q").map(str::to_lowercase) {
        files.retain(|file| file.path.to_lowercase().contains(words.trim()));
    }
    let pager = frame.pager(files.len(), ON_A_PAGE);
    Ok(Files {
        frame,
        rows: &files[pager.shown.clone()],
        most_edits: files.first().map_or(0, |file| file.edits),
        pager,
    }
    .render()?)
}
