//! `tune.json`: what a tuning is made with. Its games alone say how far it has come.

use std::path::Path;

use inarow_arena::Controls;
use inarow_base::Result;
use inarow_data::store::{Record, VersionedFile};
use inarow_engines::Entrant;
use inarow_game::Rules;
use serde::{Deserialize, Serialize};

use super::parameter::Parameter;

/// What must stay the same.
#[derive(Serialize, Deserialize)]
pub struct Terms {
    pub game: Rules,
    pub seed: u64,
    pub parameters: Vec<Parameter>,
    #[serde(flatten)]
    pub controls: Controls,
    pub has_opponent: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    #[serde(flatten)]
    pub terms: Terms,
    /// The last that were asked for.
    pub games: usize,
    /// The parameters' first values.
    pub start: Vec<f64>,
    /// The engine as it was given, and then any opponent.
    pub engines: Vec<Entrant>,
}

fn manifest_file(path: &Path) -> VersionedFile {
    VersionedFile { path: path.to_owned(), format: "inarow-tune", version: 1 }
}

impl Record for Manifest {
    const FILE_NAME: &str = "tune.json";
    const FOLDER_KIND: &str = "a tuning";

    fn read(path: &Path) -> Result<Manifest> {
        manifest_file(path).load()
    }

    fn write(&self, path: &Path) -> Result<()> {
        manifest_file(path).store(self)
    }

    fn identity(&self) -> impl Serialize {
        &self.terms
    }
}
