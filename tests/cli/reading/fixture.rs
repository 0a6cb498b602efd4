//! An agent's history under `fixtures/agents`, whose README gives the conventions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use argos::agents::{self, Agent};
use serde_json::Value;

use crate::support::Sandbox;

#[derive(Clone)]
pub struct Fixture {
    pub agent: &'static dyn Agent,
    /// By their paths in the home folder.
    pub files: BTreeMap<PathBuf, String>,
    pub totals: Value,
}

impl Fixture {
    /// One for each agent in the registry.
    pub fn all() -> impl Iterator<Item = Fixture> {
        agents::all().iter().map(|agent| Fixture::of(*agent))
    }

    pub fn named(name: &str) -> Fixture {
        Fixture::of(agents::named(agents::parse_name(name).unwrap()).unwrap())
    }

    fn of(agent: &'static dyn Agent) -> Fixture {
        // A failed test's output then says whose turn it was.
        println!("agent: {}", agent.name());
        let folder =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/agents/{}", agent.name()));
        let totals = fs::read(folder.join("totals.json")).expect("each agent has a fixture");
        let home = folder.join("home");
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&home) {
            let path = entry.unwrap().into_path();
            if path.is_file() {
                files.insert(
                    path.strip_prefix(&home).unwrap().into(),
                    fs::read_to_string(&path).unwrap(),
                );
            }
        }
        Fixture {
            agent,
            files,
            totals: serde_json::from_slice(&totals).unwrap(),
        }
    }

    pub fn edited(&self, edit: impl Fn(&Path, &str) -> String) -> Fixture {
        let mut edited = self.clone();
        for (path, text) in &mut edited.files {
            *text = edit(path, text);
        }
        edited
    }

    /// Writes the files anew, and returns their paths.
    pub fn write(&self, sandbox: &Sandbox) -> Vec<PathBuf> {
        let write = |(path, text): (&PathBuf, &String)| {
            if path.extension().is_none_or(|extension| extension != "sql") {
                return sandbox.write(path, text);
            }
            let database = sandbox.write(path.with_extension(""), "");
            rusqlite::Connection::open(&database)
                .unwrap()
                .execute_batch(text)
                .unwrap();
            database
        };
        self.files.iter().map(write).collect()
    }

    pub fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        self.write(&sandbox);
        sandbox
    }
}
