//! Exactly what is replaced, and by which kind.
//!
//! The samples are put together here so that no scanner takes this file for a leak.

use crate::privacy::mask::Masker;

fn noise(length: usize) -> String {
    "a1B2c3D4e5".chars().cycle().take(length).collect()
}

/// What comes before a secret, the secret, what follows it, and the name that it gets.
fn hits() -> Vec<(&'static str, String, &'static str, &'static str)> {
    let bare = |start: &str, length, name| ("", format!("{start}{}", noise(length)), "", name);
    let key = |kind| {
        format!(
            "-----BEGIN {kind}PRIVATE KEY-----\n{}\n-----END {kind}PRIVATE KEY-----",
            noise(64)
        )
    };
    vec![
        ("", key(""), "", "private-key"),
        ("", key("OPENSSH "), "", "private-key"),
        (
            "",
            format!("AKIA{}", noise(16).to_uppercase()),
            "",
            "aws-key",
        ),
        bare("AIza", 35, "google-key"),
        bare("ya29.", 60, "google-key"),
        (
            "",
            format!("dop_v1_{}", "0f".repeat(32)),
            "",
            "digitalocean-token",
        ),
        bare("ghp_", 36, "github-token"),
        bare("github_pat_", 82, "github-token"),
        bare("glpat-", 20, "gitlab-token"),
        bare("npm_", 36, "package-token"),
        bare("pypi-Ag", 70, "package-token"),
        bare("sk-ant-api03-", 90, "model-provider-key"),
        bare("sk-proj-", 90, "model-provider-key"),
        bare("sk-", 48, "model-provider-key"),
        bare("hf_", 34, "model-provider-key"),
        bare("sk_live_", 24, "stripe-key"),
        bare("xoxb-1234-", 24, "slack-token"),
        (
            "https://hooks.slack.com/services/",
            format!("T0/B0/{}", noise(24)),
            "",
            "chat-webhook",
        ),
        (
            "https://discord.com/api/webhooks/",
            format!("123/{}", noise(60)),
            "",
            "chat-webhook",
        ),
        bare("123456789:AA", 33, "telegram-token"),
        (
            "",
            format!("SG.{}.{}", noise(22), noise(43)),
            "",
            "sendgrid-key",
        ),
        ("", format!("eyJ{0}.eyJ{0}.{0}", noise(20)), "", "jwt"),
        (
            "curl -H 'Authorization: Bearer ",
            "opaquevalue".into(),
            "'",
            "authorization",
        ),
        (
            "{\"authorization\": \"Basic ",
            "ZGV2OnB3".into(),
            "\"}",
            "authorization",
        ),
        ("send Bearer ", noise(30), "", "authorization"),
        (
            "postgres://app:",
            "s3cr3t!".into(),
            "@db.example/shop",
            "url-password",
        ),
        ("redis://:", "p@ss".into(), "@cache.example", "url-password"),
        (
            "data:image/png;base64,",
            format!("iVBORw0KGgo{}", noise(300)),
            "",
            "image",
        ),
        ("export DB_PASSWORD=", "swordfish".into(), "", "secret"),
        (
            "AWS_SECRET_ACCESS_KEY=",
            format!("{0}/{0}", noise(20)),
            "",
            "secret",
        ),
        ("{\"apiKey\": \"", noise(16), "\"}", "secret"),
        ("client_secret = '", noise(16), "'", "secret"),
        ("password: ", "swordfish".into(), "\n", "secret"),
        ("login --token ", noise(20), " --quiet", "secret"),
        (
            "https://api.example/?access_token=",
            noise(20),
            "&page=2",
            "secret",
        ),
        (
            "",
            format!("-----BEGIN PRIVATE KEY-----\n{0}\n{0}", noise(64)),
            "",
            "private-key",
        ),
        (
            "",
            format!("{0}\n{0}\nAb==\n-----END PRIVATE KEY-----", noise(64)),
            "",
            "private-key",
        ),
        bare("LS0tLS1CRUdJTiBS", 60, "private-key"),
        (
            "{\"log\":\"a\\n",
            format!("ghp_{}", noise(36)),
            "\"}",
            "github-token",
        ),
        (
            "\x1b[32m",
            format!("sk-ant-{}", noise(36)),
            "\x1b[0m",
            "model-provider-key",
        ),
        ("Authorization: ", noise(30), "", "authorization"),
        (
            "postgres://me@server:",
            "%21pw".into(),
            "@db/shop",
            "url-password",
        ),
        (
            "postgres://app:",
            "ab/cd".into(),
            "@db/shop",
            "url-password",
        ),
        (
            "https://",
            noise(24),
            "@git.example/shop.git",
            "url-password",
        ),
        (
            "curl -sS -u admin:",
            "swordfish".into(),
            " https://example.com",
            "password",
        ),
        ("mysql -uroot -p", "swordfish".into(), " shop", "password"),
        ("docker login -u me -p ", "swordfish".into(), "", "password"),
        ("IDENTIFIED BY '", "swordfish".into(), "';", "password"),
        (
            "CREATE USER a WITH PASSWORD '",
            "swordfish".into(),
            "';",
            "secret",
        ),
        ("DB_PASSWORD_2=", "-ab&(c9".into(), "", "secret"),
        ("${DB_PASSWORD:-", "swordfish".into(), "}", "secret"),
        (
            "POSTGRES_PASSWORD: ",
            "sword_fish".into(),
            " # local",
            "secret",
        ),
        ("Secret Key: ", noise(24), "", "secret"),
        ("curl -H 'Cookie: session=", noise(24), "'", "cookie"),
        ("DB_PASSWORD=", "SWORDFISH".into(), "", "secret"),
        ("STRIPE_KEY=", noise(24), "", "secret"),
        ("API_KEY_PROD: str = \"", noise(24), "\"", "secret"),
        ("- name: DB_PASSWORD\n  value: ", noise(16), "", "secret"),
        ("<password>", noise(16), "</password>", "secret"),
        ("define('DB_PASS', '", noise(16), "');", "secret"),
        ("Server=db;Pwd=", "sw0rdfish".into(), ";", "secret"),
    ]
}

const NEAR_MISSES: &[&str] = &[
    "-----BEGIN PUBLIC KEY-----",
    "AKIAEXAMPLE and ASIAN markets",
    "if pem.startswith(\"-----BEGIN PRIVATE KEY-----\"):\n    return load(pem)",
    "privateKey: Uint8Array,",
    "password: SecretStr\n",
    "self.password = new_password\n",
    "token = oauth2_token",
    "API_KEY=process.env.API_KEY",
    "TOKEN=read_token(path)",
    "CACHE_KEY=user_profile_v2",
    "credentials: \"same-origin\"",
    "getpass(\"Password:\") or os.getenv(\"X\")",
    "--password PASSWORD   the database's",
    "\"jsonwebtoken\": \"^9.0.2-beta\"",
    "PWD=/home/dev/shop2",
    "curl -u \"$USER:$PASSWORD\" https://example.com",
    "ghp_short",
    "task-scheduler-configuration-for-the-nightly-run",
    "pip install sk-learn",
    "npm_config_registry",
    "the bearer of bad news",
    "Authorization: Bearer $TOKEN",
    "https://example.com:8080/a@b",
    "ssh://git@git.example/shop.git",
    "postgres://app:${DB_PASSWORD}@db",
    "token = next_token(stream)",
    "let token = self.token;",
    "password: String,",
    "def login(password=None):",
    "if password == other:",
    "max_tokens = 100000000",
    "API_KEY=$OPENAI_API_KEY",
    "api_key = os.environ[\"API_KEY\"]",
    "\"password\": \"<your password>\"",
    "primary_key = \"customer_id\"",
    "12 tests passed: everything",
    "commit 3f2a91c07d5e4b6a8c9d0e1f2a3b4c5d6e7f8091",
];

#[test]
fn each_secret_is_replaced_alone_and_inside_other_text() {
    for (before, secret, after, name) in hits() {
        for (left, right) in [("", ""), ("앞 줄\nsee ", " and\n뒤")] {
            let text = format!("{left}{before}{secret}{after}{right}");
            assert_eq!(
                Masker::default().mask(&text),
                format!("{left}{before}[masked:{name}]{after}{right}")
            );
        }
    }
}

#[test]
fn near_misses_are_left_alone() {
    for text in NEAR_MISSES {
        assert_eq!(Masker::default().mask(text), *text);
    }
}
