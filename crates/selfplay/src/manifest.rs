//! `selfplay.json`: what a dataset is made with.

use std::path::Path;

use inarow_base::{Result, fingerprint};
use inarow_data::openings;
use inarow_engines::Blueprint;
use inarow_store::{Record, VersionedFile};
use serde::{Deserialize, Serialize};

use crate::game::Recipe;

#[doc(hidden)]
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub engine: String,
    model: String,
    #[serde(flatten)]
    pub recipe: Recipe,
    /// Their hash; empty for random starts.
    openings: String,
    pub(crate) parts: u64,
}

impl Manifest {
    pub(crate) fn new(recipe: &Recipe, engine: &Blueprint, parts: u64) -> Manifest {
        let listed = openings::format(&recipe.openings, recipe.game);
        Manifest {
            engine: engine.description().to_owned(),
            model: engine.fingerprint(),
            recipe: recipe.clone(),
            openings: if listed.is_empty() { listed } else { fingerprint(listed.as_bytes()) },
            parts,
        }
    }
}

fn manifest_file(path: &Path) -> VersionedFile {
    VersionedFile { path: path.to_owned(), format: "inarow-selfplay", version: 1 }
}

impl Record for Manifest {
    const FILE_NAME: &str = "selfplay.json";
    const FOLDER_KIND: &str = "a self-play dataset";

    fn read(path: &Path) -> Result<Manifest> {
        manifest_file(path).load()
    }

    fn write(&self, path: &Path) -> Result<()> {
        manifest_file(path).store(self)
    }

    fn identity(&self) -> impl Serialize {
        self
    }
}
