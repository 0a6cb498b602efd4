//! The shapes of providers' keys and tokens.
//!
//! A shape is only looked for in what [`long_words`](crate::privacy::mask::long_words) finds.

use crate::privacy::mask::pattern::Pattern;

/// The shape of one provider's tokens.
pub struct Shape {
    pub kind: &'static str,
    /// Every match contains one of these. They have three bytes or more.
    pub triggers: &'static [&'static str],
    pub pattern: Pattern,
}

const fn shape(
    kind: &'static str,
    triggers: &'static [&'static str],
    pattern: &'static str,
) -> Shape {
    Shape {
        kind,
        triggers,
        pattern: Pattern::new(pattern),
    }
}

pub static SHAPES: [Shape; 85] = [
    // Clouds and hosting.
    shape("aws-key", &["AKIA", "ASIA"], r"A[KS]IA[A-Z0-9]{16}\b"),
    shape(
        "aws-key",
        &["ABSK", "bedrock-api-key-"],
        r"(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/=]{80,}",
    ),
    shape(
        "google-key",
        &["AIza", "ya29.", "GOCSPX-"],
        r"AIza[\w-]{35,}|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{24,}",
    ),
    shape("google-key", &["1//0"], r"1//0[\w-]{40,}"),
    shape(
        "azure-secret",
        &["7Q~", "8Q~"],
        r"[\w~.-]{3}[78]Q~[\w~.-]{31,}",
    ),
    shape("alibaba-key", &["LTAI"], r"LTAI[A-Za-z0-9]{20}\b"),
    shape("digitalocean-token", &["_v1_"], r"do[opr]_v1_[a-f0-9]{64}"),
    shape(
        "fly-token",
        &["fo1_", "fm1a_", "fm1r_", "fm2_"],
        r"fo1_[\w-]{40,}|fm(?:1[ar]|2)_[\w+/=-]{80,}",
    ),
    shape("heroku-key", &["HRKU-"], r"HRKU-[\w-]{30,}"),
    shape("netlify-token", &["nfp_"], r"nfp_[A-Za-z0-9]{30,}"),
    shape("render-key", &["rnd_"], r"rnd_[A-Za-z0-9]{26,}"),
    shape(
        "vercel-token",
        &["vcp_", "vck_"],
        r"vc[pk]_[A-Za-z0-9]{40,}",
    ),
    shape("openshift-token", &["sha256~"], r"sha256~[\w-]{43}"),
    shape("tailscale-key", &["tskey-"], r"tskey-[\w-]{16,}"),
    shape(
        "terraform-token",
        &[".atlasv1."],
        r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{50,}",
    ),
    shape("pulumi-token", &["pul-"], r"pul-[a-f0-9]{40}"),
    // Secret stores.
    shape(
        "vault-token",
        &["hvs.", "hvb.", "hvr."],
        r"hv[sbr]\.[\w-]{20,}",
    ),
    shape(
        "age-key",
        &["AGE-SECRET-KEY-"],
        r"AGE-SECRET-KEY-[A-Z0-9-]{40,}",
    ),
    shape("1password-token", &["ops_eyJ"], r"ops_eyJ[\w+/=-]{40,}"),
    shape(
        "1password-token",
        &["A3-"],
        r"A3-[A-Z0-9]{6}-[A-Z0-9-]{11,12}(?:-[A-Z0-9]{5}){3}",
    ),
    shape(
        "doppler-token",
        &["dp."],
        r"dp\.(?:pt|st|sa|ct|scim|audit)\.(?:[\w-]+\.)?[A-Za-z0-9]{40,}",
    ),
    // Code and packages.
    shape(
        "github-token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    ),
    shape(
        "gitlab-token",
        &[
            "glpat-",
            "glrt-",
            "gldt-",
            "glptt-",
            "glcbt-",
            "gloas-",
            "glsoat-",
            "glagent-",
            "glft-",
            "GR1348941",
        ],
        r"(?:gl(?:pat|rt|dt|ptt|cbt|oas|soat|agent|ft)-|GR1348941)[\w.-]{19,}[\w-]",
    ),
    shape(
        "atlassian-token",
        &["ATATT", "ATCTT", "ATBB"],
        r"AT(?:[AC]TT|BB)[\w=-]{28,}",
    ),
    shape(
        "package-token",
        &["npm_", "pypi-Ag", "rubygems_", "CLOJARS_"],
        r"(?:npm|rubygems|CLOJARS)_[A-Za-z0-9]{36,}|pypi-Ag[\w-]{50,}",
    ),
    shape("docker-token", &["dckr_"], r"dckr_[po]at_[\w-]{20,}"),
    shape(
        "docker-token",
        &["eyJhdXRocyI6"],
        r"eyJhdXRocyI6[A-Za-z0-9+/=]{40,}",
    ),
    shape(
        "artifactory-token",
        &["AKCp", "cmVmdGtu"],
        r"(?:AKCp|cmVmdGtu)[A-Za-z0-9]{50,}",
    ),
    shape(
        "circleci-token",
        &["CCIPAT_", "CCIPRJ_"],
        r"CCIP(?:AT|RJ)_\w{40,}",
    ),
    shape("buildkite-token", &["bkua_"], r"bkua_[A-Za-z0-9]{40,}"),
    shape(
        "sonar-token",
        &["squ_", "sqp_", "sqa_"],
        r"sq[upa]_[a-f0-9]{40}",
    ),
    shape("sourcegraph-token", &["sgp_"], r"sgp_\w{40,}"),
    // Models.
    shape(
        "model-provider-key",
        &["sk-"],
        r"sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}[\w-]*",
    ),
    shape(
        "model-provider-key",
        &["hf_", "gsk_", "xai-", "pplx-", "r8_"],
        r"(?:hf_|gsk_|xai-|pplx-|r8_)[A-Za-z0-9]{30,}",
    ),
    shape(
        "model-provider-key",
        &["nvapi-", "tvly-", "pcsk_", "lsv2_"],
        r"(?:nvapi-|tvly-|pcsk_|lsv2_)[\w-]{30,}",
    ),
    // Databases.
    shape(
        "supabase-key",
        &["sbp_", "sb_secret_"],
        r"sbp_(?:v0_|oauth_)?[A-Za-z0-9]{32,}|sb_secret_[\w-]{20,}",
    ),
    shape(
        "planetscale-token",
        &["pscale_"],
        r"pscale_(?:tkn|pw|oauth)_[\w=.-]{30,}",
    ),
    shape("neon-key", &["napi_"], r"napi_[A-Za-z0-9]{50,}"),
    shape("databricks-token", &["dapi"], r"dapi[a-f0-9]{32}(?:-\d)?"),
    // Monitoring.
    shape("sentry-token", &["sntry"], r"sntry[suai]_[\w+/=]{30,}"),
    shape(
        "posthog-key",
        &["phx_", "phs_", "phc_"],
        r"ph[xsc]_[A-Za-z0-9]{30,}",
    ),
    shape(
        "grafana-token",
        &["glsa_", "glc_", "eyJrIjoi"],
        r"(?:glsa_|glc_|eyJrIjoi)[\w+/=]{32,}",
    ),
    shape(
        "new-relic-key",
        &["NRAK-", "NRII-", "NRAA-"],
        r"NR(?:AK|II|AA)-[\w-]{27,}",
    ),
    shape(
        "dynatrace-token",
        &["dt0c01."],
        r"dt0c01\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}",
    ),
    // Payments.
    shape(
        "stripe-key",
        &["k_live_", "k_test_", "k_prod_", "whsec_"],
        r"(?:[sr]k_(?:live|test|prod)_|whsec_)[A-Za-z0-9]{16,}",
    ),
    shape(
        "shopify-token",
        &["shpat_", "shpca_", "shppa_", "shpss_"],
        r"shp(?:at|ca|pa|ss)_[A-Za-z0-9]{32,}",
    ),
    shape(
        "square-token",
        &["sq0atp-", "sq0csp-"],
        r"sq0(?:atp|csp)-[\w-]{22,}",
    ),
    // Chat and mail.
    shape(
        "slack-token",
        &["xox", "xapp-"],
        r"(?:xox[abcdeoprs]|xapp)-\d[\w-]{9,}",
    ),
    shape("telegram-token", &[":AA"], r"(?:bot)?\d{8,10}:AA[\w-]{32,}"),
    shape(
        "twilio-key",
        &[
            "SK0", "SK1", "SK2", "SK3", "SK4", "SK5", "SK6", "SK7", "SK8", "SK9", "SKa", "SKb",
            "SKc", "SKd", "SKe", "SKf",
        ],
        r"SK[a-f0-9]{32}\b",
    ),
    shape("sendgrid-key", &["SG."], r"SG\.[\w-]{20,}\.[\w-]{40,}"),
    shape("mailgun-key", &["key-"], r"key-[a-f0-9]{32}\b"),
    shape("mailchimp-key", &["-us"], r"[a-f0-9]{32}-us\d{1,2}\b"),
    shape(
        "brevo-key",
        &["xkeysib-", "xsmtpsib-"],
        r"x(?:key|smtp)sib-[\w-]{60,}",
    ),
    shape(
        "resend-key",
        &["re_"],
        r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b",
    ),
    // Other services.
    shape(
        "linear-key",
        &["lin_api_", "lin_oauth_"],
        r"lin_(?:api|oauth)_[A-Za-z0-9]{30,}",
    ),
    shape(
        "notion-token",
        &["ntn_", "secret_"],
        r"ntn_[A-Za-z0-9]{40,}|secret_[A-Za-z0-9]{43}\b",
    ),
    shape("figma-token", &["figd_"], r"figd_[\w-]{36,}"),
    shape(
        "airtable-token",
        &["pat"],
        r"pat[A-Za-z0-9]{14}\.[a-f0-9]{64}",
    ),
    shape(
        "postman-key",
        &["PMAK-"],
        r"PMAK-[A-Za-z0-9]{24}-[A-Za-z0-9]{34}",
    ),
    shape(
        "hubspot-token",
        &["pat-na", "pat-eu"],
        r"pat-(?:na|eu)\d-[a-f0-9-]{36}",
    ),
    shape(
        "mapbox-token",
        &["sk.eyJ"],
        r"sk\.eyJ[\w-]{20,}\.[\w-]{16,}",
    ),
    shape(
        "azure-secret",
        &["JQQJ99"],
        r"[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{26,}",
    ),
    shape(
        "discord-token",
        &["MTA", "MTE", "MTI", "MTM", "MTQ"],
        r"MT[AEIMQ][\w-]{21,23}\.[\w-]{6}\.[\w-]{27,}",
    ),
    shape("facebook-token", &["EAA"], r"EAA[B-Z][A-Za-z0-9]{90,400}\b"),
    shape(
        "shippo-token",
        &["shippo_"],
        r"shippo_(?:live|test)_[a-f0-9]{40}",
    ),
    shape(
        "flutterwave-key",
        &["FLWSECK"],
        r"FLWSECK(?:_TEST)?-[a-h0-9]{32}-X",
    ),
    shape(
        "plaid-token",
        &["access-"],
        r"access-(?:sandbox|development|production)-[a-f0-9-]{36}",
    ),
    shape("prefect-key", &["pnu_", "pnb_"], r"pn[ub]_[A-Za-z0-9]{36}"),
    shape("api-key", &["sk_"], r"sk_[A-Za-z0-9]{32,}"),
    shape("package-token", &["oy2"], r"oy2[a-z0-9]{43}\b"),
    shape(
        "docker-token",
        &["SWMTKN-", "SWMKEY-"],
        r"SWM(?:TKN|KEY)-1-[\w+/-]{40,}",
    ),
    shape("adobe-secret", &["p8e-"], r"p8e-[\w-]{32}"),
    shape(
        "duffel-token",
        &["duffel_"],
        r"duffel_(?:test|live)_[\w=-]{43}",
    ),
    shape("easypost-key", &["EZAK", "EZTK"], r"EZ[AT]K[A-Za-z0-9]{54}"),
    shape("readme-key", &["rdme_"], r"rdme_[a-z0-9]{70}"),
    shape("dropbox-token", &["sl."], r"sl\.(?:u\.)?[\w-]{130,}"),
    shape("typeform-token", &["tfp_"], r"tfp_[A-Za-z0-9]{40}\w+"),
    shape("contentful-token", &["CFPAT-"], r"CFPAT-[\w-]{40,}"),
    shape("aiven-password", &["AVNS_"], r"AVNS_[\w-]{15,}"),
    shape("yandex-key", &["AQVN"], r"AQVN[\w-]{35,38}\b"),
    shape("firebase-key", &[":APA91"], r"[\w-]{7,}:APA91[\w-]{100,}"),
    shape(
        "cloudflare-token",
        &["eyJhIjoi"],
        r"eyJhIjoi[A-Za-z0-9+/=]{100,}",
    ),
    shape(
        "jwt",
        &["eyJ"],
        r"eyJ[\w-]{8,}\.(?:eyJ[\w-]{4,}\.[\w-]*|[\w-]*(?:\.[\w-]{16,}){3})",
    ),
    // `-----BEGIN` in base64, as Kubernetes keeps keys.
    shape(
        "private-key",
        &["LS0tLS1CRUdJT"],
        r"LS0tLS1CRUdJT[A-Za-z0-9+/=]{20,}",
    ),
];
