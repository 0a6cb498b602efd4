//! The spellings that name one model: with a date, a context suffix, or the prefix of a cloud or
//! a gateway.

/// The region of a request that was served by the user's own machine.
pub(super) const LOCAL: &str = "local";
/// What the names of the programs that serve local models contain, without punctuation.
const LOCAL_SERVERS: [&str; 6] = ["local", "ollama", "lmstudio", "llamacpp", "vllm", "mlx"];
/// Nobody can host these models but their makers and the clouds, whatever a gateway is called.
const CLOSED_MODELS: [&str; 7] = ["claude-", "gpt-", "gemini-", "grok-", "o1", "o3", "o4"];
/// The prefixes under which any other model is its maker's own.
const MAKERS: [&str; 11] = [
    "bedrock",
    "deepseek",
    "minimax",
    "mistral",
    "mistralai",
    "moonshot",
    "moonshotai",
    "openrouter",
    "z-ai",
    "zai",
    "zhipuai",
];
/// Endings by which routers choose a route or a mode, at the model's own rates.
const ROUTES: [&str; 7] = [
    ":nitro",
    ":floor",
    ":exacto",
    ":online",
    ":thinking",
    "-thinking",
    "-1m",
];

/// A request's `region`, for an agent that records the name of the provider that served it.
pub fn region_of(provider: &str) -> Option<String> {
    is_local(provider).then(|| LOCAL.to_owned())
}

fn is_local(provider: &str) -> bool {
    let letters = provider
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "");
    LOCAL_SERVERS.iter().any(|name| letters.contains(name))
}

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
pub(super) fn candidates(model: &str) -> Vec<String> {
    let model = model.to_lowercase();
    let Some(id) = without_gateway(&model) else {
        return Vec::new();
    };
    match on_bedrock(&plain(id)) {
        Some(Bedrock::Global(name)) => vec![format!("global.{name}"), name.to_owned()],
        Some(Bedrock::Regional(name)) => vec![format!("regional.{name}")],
        None => vec![id.to_owned(), plain(id), makers_spelling(id)],
    }
}

/// The id after a gateway's prefixes, or at the end of an ARN. `None` where the prefixes say that
/// somebody else hosts the model, at rates that are not known.
fn without_gateway(model: &str) -> Option<&str> {
    let Some((front, id)) = model.rsplit_once('/') else {
        return Some(model);
    };
    let is_closed = CLOSED_MODELS.iter().any(|start| id.starts_with(start));
    let is_makers = front.split('/').all(|prefix| MAKERS.contains(&prefix));
    let is_hosted = is_closed || is_makers || on_bedrock(id).is_some();
    (is_hosted && !is_local(front)).then_some(id)
}

/// A model on Bedrock, whose regional endpoints cost more than its global one.
enum Bedrock<'a> {
    Global(&'a str),
    Regional(&'a str),
}

/// Bedrock's ids are `maker.name` or `region.maker.name`.
fn on_bedrock(id: &str) -> Option<Bedrock<'_>> {
    let is_word = |word: &str| word == "us-gov" || word.bytes().all(|b| b.is_ascii_lowercase());
    let (first, rest) = id.split_once('.').filter(|(first, _)| is_word(first))?;
    let name = match rest.split_once('.') {
        Some((maker, name)) if is_word(maker) => name,
        _ => rest,
    };
    Some(if first == "global" {
        Bedrock::Global(name)
    } else {
        Bedrock::Regional(name)
    })
}

/// Undoes what gateways and previews make of a name: `claude-4.5-sonnet:thinking` is
/// `claude-sonnet-4-5`, and `gemini-2.0-flash-001` is `gemini-2.0-flash`.
fn makers_spelling(id: &str) -> String {
    let mut id = id;
    for route in ROUTES {
        id = id.strip_suffix(route).unwrap_or(id);
    }
    let id = plain(id);
    if id.starts_with("gemini-") {
        let shapes = ["-##-##", "-##-####", "-###"];
        let mut stems = shapes.iter().filter_map(|shape| without_suffix(&id, shape));
        return stems.next().unwrap_or(&id).to_owned();
    }
    let Some(name) = id.strip_prefix("claude-") else {
        return id;
    };
    let name = name.replace('.', "-");
    let is_number = |part: &&str| part.parse::<u8>().is_ok();
    let (version, words): (Vec<_>, Vec<_>) = name.split('-').partition(is_number);
    // Until Claude 4 the version came first.
    let parts = if version.first().is_some_and(|major| *major == "3") {
        [version, words]
    } else {
        [words, version]
    };
    plain(&format!("claude-{}", parts.concat().join("-")))
}

/// The model that an id such as `claude-opus-4.8-fast` runs in fast mode.
pub(super) fn in_fast_mode(model: &str) -> Option<&str> {
    model
        .strip_suffix("-fast")
        .filter(|id| id.contains("claude-"))
}
