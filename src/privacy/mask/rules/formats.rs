//! Secrets in URLs, headers, SQL, calls and files of a known format.

use super::rule::{Rule, rule, wary_rule};

pub static RULES: [Rule; 25] = [
    rule(
        "url-password",
        &["://"],
        r#"(?x) \w:// (?: [^\s:/"'<>]* : ( [^\s/"'<>]+ )
                        | [^\s:/"'<>]+ : ( \d* [A-Za-z+] [^\s"'<>@:]* )
                        | ( [\w-]{20,} ) :? ) @ [\w\[$]"#,
    ),
    // Go's MySQL driver and Oracle's clients.
    rule(
        "url-password",
        &["@tcp(", "@unix("],
        r#"\w:([^\s"'`:]+)@(?:tcp|unix)\("#,
    ),
    rule(
        "url-password",
        &[":thin:", "sqlplus "],
        r#"(?::thin:|sqlplus (?:-\w+ )?)\w+/([^\s"'@]+)@"#,
    ),
    rule(
        "chat-webhook",
        &[".slack.com", "api/webhooks", "webhookb2"],
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|\.office\.com/webhookb2)/([\w/@-]{20,})",
    ),
    rule(
        "authorization",
        &["rization", "RIZATION"],
        r#"(?x) (?i:authorization) [\\"'\]]* [\ \t]* (?:[:=,]|=>) [\ \t\\"'`]*
                (?i:bearer|basic|token|api-?key|bot|key) \ +
                ( [\w.~+/=:-]{6,} ) (?: [^\w\ .~+/=:-] | \ [^a-z] | \ and\b | \ http | \ ?$ )"#,
    ),
    wary_rule(
        "authorization",
        &["rization", "RIZATION"],
        r#"(?i:authorization)[\\"'\]]*[ \t]*(?:[:=,]|=>)[ \t\\"'`]*(?:\w{2,12} )?([\w.~+/=-]{12,})"#,
    ),
    wary_rule(
        "authorization",
        &["Bearer ", "bearer ", "BEARER "],
        r"(?:[Bb]earer|BEARER) +([\w.~+/=-]{12,})",
    ),
    // All of the header from the first long value on: any of its cookies may be the session.
    rule(
        "cookie",
        &["Cookie", "cookie", "COOKIE"],
        r#"(?x) (?i:cookie) [\\"']* (?::\ ?|\ |=) [\\"']* (?: [\w.-]+ = [^\s;"'\\]{0,11} ;\ ? )*
                [\w.-]+ = ( [\w%.+/=:-]{12,}
                (?: ;\ ? [\w.-]+ = [^\s;"'\\]{12,} | ;\ ? [a-z_][\w.-]* = [^\s;"'\\]* )* )"#,
    ),
    rule(
        "password",
        &[
            "IDENTIFIED ",
            "identified by",
            "identified BY",
            "identified with",
            "identified WITH",
        ],
        r#"(?:IDENTIFIED|identified) (?:(?:WITH|with) \w+ )?(?:BY|by) +(?:\\?["']([^\n"'\\]{3,})|(\w{4,});)"#,
    ),
    // A user and a password as two arguments of a call.
    rule(
        "password",
        &[
            "auth=(",
            "auth = (",
            "Auth(",
            "Credential(",
            "Credentials(",
            "getConnection(",
            "PDO($",
            ".login(",
        ],
        r#"(?x) (?: auth\ ?=\ ? | Auth | Credentials? | getConnection | PDO | \.login ) \(
                (?: [^,\n()]+ ,\ ? )?
                ["'] [^"'\n]+ ["'] ,\ ? ["'] ( [^"'\n]{4,} ) ["'] \)"#,
    ),
    rule(
        "password",
        &["WORD FOR "],
        r"SET PASSWORD FOR \S+ ?= ?(?:PASSWORD\()?'([^'\n]{3,})'",
    ),
    wary_rule(
        "cookie",
        &["onid=", "ONID=", "SSID=", ".sid="],
        r"(?:sessionid|SESSIONID|SESSID|\.sid)=([\w%.-]{16,})",
    ),
    wary_rule(
        "secret",
        &["jwt.sign", "jwt.verify", "jwt.encode", "jwt.decode"],
        r#"jwt\.(?:sign|verify|encode|decode)\([^\n]{1,120}?, ?["']([^"'\n]{6,})["']"#,
    ),
    // An OAuth code, or the key of an Azure function.
    wary_rule(
        "secret",
        &["?code=", "&code="],
        r"[?&]code=([\w%/+=-]{32,})",
    ),
    // A line of `.pgpass`.
    rule(
        "password",
        &[":5432", ":5433", ":6432", ":*:*:"],
        r#"[\w*]:(?:[56]43\d|\*):[\w*-]+:[A-Za-z_*][\w*.@-]*:([^\s"'\\]{3,})"#,
    ),
    // The secret that follows an access key's id.
    wary_rule(
        "aws-key",
        &["AKIA"],
        r#"AKIA[A-Z0-9]{16}[ \t,:|/"']+([A-Za-z0-9+/]{40,})"#,
    ),
    rule(
        "image",
        &["iVBORw0KGgo", "/9j/4"],
        r"(?:iVBORw0KGgo|/9j/4)[A-Za-z0-9+/=]{200,}",
    ),
    // Keys that are part of a service's address.
    wary_rule(
        "secret",
        &["infura.io/", "alchemy.com/", "quiknode.pro/", "appid="],
        r"(?:(?:infura\.io|alchemy\.com)/(?:ws/)?v\d/|quiknode\.pro/|[?&]appid=)([\w-]{20,})",
    ),
    // Settings of particular products, whose names tell nothing elsewhere.
    wary_rule(
        "secret",
        &[
            "add-mask::",
            "SONAR_LOGIN",
            "sonar.login",
            "honeycomb-team",
            "user.info=",
        ],
        r#"(?:add-mask::|(?:SONAR_LOGIN|sonar\.login|honeycomb-team|user\.info)["']? ?[:=] ?)["']?([\w:+/=.-]{12,})"#,
    ),
    // Vault's AppRole and Consul's tokens. Elsewhere, a secret's id is its name.
    wary_rule(
        "secret",
        &["secret_id", "SECRET_ID", "SecretID"],
        r#"(?:secret_id|SECRET_ID|SecretID)[ "':=]+([0-9a-f-]{36})\b"#,
    ),
    // Azure's account keys.
    wary_rule(
        "azure-secret",
        &["imaryKey", "keyName"],
        r#"(?:imaryKey|keyName[^\n]{1,80}value)": ?"([A-Za-z0-9+/]{43,}=+)"#,
    ),
    // The users of HAProxy and Redis.
    wary_rule(
        "password",
        &["stats auth ", " on >"],
        r"(?:stats auth \w+:|user \S+ on >)(\S+)",
    ),
    // A line of `/etc/shadow`.
    rule(
        "password-hash",
        &[":99999:"],
        r"\w:(\$\w+\$[^\s:]{20,}):\d+:\d+:99999:",
    ),
    rule(
        "password",
        &["bcrypt.hash"],
        r#"bcrypt\.hash(?:Sync|pw)?\(b?["']([^"'\n]{4,})["']"#,
    ),
    // The words that restore a wallet.
    rule(
        "secret",
        &["_SEED", "PHRASE", "seed phrase", "seedPhrase"],
        r#"(?:_SEED|PHRASE|seed ?[pP]hrase)["':= ]+((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b"#,
    ),
];
