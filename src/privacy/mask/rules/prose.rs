//! Passwords that people tell each other, in English and in a few other languages.

use super::rule::{Rule, chosen_rule, wary_rule, word_rule};

pub static RULES: [Rule; 8] = [
    // `login: kim / …`.
    wary_rule(
        "password",
        &[
            "tials: ",
            "reds: ",
            "ogin: ",
            "in with ",
            "in as ",
            "tials are",
            "reds are",
            "ogin is",
        ],
        r"(?:tials|reds|ogin| in)(?::| with| as| are| is) `?[a-z][\w@.-]*`?(?: / |[/:])`?([^\s,`/:]+)(?:[\s,`]|$)",
    ),
    // A plain word counts only where it ends the clause.
    word_rule(
        "password",
        &["assword is ", "assphrase is ", "assword for "],
        r"(?x) [Pp]ass(?:word|phrase) (?: \ is (?:\ now|\ just|\ still)? | \ for (?:\ [\w@.-]+){1,4} (?:\ is|:) )
               \ (\w+) (?: [,.] (?:\s|$) | \ (?:and|but|btw)\b | \r?\n | $ )",
    ),
    word_rule(
        "password",
        &[" password "],
        r"(?x) \b (?:as|user|username|login) \ [\w@.-]+ ,? (?:\ with|\ and)? (?:\ the)? \ password
               \ (\w+) (?: [,.] (?:\s|$) | \ (?:and|but)\b | \r?\n | $ )",
    ),
    wary_rule(
        "password",
        &[
            "asswort",
            "ennwort",
            "ontrase",
            "senha",
            "Senha",
            "de passe",
            "achtwoord",
        ],
        r#"(?x) (?: [Pp]asswort | [Kk]ennwort | [Cc]ontrase\S{1,2}a | [Ss]enha | de\ passe | [Ww]achtwoord )
                (?: \ ?[:=] | \ (?:ist|lautet|es|est|is|\xC3\xA9) :? ) \ * ["'`]? ([!\#-&*+\--_a-~]{6,})"#,
    ),
    // Chinese. The triggers with a `\` are for escaped text.
    wary_rule(
        "password",
        &[
            "密码", "密碼", "密钥", r"密\u", r"\u5bc6", r"\u5bC6", r"\u5Bc6", r"\u5BC6",
        ],
        r#"密(?:码|碼|钥)(?:是|为|：|:|=| )+["'`]?([!#-&*+\--_a-~]{6,})"#,
    ),
    // An email address and its password.
    wary_rule(
        "password",
        &[
            ".com / ",
            ".org / ",
            ".net / ",
            ".io / ",
            ".dev / ",
            ".test / ",
            ".local / ",
        ],
        r"@[\w.-]+ / ([^\s,`/]+)",
    ),
    wary_rule(
        "password",
        &["as the pass", "as my pass", "is the pass", "is my pass"],
        r#"([^\s"'`]+)["'`]? [ai]s (?:the|my) pass(?:word|phrase)(?:[,.]| and| for|\r?\n|$)"#,
    ),
    chosen_rule(
        "password",
        &[" pass ", " pass:", " Pass:", " pwd "],
        r"(?i:user(?:name)?)[: ]+[\w@.-]+,? (?:and )?(?:[Pp]ass|pwd)[: ]+([^\s,}]+)",
    ),
];
