//! The spellings that name one model: with a date, a context suffix, or a cloud's prefix.

/// A model's id without `[1m]`, a snapshot date, a cloud's version or `-latest`.
pub fn plain(model: &str) -> String {
    let model = model.to_lowercase();
    let mut id = model.strip_suffix("[1m]").unwrap_or(&model);
    let for_claude: &[&str] = if id.contains("claude-") {
        &["-v#:#", "-v#"]
    } else {
        &[]
    };
    for shape in [
        &["@########", "@default"],
        for_claude,
        &["-########", "-####-##-##", "-latest"],
    ]
    .concat()
    {
        id = without_suffix(id, shape).unwrap_or(id);
    }
    id.strip_suffix("-4-0")
        .map_or(id.to_owned(), |family| format!("{family}-4"))
}

/// `#` in the shape stands for a digit.
fn without_suffix<'a>(id: &'a str, shape: &str) -> Option<&'a str> {
    let (start, end) = id.split_at_checked(id.len().checked_sub(shape.len())?)?;
    let fits = |(found, wanted): (u8, u8)| {
        if wanted == b'#' {
            found.is_ascii_digit()
        } else {
            found == wanted
        }
    };
    end.bytes().zip(shape.bytes()).all(fits).then_some(start)
}

/// The names that the price table may list this model under, the most specific first.
pub fn candidates(model: &str) -> Vec<String> {
    // An ARN that names its model ends with the model's id, and a gateway puts the maker in front.
    let model = match model.rsplit_once('/') {
        Some((front, id))
            if front.starts_with("arn:") || ["anthropic", "openai"].contains(&front) =>
        {
            id
        }
        _ => model,
    };
    let id = plain(model);
    match id.split_once("anthropic.") {
        Some(("global.", name)) => vec![format!("global.{name}"), name.to_owned()],
        Some((_, name)) => vec![format!("regional.{name}")],
        None => vec![model.to_lowercase(), id],
    }
}
