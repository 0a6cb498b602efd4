//! `argos ui`.

use std::io::Write;
use std::thread;
use std::time::Duration;

use anyhow::Result;

use crate::cli::App;
use crate::cli::text::note;
use crate::config::Config;
use crate::ingest::watch::{self, Watcher};
use crate::os::Home;
use crate::ui::Dashboard;

const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Open the live dashboard in a browser
#[derive(clap::Args)]
#[command(
    after_help = "It listens on 127.0.0.1 only, and the address that it prints holds the token that lets you in.

Examples:
  argos ui
  argos ui --port 4700 --no-open         then: ssh -L 4700:127.0.0.1:4700 this-machine"
)]
pub struct Arguments {
    /// The port to listen on [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
}

pub fn run(app: &App, Arguments { port, no_open }: Arguments) -> Result<()> {
    let (config, dashboard) = (
        app.config()?,
        Dashboard::bind(&app.home, port.unwrap_or(0))?,
    );
    writeln!(std::io::stdout(), "{}", dashboard.url())?;
    app.synced_store(&config)?;
    note("The dashboard runs until you press Ctrl-C.");
    if !app.no_sync {
        let home = app.home.clone();
        tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_target(false)
            .with_max_level(tracing::Level::WARN)
            .init();
        thread::spawn(move || {
            stand_in_for_watch(&home).map_err(|error| {
                note(format_args!(
                    "argos: new lines are no longer read: {error:#}"
                ))
            })
        });
    }
    if !no_open {
        let url = dashboard.url_for_browser()?;
        thread::spawn(move || {
            webbrowser::open(&url)
                .map_err(|_| note("No browser could be started. Open the address above."))
        });
    }
    dashboard.serve()
}

/// Takes in new lines whenever `argos watch` does not. That ships nothing.
fn stand_in_for_watch(home: &Home) -> Result<()> {
    let wait_while = |is_running: bool| {
        while watch::is_running(home) == is_running {
            thread::sleep(CHECK_INTERVAL);
        }
    };
    loop {
        wait_while(true);
        let watcher = Watcher::new(home, Config::load(home)?)?;
        let stopper = watcher.stopper();
        thread::scope(|scope| {
            scope.spawn(|| watcher.run(|_| ()));
            wait_while(false);
            stopper.stop();
        });
    }
}
