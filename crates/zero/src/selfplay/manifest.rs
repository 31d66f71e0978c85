//! `selfplay.json`: what a dataset is made with.

use std::path::Path;

use inarow_base::{Error, Result, fingerprint};
use inarow_data::openings;
use inarow_data::store::{Record, VersionedFile};
use inarow_engines::{Blueprint, shipped};
use serde::{Deserialize, Serialize};

use crate::selfplay::game::Recipe;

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

    /// Refuses to go on with a dataset whose engine played with another shipped model or book.
    pub(crate) fn check_shipped_files(&self, folder: &Path) -> Result<()> {
        match Manifest::peek(folder)? {
            Some(begun)
                if begun.engine == self.engine
                    && begun.recipe.game == self.recipe.game
                    && shipped::were_replaced(self.recipe.game, &begun.model, &self.model) =>
            {
                Err(Error::failed(format!(
                    "{} was begun with a shipped model or book that has since been replaced (hash {}, now {}). Its games stay usable; put further ones into another folder, and give both to `train --data`",
                    folder.display(),
                    begun.model,
                    self.model
                )))
            }
            _ => Ok(()),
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
