//! The calls that read a file, by the names that agents usually give to the tool and its fields.

use serde_json::Value;

const TOOLS: &[&str] = &["Read", "read", "read_file", "view"];
const PATH_FIELDS: &[&str] = &["file_path", "filePath", "absolute_path", "path"];
const LIMIT_FIELDS: &[&str] = &["limit", "end_line", "view_range", "pages"];

/// What a call asks to read.
pub struct FileRead {
    pub path: String,
    pub has_line_limit: bool,
}

impl FileRead {
    /// `None` for any other call. Its input is only fetched if the tool reads files.
    pub fn of(tool: &str, input: impl FnOnce() -> Option<Value>) -> Option<FileRead> {
        if !TOOLS.contains(&tool) {
            return None;
        }
        let input = input()?;
        let path = PATH_FIELDS.iter().find_map(|field| input[field].as_str())?;
        Some(FileRead {
            path: path.to_owned(),
            has_line_limit: LIMIT_FIELDS.iter().any(|field| !input[field].is_null()),
        })
    }
}
