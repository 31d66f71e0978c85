//! What a tournament folder was made with, so that later games are comparable with earlier ones.

use std::collections::HashSet;
use std::path::Path;

use inarow_base::spec::Spec;
use inarow_base::{Error, Result};
use inarow_data::store::{Folder, Record, VersionedFile};
use inarow_engines::{Blueprint, shipped};
use inarow_game::Rules;
use serde::{Deserialize, Serialize};

use crate::Controls;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Conditions {
    pub game: Rules,
    pub seed: u64,
    /// The hash of the list, the name of the opening rule, or `generated`.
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
pub(super) struct Manifest {
    #[serde(flatten)]
    conditions: Conditions,
    engines: Vec<Entrant>,
}

fn manifest_file(path: &Path) -> VersionedFile {
    VersionedFile { path: path.to_owned(), format: "inarow-tournament", version: 1 }
}

impl Record for Manifest {
    const FILE_NAME: &str = "tournament.json";
    const FOLDER_KIND: &str = "a tournament";

    fn read(path: &Path) -> Result<Manifest> {
        manifest_file(path).load()
    }

    fn write(&self, path: &Path) -> Result<()> {
        manifest_file(path).store(self)
    }

    fn identity(&self) -> impl Serialize {
        &self.conditions
    }
}

/// The engines of a folder.
pub(super) struct Field {
    /// Those of earlier commands too.
    pub entrants: Vec<Entrant>,
    /// Those of this command that played with a shipped model or book which has since been
    /// replaced. Their games stand, and they play no more.
    pub retired: Vec<Entrant>,
}

impl Entrant {
    /// The engine and its options, apart from where its model lies, which the hash vouches for.
    fn recipe(&self) -> Vec<String> {
        let Ok(spec) = self.engine.parse::<Spec>() else { return vec![self.engine.clone()] };
        let options = spec.options().filter(|(key, _)| !["name", "model"].contains(key));
        let options = options.map(|(key, value)| format!("{key}={value}"));
        std::iter::once(spec.name().to_owned()).chain(options).collect()
    }

    fn differs_only_in_shipped_files(&self, old: &Entrant, rules: Rules) -> bool {
        self.engine == old.engine && shipped::were_replaced(rules, &old.hash, &self.hash)
    }

    pub(super) fn retirement_notice(&self) -> String {
        format!(
            "{name:?} played here with a shipped model or book that has since been replaced (hash {hash}), so its games stand and it plays no more. To go on, enter today's under another name, such as name={name}-new, or give the old file as model=FILE,name={name}.",
            name = self.name,
            hash = self.hash
        )
    }
}

/// Records the conditions and engines, and refuses any that clash with the folder's. An engine that
/// has not played yet is free to change.
pub(super) fn enter(
    folder: &Folder<Manifest>,
    conditions: Conditions,
    engines: &[Blueprint],
    have_played: &HashSet<&str>,
) -> Result<Field> {
    let rules = conditions.game;
    let mut retired = Vec::new();
    let mut manifest = Manifest { conditions, engines: Vec::new() };
    // Until a game has been played, the conditions are free to change too.
    if !have_played.is_empty() {
        manifest = folder.resume_or_begin(manifest)?;
    }
    let known = &mut manifest.engines;
    known.retain(|entrant| have_played.contains(entrant.name.as_str()));
    for engine in engines {
        let new = Entrant {
            name: engine.name().to_owned(),
            engine: engine.description().to_owned(),
            hash: engine.fingerprint(),
        };
        let change = match known.iter().find(|old| old.name == new.name) {
            Some(old) if old.hash != new.hash && new.differs_only_in_shipped_files(old, rules) => {
                retired.push(old.clone());
                continue;
            }
            Some(old) if old.hash != new.hash => {
                format!("its program or model has changed (hash {}, now {})", old.hash, new.hash)
            }
            Some(old) if old.recipe() != new.recipe() => format!("it was {:?}", old.engine),
            Some(_) => continue,
            None => {
                known.push(new);
                continue;
            }
        };
        return Err(Error::failed(format!(
            "{:?} has already played in {}, and {change}; give the new one another name=",
            new.name,
            folder.path().display()
        )));
    }
    folder.save(&manifest)?;
    Ok(Field { entrants: manifest.engines, retired })
}
