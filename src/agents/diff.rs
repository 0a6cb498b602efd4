//! Shows an edit as lines that start with `+`, `-` or a space.

/// The lines that both texts begin or end with are unchanged, and all between is replaced.
pub fn of_replacement(old: &str, new: &str) -> String {
    let old: Vec<_> = old.lines().collect();
    let new: Vec<_> = new.lines().collect();
    let from_start = old.iter().zip(&new);
    let head = from_start.take_while(|(old, new)| old == new).count();
    let from_end = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = from_end.take_while(|(old, new)| old == new).count();
    let old_end = old.len() - tail;
    let new_end = new.len() - tail;
    let mut diff = String::new();
    for (sign, lines) in [
        (" ", &old[..head]),
        ("-", &old[head..old_end]),
        ("+", &new[head..new_end]),
        (" ", &old[old_end..]),
    ] {
        diff.extend(lines.iter().flat_map(|line| [sign, line, "\n"]));
    }
    diff
}
