//! What a tournament folder was made with, so that later games are comparable with earlier ones.

use std::path::Path;

use inarow_engines::Blueprint;
use inarow_game::Rules;
use inarow_support::config::{VersionedFile, check_unchanged};
use inarow_support::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Controls;

pub(super) const FILE_NAME: &str = "tournament.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Conditions {
    pub game: Rules,
    pub seed: u64,
    /// The hash of the list, or `generated`.
    pub openings: String,
    #[serde(flatten)]
    pub controls: Controls,
}

/// An engine that has been entered in a tournament.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entrant {
    pub name: String,
    pub engine: String,
    /// Of its program, model and other files; empty when it has none.
    pub hash: String,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    #[serde(flatten)]
    conditions: Conditions,
    engines: Vec<Entrant>,
}

/// Records the conditions and engines, refuses any that clash with the folder's, and returns every
/// engine that the folder knows. One that has not played yet is free to change.
pub(super) fn enter(
    folder: &Path,
    conditions: Conditions,
    engines: &[Blueprint],
    has_played: impl Fn(&str) -> bool,
) -> Result<Vec<Entrant>> {
    let file =
        VersionedFile { path: folder.join(FILE_NAME), format: "inarow-tournament", version: 1 };
    let mut known = Vec::new();
    if let Some(stored) = file.load::<Manifest>()? {
        known.extend(stored.engines.into_iter().filter(|entrant| has_played(&entrant.name)));
        if !known.is_empty() {
            check_unchanged(folder, &stored.conditions, &conditions)?;
        }
    }
    for engine in engines {
        let new = Entrant {
            name: engine.name().to_owned(),
            engine: engine.description().to_owned(),
            hash: engine.fingerprint(),
        };
        let change = match known.iter().find(|old| old.name == new.name) {
            Some(old) if old.hash != new.hash => {
                format!("its program or model has changed (hash {}, now {})", old.hash, new.hash)
            }
            Some(old) if old.engine != new.engine => format!("it was {:?}", old.engine),
            Some(_) => continue,
            None => {
                known.push(new);
                continue;
            }
        };
        return Err(Error::failed(format!(
            "{:?} has already played in {}, and {change}; give the new one another name=",
            new.name,
            folder.display()
        )));
    }
    let manifest = Manifest { conditions, engines: known };
    file.store(&manifest).map(|()| manifest.engines)
}
