//! Enrols the team's projects in which hooks have fired.

use std::collections::HashSet;

use crate::ingest::hooks::Sighting;
use crate::os::Home;
use crate::team::enrolment;

/// The first sighting in each folder counts. A failure costs nothing, as the next hook tries again.
pub fn enrol(home: &Home, sightings: &[Sighting]) {
    let mut folders = HashSet::new();
    for sighting in sightings {
        if folders.insert(&sighting.cwd)
            && let Err(error) =
                enrolment::enrol_by_hook(home, &sighting.cwd, &sighting.session_id, sighting.time)
        {
            tracing::debug!("{error:#}");
        }
    }
}
