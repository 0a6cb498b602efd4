//! Secrets in URLs, headers, SQL, calls and files of a known format.

use super::{Rule, rule, wary_rule};

pub static RULES: [Rule; 19] = [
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
        &[".slack.com", "webhook"],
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
    // `login: kim / …`.
    wary_rule(
        "password",
        &["tials: ", "reds: ", "ogin: ", "ogin with", "ogin as"],
        r"(?:tials:|reds:|ogin:|ogin with|ogin as) [\w@.-]+ / ([^\s,]+)",
    ),
    // Google shows an app password in four groups, and it is pasted that way.
    rule(
        "password",
        &["PASSWORD=", "PASS="],
        r"PASS(?:WORD)?=([a-z]{4}(?: [a-z]{4}){3})\b",
    ),
    // A line of `.pgpass`.
    rule(
        "password",
        &[":5432", ":5433", ":6432", ":*:"],
        r#"[\w*]:(?:[56]43\d|\*):[\w*-]+:[\w*.@-]+:([^\s"'\\]{3,})"#,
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
];
