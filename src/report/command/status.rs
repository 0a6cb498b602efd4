//! Whose exit status a chain of commands has, by the shell's rules.

/// What the exit status of a part of a line tells. Programs go by their names.
#[derive(Default)]
pub struct Status {
    /// Those that may have made it fail. `None` stands for anything that is no program.
    pub suspects: Vec<Option<String>>,
    /// Those that succeeded if it did.
    pub proven: Vec<String>,
}

impl Status {
    pub fn of(program: &str) -> Status {
        Status {
            suspects: vec![Some(program.into())],
            proven: vec![program.into()],
        }
    }

    /// Of a loop, a test or the like, which tells nothing about the programs in it.
    pub fn unknown() -> Status {
        Status {
            suspects: vec![None],
            proven: Vec::new(),
        }
    }

    /// Of two parts that must both succeed.
    pub fn and(mut self, next: Status) -> Status {
        self.suspects.extend(next.suspects);
        self.proven.extend(next.proven);
        self
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Operator {
    /// `;` or a new line.
    #[default]
    Then,
    And,
    Or,
    Pipe,
    Background,
}

/// What `set` has turned on.
#[derive(Clone, Copy, Default)]
pub struct ShellOptions {
    pub errexit: bool,
    pub pipefail: bool,
}

/// Takes commands and operators from left to right. `|` binds tightest, then `&&` and `||`.
#[derive(Default)]
pub struct Chain {
    /// Of the statements that have ended.
    earlier: Status,
    /// Of the open statement, before its last pipeline.
    list: Status,
    /// Between `list` and `pipeline`.
    link: Operator,
    pipeline: Status,
    /// Since the last command.
    pub operator: Operator,
}

impl Chain {
    pub fn push(&mut self, command: Status, options: ShellOptions) {
        match std::mem::take(&mut self.operator) {
            Operator::Pipe if options.pipefail => {
                self.pipeline = std::mem::take(&mut self.pipeline).and(command);
                return;
            }
            Operator::Pipe => {}
            link @ (Operator::And | Operator::Or) => {
                self.list = self.take_statement();
                self.link = link;
            }
            end @ (Operator::Then | Operator::Background) => {
                let statement = self.take_statement();
                if options.errexit && end == Operator::Then {
                    self.earlier.suspects.extend(statement.suspects);
                }
            }
        }
        self.pipeline = command;
    }

    pub fn finish(mut self) -> Status {
        let last = self.take_statement();
        if self.operator == Operator::Background {
            return self.earlier;
        }
        self.earlier.and(last)
    }

    fn take_statement(&mut self) -> Status {
        let list = std::mem::take(&mut self.list);
        let pipeline = std::mem::take(&mut self.pipeline);
        match std::mem::take(&mut self.link) {
            Operator::Or => Status {
                suspects: pipeline.suspects,
                proven: Vec::new(),
            },
            _ => list.and(pipeline),
        }
    }
}
