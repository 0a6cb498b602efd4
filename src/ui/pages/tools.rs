//! `/tools`: failure rates and durations, and the calls behind one name.

use anyhow::Result;
use askama::Template;

use crate::report::tools::{Group, Occurrence, Tool, Wanted};
use crate::ui::figures::{Amount, Count};
use crate::ui::frame::{Frame, choice};
use crate::ui::link::Link;

/// Of each kind, unless one kind is chosen.
const ROWS: usize = 12;
const CALLS: usize = 100;

#[derive(Template)]
#[template(path = "tools.html")]
struct Tools<'a> {
    frame: &'a Frame,
    tables: Vec<Table<'a>>,
}

struct Table<'a> {
    kind: Group,
    rows: &'a [Tool],
    more: usize,
    most_calls: u64,
    link: Link,
}

#[derive(Template)]
#[template(path = "calls.html")]
struct Calls<'a> {
    frame: &'a Frame,
    wanted: Wanted<'a>,
    calls: Vec<Occurrence>,
    count: usize,
}

pub fn tools(frame: &Frame) -> Result<String> {
    let group = choice(&frame.here, "kind")?;
    if let Some(name) = frame.here.get("name") {
        let wanted = Wanted {
            group,
            name,
            only_failed: frame.here.get("failed").is_some(),
        };
        let (calls, count) = frame.reports.occurrences(&frame.filter, &wanted, CALLS)?;
        return Ok(Calls {
            frame,
            wanted,
            calls,
            count,
        }
        .render()?);
    }
    let tools = frame.reports.tools(&frame.filter)?;
    let groups = tools
        .chunk_by(|a, b| a.kind == b.kind)
        .filter(|all| group.is_none_or(|group| group == all[0].kind));
    let tables = groups.map(|all| {
        let rows = if group.is_some() {
            all
        } else {
            &all[..ROWS.min(all.len())]
        };
        let (kind, most_calls) = (
            all[0].kind,
            rows.iter().map(|tool| tool.calls).max().unwrap_or_default(),
        );
        Table {
            kind,
            rows,
            more: all.len() - rows.len(),
            most_calls,
            link: frame.here.with("kind", kind.name()),
        }
    });
    Ok(Tools {
        frame,
        tables: tables.collect(),
    }
    .render()?)
}
