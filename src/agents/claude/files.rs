//! Where Claude Code keeps its transcripts.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::agents::places::{file_name, has_suffix, homes};
use crate::event::AgentName;
use crate::os::Home;
use crate::source::Root;

pub const NAME: AgentName = AgentName::new("claude").unwrap();
pub const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

pub fn roots(home: &Home, configured: &[String]) -> Vec<Root> {
    let homes = homes(
        home,
        HOME_VARIABLE,
        &["~/.claude", "~/.config/claude"],
        configured,
    );
    let root = |mut path: PathBuf| {
        if !path.ends_with("projects") {
            path.push("projects");
        }
        Root {
            agent: NAME,
            path,
            depth: usize::MAX,
            is_transcript,
        }
    };
    homes
        .into_iter()
        .chain(desktop_homes(home))
        .map(root)
        .collect()
}

/// The desktop app gives each of its sessions a `.claude` folder.
fn desktop_homes(home: &Home) -> impl Iterator<Item = PathBuf> {
    let sessions = crate::os::application_data(&home.user).join("Claude/local-agent-mode-sessions");
    let folders = WalkDir::new(sessions).max_depth(5).into_iter().flatten();
    folders
        .filter(|folder| folder.file_name() == ".claude")
        .map(walkdir::DirEntry::into_path)
}

fn is_transcript(path: &Path) -> bool {
    let is_superseded = || file_name(path).contains(".jsonl.superseded-");
    (has_suffix(path, &[".jsonl", ".jsonl.record", ".jsonl.zst"]) || is_superseded())
        && file_name(path) != "journal.jsonl"
}

/// The file that tells a sub-agent's type and who started it.
pub fn meta_file(transcript: &Path) -> Option<PathBuf> {
    let stem = file_name(transcript)
        .strip_prefix("agent-")?
        .split(".jsonl")
        .next()?;
    Some(transcript.with_file_name(format!("agent-{stem}.meta.json")))
}

/// The session id in a transcript's name.
pub fn named_session(transcript: &Path) -> &str {
    file_name(transcript).split('.').next().unwrap_or_default()
}
