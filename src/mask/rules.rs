//! What a secret looks like.

/// A kind of secret. The pattern's first group, or else its whole match, is replaced.
pub struct Rule {
    pub name: &'static str,
    /// Every match contains one of these, on its first line. They are what the fast scan looks for.
    pub triggers: &'static [&'static str],
    pub pattern: &'static str,
}

const fn rule(name: &'static str, triggers: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { name, triggers, pattern }
}

pub const RULES: &[Rule] = &[
    rule(
        "private-key",
        &["PRIVATE KEY"],
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?s:.)*?(?:-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----|\z)",
    ),
    rule("aws-key", &["AKIA", "ASIA"], r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    rule("google-key", &["AIza", "ya29.", "GOCSPX-"], r"\b(?:AIza[\w-]{35,}|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{24,})"),
    rule("digitalocean-token", &["_v1_"], r"\bdo[opr]_v1_[a-f0-9]{64}"),
    rule(
        "github-token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "b_pat_"],
        r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    ),
    rule("gitlab-token", &["glpat-", "glrt-"], r"\bgl(?:pat|rt)-[\w.-]{20,}"),
    rule("package-token", &["npm_", "pypi-Ag"], r"\b(?:npm_[A-Za-z0-9]{36,}|pypi-Ag[\w-]{50,})"),
    rule(
        "model-provider-key",
        &["sk-", "hf_", "gsk_", "xai-"],
        r"\b(?:sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}[\w-]*|(?:hf_|gsk_|xai-)[A-Za-z0-9]{30,})",
    ),
    rule("stripe-key", &["k_live_", "k_test_", "whsec_"], r"\b(?:[sr]k_(?:live|test)_|whsec_)[A-Za-z0-9]{16,}"),
    rule("slack-token", &["xox", "xapp-"], r"\b(?:xox[abeoprs]|xapp)-\d[\w-]{9,}"),
    rule(
        "chat-webhook",
        &["hooks.slack", "hooks/"],
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
    ),
    rule("telegram-token", &[":AA"], r"\d{8,10}:AA[\w-]{32,}"),
    rule("sendgrid-key", &["SG."], r"\bSG\.[\w-]{20,}\.[\w-]{40,}"),
    rule("jwt", &["eyJ"], r"\beyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*"),
    rule(
        "authorization",
        &["rization", "RIZATION"],
        r#"(?:[Aa]uthorization|AUTHORIZATION)[\\"']*[ \t]*[:=,][ \t\\"']*(?i:bearer|basic|token) +([\w.~+/=-]{6,})"#,
    ),
    rule(
        "authorization",
        &["earer ", "EARER "],
        r"\b(?:[Bb]earer|BEARER) +([\w.~+/-]*\d[\w.~+/=-]{12,}|[\w.~+/-]{12,}\d[\w.~+/=-]*)",
    ),
    rule("url-password", &["://"], r#"\w://[^\s:/@"'<>]*:([^\s/"'<>$\{%\[][^\s/"'<>]*)@[\w\[]"#),
    rule("image", &["iVBORw0KGgo", "/9j/4"], r"(?:iVBORw0KGgo|/9j/4)[A-Za-z0-9+/=]{200,}"),
];
