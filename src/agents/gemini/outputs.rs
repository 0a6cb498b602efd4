//! What the output of a call says about how it ended.

use super::record::Call;
use crate::event::NotRun;
use crate::json::Str;

/// A call's output or error, without the tags that warn the model of it.
pub fn output_of<'a>(call: &Call<'a>) -> Str<'a> {
    // A result can hold those of the calls beside it too.
    let parts = call.result.other.iter();
    let mut responses = parts.filter_map(|part| part.response.as_ref());
    let own = responses.find(|own| own.call_id.0 == call.id.0 || own.call_id.is_empty());
    let output = own.map_or(call.result.string, |own| own.body.error.or(own.body.output));
    let opened = output.0.strip_prefix(br"<untrusted_context>\n");
    let inner = opened.and_then(|rest| rest.strip_suffix(br"\n</untrusted_context>"));
    inner.map_or(output, Str)
}

/// The report that the model gets of a shell command, taken apart.
pub struct CommandReport {
    /// What the command printed, and any signal or background process that the CLI noted.
    pub output: String,
    pub exit_code: Option<i64>,
}

impl CommandReport {
    /// A command can imitate the lines that the CLI adds, so those are read from the end.
    pub fn parse(report: &str) -> CommandReport {
        let mut rest = report.trim_end_matches("\n</untrusted_context>");
        let mut exit_code = None;
        let mut notes = Vec::new();
        loop {
            let (before, line) = rest.rsplit_once('\n').unwrap_or(("", rest));
            match line.split_once(": ") {
                // From 0.38 a code of 0 is left out.
                Some(("Process Group PGID", _)) => exit_code = Some(0),
                Some(("Background PIDs" | "Signal", "(none)" | "0")) => {}
                Some(("Background PIDs", _)) => notes.push(line),
                Some(("Signal", _)) => {
                    exit_code = None;
                    notes.push(line);
                }
                Some(("Exit Code", code)) => {
                    exit_code = code.parse().ok();
                    rest = before.strip_suffix("\nError: (none)").unwrap_or(before);
                    break;
                }
                _ => break,
            }
            rest = before;
        }
        notes.push(printed(rest));
        notes.reverse();
        CommandReport {
            output: notes.join("\n"),
            exit_code,
        }
    }
}

/// 0.21 repeats the command and its folder first.
fn printed(report: &str) -> &str {
    if report.starts_with("Command: ")
        && let Some((_, after_command)) = report.split_once("\nDirectory: ")
        && let Some((_, printed)) = after_command.split_once("\nOutput: ")
    {
        return printed;
    }
    report.strip_prefix("Output: ").unwrap_or(report)
}

/// Why a call has the status `cancelled`.
pub fn not_run(output: &str) -> NotRun {
    let reason = output.strip_prefix("[Operation Cancelled] Reason: ");
    let refusals = ["User denied", "User did not allow"];
    if reason.is_some_and(|reason| refusals.iter().any(|start| reason.starts_with(start))) {
        NotRun::Declined
    } else {
        NotRun::Cancelled
    }
}
