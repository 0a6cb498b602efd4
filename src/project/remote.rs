//! Git remotes, whose passwords may hold any character.

/// A longer user name is taken for a token.
const MAX_USER: usize = 20;

/// The remote without its password, token or query. `None` if nothing else is left.
pub fn without_credentials(url: &str) -> Option<String> {
    let url = url.trim().trim_matches('"');
    let (scheme, rest) = split_scheme(url);
    let rest = without_query(rest);
    let place = match rest.rsplit_once('@') {
        Some((user, _)) if scheme.is_empty() && is_harmless(user) => rest,
        Some((_, place)) => place,
        None => rest,
    };
    let place = place.split(['?', '#']).next().unwrap_or_default();
    if place.is_empty() || scheme.starts_with("http") && !starts_with_host(place) {
        return None;
    }
    Some(format!("{scheme}{place}"))
}

/// The scheme has its `://`, and may follow a helper's name, as in `gcrypt::https://`.
fn split_scheme(url: &str) -> (&str, &str) {
    let is_name = |name: &str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    match url.split_once("://") {
        Some((scheme, _)) if scheme.split("::").all(is_name) => url.split_at(scheme.len() + 3),
        _ => ("", url),
    }
}

/// A `?` starts the query only after a path and before `name=`. Elsewhere it may be in a password.
fn without_query(rest: &str) -> &str {
    let is_name = |name: &str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    for (at, _) in rest.match_indices('?') {
        let (before, query) = rest.split_at(at);
        let place = before.rsplit('@').next().unwrap_or(before);
        let has_name = query[1..]
            .split_once('=')
            .is_some_and(|(name, _)| is_name(name));
        if has_name && place.contains('/') && starts_with_host(place) {
            return before;
        }
    }
    rest
}

/// Whether what stands before an `@` is a user such as `git`, or part of a local path.
fn is_harmless(user: &str) -> bool {
    let is_path = user.starts_with(['/', '.', '~']) || user.get(1..3) == Some(":\\");
    is_path || user.len() <= MAX_USER && !user.contains([':', '@'])
}

/// False for `user:password`, which is what is left of a remote that was cut inside its password.
fn starts_with_host(place: &str) -> bool {
    let host = place.split('/').next().unwrap_or(place);
    let after_address = host.rsplit(']').next().unwrap_or(host);
    after_address
        .split_once(':')
        .is_none_or(|(_, port)| port.parse::<u16>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::without_credentials;

    #[test]
    fn no_form_of_password_stays() {
        for password in [
            "pw", "p#w", "p?w", "p/w", "p@w", "p@w/x#y", "p:w", "p/w?x=y", "p://w", "12#w",
        ] {
            let https =
                without_credentials(&format!("https://kim:{password}@git.example/a/shop.git"));
            assert_eq!(
                https.unwrap(),
                "https://git.example/a/shop.git",
                "{password}"
            );
            let scp = without_credentials(&format!("kim:{password}@git.example:a/shop.git"));
            assert_eq!(scp.unwrap(), "git.example:a/shop.git", "{password}");
        }
        let query = without_credentials("https://git.example/shop.git?token=a@b");
        assert_eq!(query.unwrap(), "https://git.example/shop.git");
        assert_eq!(without_credentials("https://kim:cut-short"), None);
    }

    #[test]
    fn a_remote_without_credentials_is_unchanged() {
        for url in [
            "git@git.example:a/shop.git",
            "https://git.example:8443/shop",
            "http://[::1]:80/shop",
            "/srv/a@b/shop.git",
        ] {
            assert_eq!(without_credentials(url).unwrap(), url);
        }
    }
}
