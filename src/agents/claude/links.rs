//! The pull requests that a session is linked to.

use super::files::NAME;
use super::record::Line;
use super::state::ClaudeParser;
use crate::agents::emitter::Emitter;
use crate::agents::problems::Problem;
use crate::event::Time;
use crate::json::Str;

impl ClaudeParser {
    pub(super) fn pull_request_link(&mut self, line: &Line, out: &mut Emitter) {
        let Some((number, url)) = line.pr_number.zip(line.pr_url.owned()) else {
            return out.problem(Problem::Damaged);
        };
        let context = if self.cwd.is_empty() {
            out.resolve_session(NAME, &line.session_id.text())
        } else {
            self.new_context(Str::default(), out)
        };
        let time = Time::parse(line.timestamp.0).unwrap_or(Time(self.time_ms));
        out.pull_request(&context, time, number, &url);
    }
}
