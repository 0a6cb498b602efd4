//! Copies every row that can still be read out of a damaged database.

use std::path::Path;

use anyhow::Result;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::connection::{FORMAT, known_format};
use super::error::{NewerFormat, is_damage};
use super::migration;
use super::open::{connect, connect_without_writing};

/// Makes a sound database of the current format at `to`. `from` is only read.
pub fn salvage(from: &Path, to: &Path) -> Result<Connection> {
    let damaged = match connect_without_writing(from) {
        Ok(db) => Some(db),
        Err(error) if is_damage(&error) && !error.is::<NewerFormat>() => None,
        Err(error) => return Err(error),
    };
    let sound = connect(to)?;
    if let Some(damaged) = damaged {
        // It lets SQLite go on past a file that is shorter than its header says.
        damaged.execute_batch("PRAGMA writable_schema = ON")?;
        migration::to_format(&sound, known_format(&damaged)?.max(1), &|_, _| ())?;
        copy_tables(&damaged, &sound)?;
    }
    migration::to_format(&sound, FORMAT, &|_, _| ())?;
    Ok(sound)
}

fn copy_tables(damaged: &Connection, sound: &Connection) -> Result<()> {
    let transaction = sound.unchecked_transaction()?;
    let mut select = sound.prepare("SELECT name, ncol, wr FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND strict")?;
    for table in select.query_map([], |row| row.try_into())? {
        let (name, columns, is_without_rowid): (String, usize, bool) = table?;
        let mut insert = sound.prepare(&format!(
            "REPLACE INTO {name} VALUES ({})",
            vec!["?"; columns].join(", ")
        ))?;
        let mut copy = |values: &[Value]| match insert.execute(params_from_iter(values)) {
            // A row with a value of the wrong type is part of the damage.
            Err(error)
                if error.sqlite_error_code() == Some(rusqlite::ErrorCode::ConstraintViolation) =>
            {
                Ok(())
            }
            result => result.map(drop),
        };
        if is_without_rowid {
            scan(damaged, &format!("SELECT 0, * FROM {name}"), &mut copy)?;
        } else {
            copy_around_damage(damaged, &name, &mut copy)?;
        }
    }
    // The new database had a row of its own, which stays only if the old one's is gone.
    sound.execute(
        "DELETE FROM meta WHERE rowid < (SELECT max(rowid) FROM meta)",
        [],
    )?;
    Ok(transaction.commit()?)
}

type CopyRow<'a> = dyn FnMut(&[Value]) -> rusqlite::Result<()> + 'a;

/// How far a scan got.
struct Scan {
    first_rowid: Option<i64>,
    last_rowid: Option<i64>,
    is_complete: bool,
}

/// At a damaged page it takes ever longer steps until it finds rows again, and then reads back.
fn copy_around_damage(damaged: &Connection, table: &str, copy: &mut CopyRow) -> Result<()> {
    let mut passed = i128::from(i64::MIN) - 1;
    let mut step = 1;
    while passed + step <= i128::from(i64::MAX) {
        let start = passed + step;
        let ahead = scan(
            damaged,
            &format!("SELECT rowid, * FROM {table} WHERE rowid >= {start} ORDER BY rowid"),
            copy,
        )?;
        if step > 1 && (ahead.is_complete || ahead.first_rowid.is_some()) {
            let between = format!("rowid > {passed} AND rowid < {start}");
            scan(
                damaged,
                &format!("SELECT rowid, * FROM {table} WHERE {between} ORDER BY rowid DESC"),
                copy,
            )?;
        }
        match ahead.last_rowid.map(i128::from) {
            _ if ahead.is_complete => break,
            Some(last) if last >= start => {
                passed = last;
                step = 2;
            }
            _ => step *= 2,
        }
    }
    Ok(())
}

/// Copies the rows of a query whose first column is the rowid, up to any damage.
fn scan(damaged: &Connection, query: &str, copy: &mut CopyRow) -> Result<Scan> {
    let mut scan = Scan {
        first_rowid: None,
        last_rowid: None,
        is_complete: false,
    };
    let Ok(mut select) = damaged.prepare(query) else {
        return Ok(scan);
    };
    let columns = select.column_count();
    let mut rows = select.query([])?;
    while let Ok(next) = rows.next() {
        let Some(row) = next else {
            scan.is_complete = true;
            break;
        };
        scan.last_rowid = row.get(0).ok();
        scan.first_rowid = scan.first_rowid.or(scan.last_rowid);
        if let Ok(values) = (1..columns)
            .map(|column| row.get(column))
            .collect::<Result<Vec<Value>, _>>()
        {
            copy(&values)?;
        }
    }
    Ok(scan)
}
