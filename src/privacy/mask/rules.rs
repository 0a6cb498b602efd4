//! What a secret looks like.

/// A kind of secret. The first of the pattern's groups that matches, or else its whole match, is replaced.
pub struct Rule {
    pub name: &'static str,
    /// Every match contains one of these, on its first line. They are what the fast scan looks for.
    pub triggers: &'static [&'static str],
    pub pattern: &'static str,
}

const fn rule(
    name: &'static str,
    triggers: &'static [&'static str],
    pattern: &'static str,
) -> Rule {
    Rule {
        name,
        triggers,
        pattern,
    }
}

/// A pattern that starts a word, also right after a written-out `\n` or a colour code.
macro_rules! word {
    ($pattern:literal) => {
        concat!(r"(?:\b|\\[nrt]|\[[0-9;]*m)(", $pattern, ")")
    };
}

/// The one rule whose match can lie on any line around its trigger.
pub const PRIVATE_KEY: usize = 0;

pub const RULES: &[Rule] = &[
    // A whole block, one without its end, and one without its start. Code that only names a header is none.
    rule(
        "private-key",
        &["PRIVATE KEY"],
        r"(?xs) -----BEGIN\ [A-Z0-9\ ]*PRIVATE\ KEY[A-Z\ ]*-----
                (?: [^;]*? -----END\ [A-Z0-9\ ]*PRIVATE\ KEY[A-Z\ ]*----- | .{0,160}? [A-Za-z0-9+/=]{40,} (?: [^A-Za-z]{1,16} [A-Za-z0-9+/=]{40,} )* )
              | (?: [A-Za-z0-9+/=]{40,} [^A-Za-z]{1,16} )+ [A-Za-z0-9+/=]* [^A-Za-z]{0,16} -----END\ [A-Z0-9\ ]*PRIVATE\ KEY[A-Z\ ]*-----",
    ),
    // `-----BEGIN` in base64, as Kubernetes keeps keys.
    rule(
        "private-key",
        &["LS0tLS1CRUdJT"],
        r"LS0tLS1CRUdJT[A-Za-z0-9+/=]{20,}",
    ),
    rule(
        "aws-key",
        &["AKIA", "ASIA"],
        word!(r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ),
    rule(
        "google-key",
        &["AIza", "ya29.", "GOCSPX-"],
        word!(r"(?:AIza[\w-]{35,}|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{24,})"),
    ),
    rule(
        "digitalocean-token",
        &["_v1_"],
        word!(r"do[opr]_v1_[a-f0-9]{64}"),
    ),
    rule(
        "github-token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "b_pat_"],
        word!(r"(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})"),
    ),
    rule(
        "gitlab-token",
        &["glpat-", "glrt-"],
        word!(r"gl(?:pat|rt)-[\w.-]{20,}"),
    ),
    rule(
        "package-token",
        &["npm_", "pypi-Ag"],
        word!(r"(?:npm_[A-Za-z0-9]{36,}|pypi-Ag[\w-]{50,})"),
    ),
    rule(
        "model-provider-key",
        &["sk-", "hf_", "gsk_", "xai-"],
        word!(
            r"(?:sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}[\w-]*|(?:hf_|gsk_|xai-)[A-Za-z0-9]{30,})"
        ),
    ),
    rule(
        "stripe-key",
        &["k_live_", "k_test_", "whsec_"],
        word!(r"(?:[sr]k_(?:live|test)_|whsec_)[A-Za-z0-9]{16,}"),
    ),
    rule(
        "slack-token",
        &["xox", "xapp-"],
        word!(r"(?:xox[abeoprs]|xapp)-\d[\w-]{9,}"),
    ),
    rule(
        "chat-webhook",
        &["hooks.slack", "hooks/"],
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
    ),
    rule("telegram-token", &[":AA"], r"\d{8,10}:AA[\w-]{32,}"),
    rule(
        "sendgrid-key",
        &["SG."],
        word!(r"SG\.[\w-]{20,}\.[\w-]{40,}"),
    ),
    rule(
        "jwt",
        &["eyJ"],
        word!(r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*"),
    ),
    rule(
        "authorization",
        &["rization", "RIZATION"],
        r#"(?:[Aa]uthorization|AUTHORIZATION)[\\"']*[ \t]*[:=,][ \t\\"']*(?:(?i:bearer|basic|token|apikey) +([\w.~+/=-]{6,})|([\w+/-]{4,}\d[\w.+/=-]{12,}))"#,
    ),
    rule(
        "authorization",
        &["earer ", "EARER "],
        r"\b(?:[Bb]earer|BEARER) +([\w.~+/-]*\d[\w.~+/=-]{12,}|[\w.~+/-]{12,}\d[\w.~+/=-]*)",
    ),
    rule(
        "cookie",
        &["Cookie: "],
        r#"Cookie: [\w.-]+=([\w%.+/=-]{12,}[^\r\n"'\\]*)"#,
    ),
    rule(
        "url-password",
        &["://"],
        r#"(?x) \w:// (?: [^\s:/"'<>]* : ( (?: %[0-9A-F]{2} | [^\s/"'<>$\{%\[] ) [^\s/"'<>]* | [A-Za-z][^\s"'<>@]* ) | ([\w-]{20,}) ) @[\w\[]"#,
    ),
    rule(
        "password",
        &[
            "curl ",
            "mysql",
            "docker login",
            "sshpass",
            "redis-cli",
            "IDENTIFIED",
        ],
        r#"(?x) (?: curl\ (?:[^\n|;]*?\ )? (?:-u|--user)\ ["']?[^\s:]+: | mysql\w*\ (?:[^\n|;&]*?\ )? -p | IDENTIFIED\ BY\x20
                  | (?:docker\ login|sshpass)\ (?:[^\n|;&]*?\ )?? -p\x20 | redis-cli\ (?:[^\n|;&]*?\ )? -a\x20 )
                ["']? ([^\s"'$<\[\{\\][^\s"'\\]{2,})"#,
    ),
    rule(
        "image",
        &["iVBORw0KGgo", "/9j/4"],
        r"(?:iVBORw0KGgo|/9j/4)[A-Za-z0-9+/=]{200,}",
    ),
];
