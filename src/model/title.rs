//! What in a prompt is fit to name a session or a turn.

/// Words that open a conversation and say nothing of it.
const OPENERS: &str = "afternoon again ahead and are bonjour ciao claude codex continue day do evening \
    gemini go good hallo hello hey hi hiya hola how howdy image it morning no oi ok okay olá on \
    ping please proceed resume salut sup test testing thank thanks there up whats yes yo you \
    привет こんにちは 你好 您好 继续 안녕 안녕하세요";

/// A prompt without the stock line that hands over a document, as in "Implement the following
/// plan:", and without the marks of its heading.
pub fn headline(prompt: &str) -> &str {
    let body = match prompt.split_once('\n') {
        Some((first, rest)) if hands_over(first) && !rest.trim().is_empty() => rest.trim_start(),
        _ => prompt,
    };
    heading(body).unwrap_or(body)
}

fn hands_over(line: &str) -> bool {
    let line = line.trim_end();
    line.ends_with("the following plan:") || line.ends_with("this plan:")
}

/// The Markdown heading that a text begins with. One such as "Context" names nothing.
fn heading(text: &str) -> Option<&str> {
    let line = text.lines().next()?;
    let heading = line.strip_prefix('#')?.trim_start_matches('#');
    let heading = heading.strip_prefix(' ')?.trim();
    let heading = heading.strip_prefix("Plan: ").unwrap_or(heading);
    heading.contains(' ').then_some(heading)
}

/// Whether it is more than a greeting, an answer such as "1" or "yes", or an image.
pub fn is_telling(prompt: &str) -> bool {
    let words = prompt.split(|c: char| !c.is_alphabetic());
    words
        .filter(|word| word.len() > 1)
        .map(str::to_lowercase)
        .any(|word| !OPENERS.split(' ').any(|opener| opener == word))
}
