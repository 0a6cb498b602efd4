//! Settles which edit wrote each line.

use foldhash::HashMap;

use super::edit::{Edit, Key, Role};
use super::tiles::FileLines;

/// A match this heavy is no chance, whatever else is known.
const SURE_WEIGHT: usize = 120;

/// That a line of the file is one that an edit left.
#[derive(Clone, Copy)]
struct Claim {
    edit: usize,
    role: Role,
    /// Of the tile that it is in.
    weight: usize,
}

/// For each of `file.keys`, the index of the edit that wrote it. `edits` are in order of time.
pub fn authors(file: &FileLines, edits: &[Edit]) -> Vec<Option<usize>> {
    let mut claims = vec![Vec::new(); file.keys.len()];
    let mut last_removals = HashMap::<Key, usize>::default();
    for (index, edit) in edits.iter().enumerate() {
        last_removals.extend(edit.removed.iter().map(|&key| (key, index)));
        for tile in file.tiles(edit) {
            for offset in 0..tile.length {
                claims[tile.in_file + offset].push(Claim {
                    edit: index,
                    role: edit.roles[tile.in_edit + offset],
                    weight: tile.weight,
                });
            }
        }
    }
    let author = |(key, mut claims): (&Key, Vec<Claim>)| {
        if let Some(&removal) = last_removals.get(key) {
            let is_written_again = file.places(key).len() == 1
                && claims
                    .iter()
                    .any(|claim| claim.edit > removal && claim.role == Role::Wrote);
            // Otherwise the removal may have been of a twin, or on a branch that was dropped.
            claims.retain(|claim| {
                claim.edit > removal || !is_written_again && claim.weight >= SURE_WEIGHT
            });
        }
        best(&claims)
    };
    file.keys.iter().zip(claims).map(author).collect()
}

/// The writer whose text around the line agrees best, or the latest of equals. None if an earlier
/// edit found the line there already, and agrees as well.
fn best(claims: &[Claim]) -> Option<usize> {
    let was_there_before = |writer: &Claim| {
        claims.iter().any(|claim| {
            claim.role == Role::Kept
                && claim.edit < writer.edit
                && claim.weight >= writer.weight.min(SURE_WEIGHT)
        })
    };
    claims
        .iter()
        .filter(|claim| claim.role == Role::Wrote && !was_there_before(claim))
        .max_by_key(|claim| (claim.weight, claim.edit))
        .map(|claim| claim.edit)
}
