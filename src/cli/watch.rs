//! `argos watch`.

use std::time::Duration;

use anyhow::Result;
use tracing::info;

use super::app::App;
use crate::app::watch;
use crate::ingest::watch::Inbox;
use crate::os;

/// How long a stop may take. What is not committed by then is read again at the next start.
const SHUTDOWN_TIME: Duration = Duration::from_millis(1900);

pub fn run(app: &App) -> Result<()> {
    let inbox = Inbox::default();
    let stopper = inbox.stopper();
    os::on_shutdown(move || {
        stopper.stop();
        std::thread::sleep(SHUTDOWN_TIME);
        std::process::exit(0);
    })?;
    watch::serve(&app.home, &inbox)?;
    info!("stopped");
    Ok(())
}
