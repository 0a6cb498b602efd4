//! Runs a user's query over tables that are filled for it.
//!
//! The query gets a temporary database of its own, and so never meets the store.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
pub use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

/// The longest text or blob that a query may make.
const MAX_VALUE_BYTES: i32 = 16 << 20;

/// Why SQLite would not run a query, in its own words.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(String);

fn refused(error: rusqlite::Error) -> Refused {
    use rusqlite::ErrorCode::{AuthorizationForStatementDenied, ReadOnly};
    Refused(match error {
        _ if matches!(
            error.sqlite_error_code(),
            Some(AuthorizationForStatementDenied | ReadOnly)
        ) =>
        {
            "only SELECT is allowed".into()
        }
        rusqlite::Error::MultipleStatement => "give one statement at a time".into(),
        rusqlite::Error::SqlInputError { msg, .. } => msg,
        other => other.to_string(),
    })
}

/// The names of an answer's columns, and its rows.
pub struct Answer {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    /// Whether there are more rows than were asked for.
    pub has_more: bool,
}

pub struct Scratch {
    db: Connection,
}

impl Scratch {
    /// `schema` creates the empty tables.
    pub fn new(schema: &str) -> Result<Scratch> {
        let db = Connection::open("")?;
        db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA cache_size = -64000")?;
        db.execute_batch(schema)?;
        db.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        db.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
        db.execute_batch("BEGIN")?;
        Ok(Scratch { db })
    }

    /// Allows only reading from now on. Returns the names of the tables that statements read.
    fn guard(&mut self) -> Result<Arc<Mutex<BTreeSet<String>>>> {
        let tables: Arc<Mutex<BTreeSet<String>>> = Arc::default();
        let noted = tables.clone();
        self.db
            .authorizer(Some(move |context: AuthContext| match context.action {
                AuthAction::Read { table_name, .. } => {
                    noted
                        .lock()
                        .expect("no holder panics")
                        .insert(table_name.to_lowercase());
                    Authorization::Allow
                }
                AuthAction::Function {
                    function_name: "load_extension" | "fts3_tokenizer",
                } => Authorization::Deny,
                AuthAction::Select | AuthAction::Recursive | AuthAction::Function { .. } => {
                    Authorization::Allow
                }
                _ => Authorization::Deny,
            }))?;
        Ok(tables)
    }

    /// The tables that a query reads. It fails with [`Refused`] if the query cannot be run.
    pub fn tables_of(&mut self, query: &str) -> Result<BTreeSet<String>> {
        let tables = self.guard()?;
        let statement = self.db.prepare(query).map_err(refused)?;
        ensure!(
            statement.readonly() && statement.column_count() > 0,
            Refused("only SELECT is allowed".into())
        );
        drop(statement);
        self.db
            .authorizer(None::<fn(AuthContext) -> Authorization>)?;
        Ok(tables.lock().expect("no holder panics").clone())
    }

    pub fn insert(&self, table: &str, row: &[Value]) -> Result<()> {
        let places = "?,".repeat(row.len());
        let statement = format!(
            "INSERT INTO {table} VALUES ({})",
            places.trim_end_matches(',')
        );
        self.db
            .prepare_cached(&statement)?
            .execute(params_from_iter(row))?;
        Ok(())
    }

    /// The first `limit` rows of the answer.
    pub fn ask(mut self, query: &str, limit: usize) -> Result<Answer> {
        self.db.pragma_update(None, "query_only", true)?;
        self.guard()?;
        let mut statement = self.db.prepare(query).map_err(refused)?;
        let mut answer = Answer {
            columns: statement.column_names().map(str::to_owned).collect(),
            rows: Vec::new(),
            has_more: false,
        };
        let mut rows = statement.query([]).map_err(refused)?;
        while let Some(row) = rows.next().map_err(refused)? {
            if answer.rows.len() == limit {
                answer.has_more = true;
                break;
            }
            let values = (0..answer.columns.len()).map(|column| row.get(column));
            answer
                .rows
                .push(values.collect::<Result<_, _>>().map_err(refused)?);
        }
        Ok(answer)
    }
}
