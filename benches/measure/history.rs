//! A synthetic history. Its text is cut from this repository, so it escapes and compresses as source code does.

use super::support::{Claude, Codex, Sandbox, Transcript};

pub struct Author {
    random: fastrand::Rng,
    pool: String,
}

impl Author {
    pub fn new(seed: u64) -> Author {
        let files =
            walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).sort_by_file_name();
        let pool = files
            .into_iter()
            // The masker's source is full of made-up secrets, as no usual code is.
            .filter_entry(|entry| entry.file_name() != "privacy")
            .flatten()
            .flat_map(|file| std::fs::read_to_string(file.path()))
            .collect();
        Author {
            random: fastrand::Rng::with_seed(seed),
            pool,
        }
    }

    pub fn text(&mut self, mean_size: usize) -> String {
        let size = self.random.usize(1..2 * mean_size);
        let start = self.random.usize(..self.pool.len() - size);
        self.pool[self.pool.floor_char_boundary(start)..self.pool.floor_char_boundary(start + size)]
            .into()
    }

    pub fn session(&mut self, transcript: &mut impl Transcript, size: usize) -> String {
        let mut lines = String::new();
        while lines.len() < size {
            transcript.turn(&self.text(150), &self.text(6000));
            lines += &transcript.take();
        }
        lines
    }
}

/// Writes sessions of both agents, and returns their size.
pub fn write(sandbox: &Sandbox, size: usize, seed: u64) -> usize {
    let mut author = Author::new(seed);
    let mut written = 0;
    for number in 1.. {
        let length = author.random.usize(..2 << 20);
        let mut claude = Claude::new(number);
        let mut codex = Codex::new(number);
        let (path, lines) = match number % 3 {
            0 => (codex.path(), author.session(&mut codex, length)),
            _ => (claude.path(), author.session(&mut claude, length)),
        };
        written += lines.len();
        sandbox.write(path, lines);
        if written >= size {
            break;
        }
    }
    written
}
