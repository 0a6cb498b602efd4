//! What hooks add to the transcripts. They are never needed.

use anyhow::Result;

use crate::agents::Policy;
use crate::config::Home;
use crate::store::Store;
use crate::tail::Root;

/// Transcripts that hooks have named outside the known roots.
pub fn roots(_home: &Home) -> Vec<Root> {
    Vec::new()
}

/// Stores what hooks have left since the last call, which follows each reading. Returns whether there was any.
pub fn take_in(_home: &Home, _policy: &Policy, _store: &mut Store) -> Result<bool> {
    Ok(false)
}

/// For `argos doctor`: what is wrong with the installed hooks and their trust, each with its fix.
pub fn problems(_home: &Home) -> Vec<(String, String)> {
    Vec::new()
}
