//! The examination that `argos doctor` prints. One area that fails never hides the others.

use anyhow::Result;

use super::{Check, Finding, drift, hooks, note, problem};
use crate::agents;
use crate::config::Config;
use crate::ingest::{Ingest, Progress, watch};
use crate::os;
use crate::os::service;
use crate::os::{Home, variable};
use crate::present::format::counted;
use crate::pricing::Prices;
use crate::report;
use crate::sinks;
use crate::source::Unreadable;
use crate::store::Store;
use crate::team;

pub fn examine(home: &Home, sync: bool) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut check = |name, findings: Result<Vec<Finding>>| {
        checks.push(Check {
            name,
            findings: findings.unwrap_or_else(|error| vec![failure(&error)]),
        });
    };
    let settings = Config::load(home).and_then(|config| {
        sinks::check(home, &config)?;
        Ok((Ingest::new(home, &config)?, config))
    });
    check(
        "settings",
        Ok(settings.as_ref().err().map(failure).into_iter().collect()),
    );
    check("permissions", Ok(permissions(home)));
    check("watcher", Ok(watcher(home)));
    check("hooks", Ok(hooks::findings(home)));
    let mut store = match Store::open(home) {
        Ok(store) => store,
        Err(error) => {
            check("store", Err(error));
            return checks;
        }
    };
    if let Ok((ingest, config)) = &settings {
        check("roots", roots(ingest, config, &mut store, sync));
        check("file events", Ok(file_events(ingest, config)));
        check("prices", prices(home, config, &store));
        check("sinks", sinks(home, config, &store));
    }
    let restore = format!(
        "Restore {} from a backup. Sessions whose transcripts are gone exist nowhere else",
        home.argos.display()
    );
    let damage = store
        .check_integrity()
        .err()
        .map(|error| problem(format!("the store is damaged: {error:#}"), restore));
    check("store", Ok(damage.into_iter().collect()));
    check("formats", drift::findings(&store));
    checks
}

/// Our errors end with their next step, as a sentence of its own.
fn failure(error: &anyhow::Error) -> Finding {
    let whole = format!("{error:#}");
    let message = whole.lines().next().unwrap_or_default();
    let (what, fix) = message
        .rsplit_once(". ")
        .unwrap_or((message, "Correct that, and run `argos doctor` again"));
    problem(what, fix)
}

fn permissions(home: &Home) -> Vec<Finding> {
    let shared = [
        home.argos.clone(),
        Store::file(&home.argos),
        team::login::Login::file(home),
    ]
    .into_iter()
    .filter(|path| {
        path.metadata()
            .is_ok_and(|metadata| os::is_shared(&metadata))
    });
    let fix =
        |path: &std::path::Path| format!("Run `chmod go-rwx {:?}`", path.display().to_string());
    shared
        .map(|path| {
            problem(
                format!("other users have access to {}", path.display()),
                fix(&path),
            )
        })
        .collect()
}

fn watcher(home: &Home) -> Vec<Finding> {
    let finding = match service::installed(home) {
        _ if watch::is_running(home) => return Vec::new(),
        Some(_) => problem(
            "the service is installed, but no watcher runs",
            "See `argos service logs`, then run `argos service install`",
        ),
        None => note(
            "no watcher runs, and Claude Code deletes transcripts after 30 days",
            "Run `argos service install` to keep everything",
        ),
    };
    vec![finding]
}

fn roots(ingest: &Ingest, config: &Config, store: &mut Store, sync: bool) -> Result<Vec<Finding>> {
    let variables: Vec<_> = agents::HOME_VARIABLES
        .into_iter()
        .filter_map(variable)
        .collect();
    let named = config
        .roots
        .claude
        .iter()
        .chain(&config.roots.codex)
        .map(String::as_str);
    let missing = ingest
        .home
        .folders(
            variables
                .iter()
                .flat_map(|list| list.split(','))
                .chain(named),
        )
        .filter(|folder| !folder.exists());
    let correct = "Correct it in CLAUDE_CONFIG_DIR, CODEX_HOME or [roots], or mount it";
    let mut findings: Vec<_> = missing
        .map(|folder| {
            problem(
                format!("the root {} does not exist", folder.display()),
                correct,
            )
        })
        .collect();

    let mut survey = ingest.survey(store)?;
    if survey.files.iter().all(|&files| files == 0) {
        findings.push(note(
            "no transcripts were found",
            "`argos status` lists the folders. Add yours under [roots] in config.toml",
        ));
    }
    if sync {
        survey.unreadable.extend(
            ingest
                .read(store, survey.changed, &Progress::default())?
                .unreadable,
        );
    }
    let failed = store
        .sources_with_problems()?
        .into_iter()
        .filter_map(|source| {
            Some(Unreadable {
                cause: source.failure?,
                path: source.path.into(),
            })
        });
    survey
        .unreadable
        .extend(failed.filter(|file| file.path.exists()));
    survey
        .unreadable
        .sort_unstable_by(|a, b| a.path.cmp(&b.path));
    survey.unreadable.dedup();
    let unreadable = |file: &Unreadable| {
        failure(&anyhow::anyhow!(
            "cannot read {}: {}",
            file.path.display(),
            file.cause
        ))
    };
    findings.extend(survey.unreadable.iter().map(unreadable));
    Ok(findings)
}

fn file_events(ingest: &Ingest, config: &Config) -> Vec<Finding> {
    let error = config
        .watch
        .file_events
        .then(|| watch::check_file_events(&ingest.roots).err())
        .flatten();
    let fix =
        "On Linux, raise fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl";
    error
        .map(|error| {
            note(
                format!("file events are not available ({error}), so new sessions show up later"),
                fix,
            )
        })
        .into_iter()
        .collect()
}

fn prices(home: &Home, config: &Config, store: &Store) -> Result<Vec<Finding>> {
    let finding = |model: report::Unpriced| {
        let name = [Some(model.model), model.tier]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", tier ");
        let what = format!(
            "{name} has no price, so the cost of {} is left out",
            counted(model.requests, "request")
        );
        problem(
            what,
            format!(
                "Add this under [prices] in {}: {}",
                home.config_file().display(),
                model.line_to_add
            ),
        )
    };
    Ok(report::unpriced_models(store, &Prices::new(config))?
        .into_iter()
        .map(finding)
        .collect())
}

fn sinks(home: &Home, config: &Config, store: &Store) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    // In the order of the settings. The team server comes last, and has findings of its own.
    for (settings, status) in config.sinks.iter().zip(sinks::status(home, config, store)?) {
        let name = &status.name;
        match (sinks::test(home, config, settings), status.error) {
            (Err(error), _) => findings.push(failure(&error.context(format!("sink {name}")))),
            (Ok(()), Some(error)) => findings.push(problem(
                format!("sink {name} answers, but its last delivery failed: {error}"),
                "Run `argos backfill` to try again now",
            )),
            (Ok(()), None) => {}
        }
        if status.set_aside > 0 {
            let what = format!("sink {name} refused {}", counted(status.set_aside, "event"));
            findings.push(problem(what, "`argos sinks` says why, and can resend them"));
        }
    }
    findings.extend(
        team::status(home, store)?
            .into_iter()
            .flat_map(|team| team.problems)
            .map(Finding::from),
    );
    Ok(findings)
}
