//! Secrets that are given to programs on the command line.

use super::{Rule, rule, wary_rule};

/// A shell word, with its content as a group.
macro_rules! argument {
    () => {
        r#"(?:\\?"([^\n"\\]{3,})\\?"|'([^\n']{3,})'|([^\s"'`\\;|<>-][^\s"'`\\;|]{2,}))"#
    };
}

/// A program, any other arguments, and then the option that takes a secret.
macro_rules! command {
    ($program:literal, $option:literal) => {
        command!($program, $option, argument!())
    };
    ($program:literal, $option:literal, $value:expr) => {
        concat!(
            $program,
            r"(?:[^\n|;&]|[;&][^\s&]|; \w+=|\\\r?\n)*?[ \t]",
            $option,
            $value
        )
    };
}

pub static RULES: [Rule; 16] = [
    wary_rule(
        "cookie",
        &["curl "],
        command!("curl", "-b ", r#"["']?[\w.-]+=([^\s"'\\]{12,})"#),
    ),
    rule(
        "password",
        &["curl "],
        command!(
            "curl",
            r"(?:-[a-zA-Z]*[uU] ?|--(?:proxy-)?user[ =])",
            r#"["']?(?:[^\s:"'/]*:([^\s"'`\\]{3,})|(\w{20,}):)"#
        ),
    ),
    rule(
        "password",
        &["mysql", "mariadb"],
        command!(r"(?:mysql|mariadb)(?:dump|admin|import|sh)?\b", "-p"),
    ),
    rule(
        "password",
        &[
            "docker login",
            "podman login",
            "registry login",
            "az login",
            "oc login",
            "cf login",
            "sshpass",
            "mongo",
        ],
        command!(
            r"(?:(?:docker|podman|registry|az|oc|cf) login|sshpass|mongo(?:sh|dump|restore|export|import))",
            "-p +"
        ),
    ),
    rule(
        "password",
        &["redis-cli"],
        command!("redis-cli", "(?:-a|--pass|AUTH|auth) +"),
    ),
    rule(
        "password",
        &["sqlcmd", "mosquitto_"],
        command!("(?:sqlcmd|mosquitto_[ps]ub)", "-P +"),
    ),
    rule(
        "password",
        &[
            "ldapsearch",
            "ldapadd",
            "ldapmodify",
            "ldapdelete",
            "ldapwhoami",
        ],
        command!("ldap(?:search|add|modify|delete|whoami)", "-w +"),
    ),
    rule(
        "password",
        &["htpasswd"],
        concat!(r"htpasswd -\w*b\w* +(?:[^\s|>]+ +){1,2}", argument!()),
    ),
    rule(
        "password",
        &["pass:"],
        r#"-pass(?:in|out|word)? +["']?pass:([^\s"']{3,})"#,
    ),
    rule(
        "password",
        &["SecureString"],
        concat!("ConvertTo-SecureString +(?:-String +)?", argument!()),
    ),
    // A password that is piped into a command.
    rule(
        "password",
        &[
            "password-stdin",
            "sudo -S",
            "chpasswd",
            "secret set",
            "secret put",
            "secret create",
            "with-token",
        ],
        r#"(?x) (?:echo|printf) \ (?:-n\ )? ["']? (?:\w+:)? ( [^\s"'|]{4,} ) ["']? \ ?\|
                [^\n|]{0,120}?
                (?: password-stdin | sudo\ -S | chpasswd | secret\ (?:set|put|create) | with-token )"#,
    ),
    rule("password", &["zip -"], command!(r"\b(?:un)?zip", "-P +")),
    rule(
        "password",
        &["smbclient"],
        command!("smbclient", "-U ?", r#"["']?[^\s%]+%([^\s"']{3,})"#),
    ),
    wary_rule(
        "vault-token",
        &["vault login"],
        r"vault login (?:token=)?([\w.-]{16,})",
    ),
    rule(
        "password",
        &["rabbitmqctl"],
        concat!(
            r"rabbitmqctl (?:add_user|change_password) \S+ ",
            argument!()
        ),
    ),
    rule(
        "secret",
        &["secret set", "secret create", "SecureString"],
        command!(
            r"(?:secret (?:set|create)|SecureString\b)",
            r"(?:--body[ =]|-b |--value[ =])"
        ),
    ),
];
