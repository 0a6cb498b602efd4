//! `argos completions` and `argos man`, from the same definition as `--help`.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::Command;

pub fn completions(mut command: Command, shell: clap_complete::Shell) -> Result<()> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "argos", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

pub fn man(command: Command, folder: Option<&Path>) -> Result<()> {
    let Some(folder) = folder else {
        return Ok(clap_mangen::Man::new(command).render(&mut io::stdout())?);
    };
    let written =
        std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    written.with_context(|| format!("cannot write the man pages to {}", folder.display()))
}
