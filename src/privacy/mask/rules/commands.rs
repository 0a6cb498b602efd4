//! Secrets that are given to programs on the command line.

use super::rule::{Rule, chosen_rule, rule, wary_rule};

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

pub static RULES: [Rule; 34] = [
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
    // The empty group passes over Docker's `-p3306:3306`.
    rule(
        "password",
        &["mysql", "mariadb"],
        command!(
            r"(?:mysql|mariadb)(?:dump|admin|import|sh)?\b",
            "-p",
            concat!(r"(?:\d+:\d+()|", argument!(), ")")
        ),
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
            "cqlsh",
            "cypher-shell",
            "-keychain",
            "twine upload",
            "skopeo login",
            "oras login",
        ],
        command!(
            r"(?:(?:docker|podman|registry|az|oc|cf|skopeo|oras) login|sshpass|cqlsh|cypher-shell|-keychain|twine upload|mongo(?:sh|dump|restore|export|import))",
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
        &["sqlcmd", "mosquitto_", "ipmitool", "security import"],
        command!(
            "(?:sqlcmd|mosquitto_[ps]ub|ipmitool|security import)",
            "-P *"
        ),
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
            "secrets create",
            "secrets versions",
            "env add",
            "with-token",
        ],
        r#"(?x) (?:echo|printf) \ (?:-n\ |["']?%s["']?\ )? ["']? (?:\w+:)? ( [^\s"'|]{4,} ) ["']? \ ?\|
                [^\n|]{0,120}?
                (?: password-stdin | sudo\ -S | chpasswd | secrets?\ (?:set|put|create|versions)
                  | env\ add | with-token )"#,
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
        "secret",
        &["secret set", "secret create", "SecureString"],
        command!(
            r"(?:secret (?:set|create)|SecureString\b)",
            r"(?:--body[ =]|-b |--value[ =])"
        ),
    ),
    // Any program that is given a user and then something like a password.
    chosen_rule(
        "password",
        &["-p ", "-P "],
        concat!(
            r" (?:-[uU] |--user(?:name)?[ =])[^\s-]\S* (?:-\w \S+ ){0,2}-[pP] ",
            argument!()
        ),
    ),
    // Programs that take the password by its place, after two other arguments or after one.
    rule(
        "password",
        &[
            "mc alias set",
            "mc config host",
            "mosquitto_passwd",
            "mc admin user",
        ],
        concat!(
            r"(?:mc (?:alias set|config host add) \S+|mc admin user add|mosquitto_passwd(?: -c)? -c?b(?: -c)?) \S+ \S+ ",
            argument!()
        ),
    ),
    rule(
        "password",
        &["rabbitmqctl", "wpa_passphrase", "config http-basic"],
        concat!(
            r"(?:rabbitmqctl (?:add_user|change_password|authenticate_user)|wpa_passphrase|config http-basic\S+) \S+ ",
            argument!()
        ),
    ),
    wary_rule(
        "password",
        &["net user "],
        concat!(r"net user \S+ ", argument!()),
    ),
    rule(
        "password",
        &["> AUTH ", "> auth "],
        concat!(r"\d\]?> (?:AUTH|auth) (?:\w+ )?", argument!()),
    ),
    rule(
        "password",
        &["7z a ", "7z x ", "7z e ", "rar a ", "rar x "],
        command!(r"(?:7z|rar) [axe]\b", "-p"),
    ),
    rule(
        "password",
        &["ssh-keygen"],
        command!("ssh-keygen", "-[NP] "),
    ),
    // HTTPie and others that take `user:password`.
    wary_rule(
        "password",
        &[
            "http -a",
            "https -a",
            "bundle config",
            " --auth",
            " --creds",
            " --user",
        ],
        r#"(?:https? -a |bundle config (?:\S+ ){1,3}| --(?:auth|creds|user)[ =])["']?[\w@.-]+:([^\s"']+)"#,
    ),
    // A token is all that some programs need to log in.
    wary_rule(
        "secret",
        &[" login ", " auth "],
        r"\w (?:login|auth) (?:--relogin )?([A-Za-z0-9_-]{32,})(?:\s|$)",
    ),
    wary_rule("secret", &["nuget push"], command!("nuget push", "-k ")),
    wary_rule(
        "secret",
        &["env add", "secret put", "secret set", "password-stdin"],
        command!("(?:env add|secret put|secret set|password-stdin)", "<<< ?"),
    ),
    // MySQL's option, in a command that is written as a list.
    rule(
        "password",
        &["mysql", "mariadb"],
        r#"(?:mysql|mariadb)\w*["'],[^\n\]]*? ?["']-p([^"'\n]{3,})["']"#,
    ),
    rule(
        "password",
        &["lftp "],
        command!("lftp", "-u ", r#"["']?[^\s,]+,([^\s"']{3,})"#),
    ),
    rule(
        "password",
        &["openssl "],
        command!("openssl (?:enc|aes)", "-[kK] "),
    ),
    // Credentials on their way into a header.
    wary_rule(
        "password",
        &["| base64", "|base64"],
        r#"(?:echo|printf)(?: -n)? ["']?[\w@.-]+:([^\s"'|]+)["']? ?\| ?base64"#,
    ),
    wary_rule(
        "vault-token",
        &["operator unseal"],
        r"operator unseal ([\w+/=]{40,})",
    ),
    rule(
        "password",
        &["freerdp", "signtool", "cmdkey"],
        command!("(?:freerdp|signtool|cmdkey)", "/(?:p|pass)[: ]"),
    ),
    rule(
        "password",
        &["snmpwalk", "snmpget"],
        command!("snmp(?:walk|get)", "-A "),
    ),
    rule(
        "password",
        &["snmpwalk", "snmpget"],
        command!("snmp(?:walk|get)", "-X "),
    ),
];
