//! The usage report, asked of the fleet's table. Whatever a person typed is a bound parameter.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::config::{SinkKind, SinkSettings};
use crate::http::Failure;
use crate::http::clickhouse::{self as server, Server};
use crate::report::usage::{Key, Usage};
use crate::report::{Filter, NONE, Totals, Unpriced};

const MAX_ROWS: usize = 200_000;
const TIME_LIMIT: Duration = Duration::from_secs(300);
const ROOT: &str = "if(root_session_id = '', session_id, root_session_id)";
const SUMS: [&str; 7] = [
    "count()",
    "sum(input)",
    "sum(cache_read)",
    "sum(cache_write)",
    "sum(output)",
    "sum(reasoning)",
    "sum(ifNull(cost_usd, 0))",
];

/// A question for the fleet's table.
pub struct Question<'a> {
    pub by: &'a [Key],
    pub filter: &'a Filter,
    /// The start of a session's id.
    pub session: Option<&'a str>,
    pub zone: &'a TimeZone,
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Vec<String>>,
}

pub fn usage(settings: &SinkSettings, question: &Question) -> Result<Usage> {
    ensure!(
        settings.kind == SinkKind::Clickhouse,
        "only a `clickhouse` sink can be asked, and it is not one"
    );
    let (
        server,
        table,
        Question {
            by,
            filter,
            session,
            zone,
        },
    ) = (
        Server::new(settings)?,
        crate::sinks::clickhouse::table(settings),
        question,
    );
    let (mut conditions, mut bound) = (vec!["kind = 'usage'".to_owned()], Vec::new());
    if by.iter().any(|key| key.is_time()) {
        let name = zone
            .iana_name()
            .context("this machine's time zone has no name. Add --timezone, such as Asia/Seoul")?;
        bound.push(("zone", name.to_owned()));
    }
    let mut models = None;
    if filter.model.is_some() {
        let known = ask(
            &server,
            &format!("SELECT DISTINCT model FROM {table} WHERE kind = 'usage'"),
            &[],
        )?;
        let wanted: Vec<_> = known
            .iter()
            .flatten()
            .filter(|model| filter.admits_model(model))
            .collect();
        models = Some(serde_json::to_string(&wanted)?);
    }
    let name = |name: &Option<String>| {
        name.as_ref().map(|name| {
            if name == NONE {
                String::new()
            } else {
                name.clone()
            }
        })
    };
    for (parameter, value, condition) in [
        (
            "since",
            filter.since.map(|time| time.0.to_string()),
            "time >= fromUnixTimestamp64Milli({since:Int64})",
        ),
        (
            "until",
            filter.until.map(|time| time.0.to_string()),
            "time < fromUnixTimestamp64Milli({until:Int64})",
        ),
        (
            "project",
            name(&filter.project),
            "lower(project) = lower({project:String})",
        ),
        (
            "branch",
            name(&filter.branch),
            "lower(branch) = lower({branch:String})",
        ),
        (
            "agent",
            filter.agent.map(|agent| agent.as_str().into()),
            "agent = {agent:String}",
        ),
        (
            "models",
            models,
            "has(JSONExtract({models:String}, 'Array(String)'), model)",
        ),
        (
            "session",
            session.map(str::to_owned),
            &format!("startsWith({ROOT}, {{session:String}})"),
        ),
    ] {
        conditions.extend(value.is_some().then(|| condition.to_owned()));
        bound.extend(value.map(|value| (parameter, value)));
    }
    let keys = by
        .iter()
        .map(|&key| expression(key))
        .collect::<Result<Vec<_>>>()?;
    let unpriced = [
        "isNull(cost_usd)",
        "if(isNull(cost_usd), model, '')",
        "if(isNull(cost_usd), tier, '')",
    ];
    let groups = [&keys[..], &unpriced].concat();
    // As text, since a server's settings decide whether its JSON has large numbers in quotes.
    let columns: Vec<_> = groups
        .iter()
        .chain(&SUMS)
        .map(|column| format!("toString({column})"))
        .collect();
    let (columns, conditions, groups) = (
        columns.join(", "),
        conditions.join(" AND "),
        groups.join(", "),
    );
    let sql = format!(
        "SELECT {columns} FROM {table} FINAL WHERE {conditions} GROUP BY {groups} LIMIT {}",
        MAX_ROWS + 1
    );
    let rows = ask(&server, &sql, &bound)?;
    ensure!(
        rows.len() <= MAX_ROWS,
        "the report has over {MAX_ROWS} rows. Narrow it with --since, or group by less"
    );
    fold(by, &rows).context("its answer is not a usage report. Check its `url` and `table`")
}

fn expression(key: Key) -> Result<&'static str> {
    Ok(match key {
        Key::Hour => "formatDateTime(time, '%Y-%m-%dT%H:00', {zone:String})",
        Key::Day => "toDate(time, {zone:String})",
        Key::Week => "toMonday(time, {zone:String})",
        Key::Month => "left(toString(toStartOfMonth(time, {zone:String})), 7)",
        Key::Model | Key::Agent | Key::Project | Key::Branch | Key::User | Key::Team => key.name(),
        Key::Host => "if(host = '', host_id, host)",
        Key::Session => ROOT,
        Key::Turn => "turn_id",
        Key::Block => bail!(
            "a billing window belongs to one account, so `--by block` works only without --from"
        ),
    })
}

fn ask(server: &Server, sql: &str, bound: &[(&str, String)]) -> Result<Vec<Vec<String>>> {
    // The server reads a parameter as it reads a field of tab-separated text.
    let escaped = |value: &str| {
        value
            .replace('\\', "\\\\")
            .replace('\t', "\\t")
            .replace('\n', "\\n")
    };
    let bound: Vec<_> = bound
        .iter()
        .map(|(name, value)| (format!("param_{name}"), escaped(value)))
        .collect();
    let mut parameters: Vec<_> = bound
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str()))
        .collect();
    parameters.push(("default_format", "JSONCompact"));
    let request = server
        .post(&parameters)
        .timeout(TIME_LIMIT)
        .body(sql.to_owned());
    let body = server::exchange(request).map_err(|trouble| match trouble.failure {
        Failure::Retry { reason, .. } | Failure::Paused(reason) | Failure::Refused(reason) => {
            anyhow!(reason)
        }
    })?;
    let answer = serde_json::from_slice::<Answer>(&body).ok();
    Ok(answer
        .context("its answer is cut short or not ClickHouse's. Check its `url`")?
        .data)
}

fn fold(by: &[Key], rows: &[Vec<String>]) -> Option<Usage> {
    let (mut groups, mut unpriced) = (BTreeMap::<_, Totals>::new(), BTreeMap::<_, Totals>::new());
    for row in rows {
        let (keys, [is_unpriced, model, tier, counts @ .., cost]) =
            row.split_at_checked(by.len())?
        else {
            return None;
        };
        let counts: Vec<u64> = counts
            .iter()
            .map(|count| count.parse().ok())
            .collect::<Option<_>>()?;
        let [requests, input, cache_read, cache_write, output, reasoning] =
            counts.try_into().ok()?;
        let (cost_usd, unpriced_requests) = (
            cost.parse().ok()?,
            if is_unpriced == "1" { requests } else { 0 },
        );
        let totals = Totals {
            requests,
            input,
            cache_read,
            cache_write,
            output,
            reasoning,
            cost_usd,
            unpriced_requests,
        };
        *groups
            .entry(
                keys.iter()
                    .map(|key| if key.is_empty() { NONE } else { key })
                    .collect(),
            )
            .or_default() += totals;
        if unpriced_requests > 0 {
            *unpriced
                .entry((model, Some(tier).filter(|tier| !tier.is_empty())))
                .or_default() += totals;
        }
    }
    let unpriced = unpriced
        .into_iter()
        .map(|((model, tier), totals)| Unpriced::new(model, tier.map(String::as_str), &totals));
    Some(Usage {
        unpriced: unpriced.collect(),
        ..Usage::of_groups(by, groups)
    })
}
