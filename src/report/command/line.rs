//! What a command line was found to run.

/// Each name once, in the order of the line.
#[derive(Debug, Default)]
pub struct CommandLine {
    pub programs: Vec<Program>,
}

#[derive(Debug)]
pub struct Program {
    /// With its subcommand or task, such as `git commit`.
    pub name: String,
    /// If the line succeeded, so did this.
    pub succeeds_with_line: bool,
    /// Nothing else can have given the line a failing exit code.
    pub is_only_suspect: bool,
    /// The rest of the line only prepares for it, or filters what it prints.
    pub is_main: bool,
}

impl Program {
    /// Whether the line's failure is known to be this program's.
    pub fn is_to_blame(&self, exit_code: Option<i64>) -> bool {
        match exit_code {
            // A timeout or a signal stops the line wherever it is.
            Some(124 | 129..=159 | ..0) => self.is_main,
            Some(_) => self.is_only_suspect,
            None => self.is_main && self.is_only_suspect,
        }
    }
}
