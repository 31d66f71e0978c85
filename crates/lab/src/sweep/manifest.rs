//! `sweep.json`. Settings, seeds, budget and ways to rate can be added later; the terms must stay.

use std::path::Path;

use inarow_base::Result;
use inarow_data::store::{Record, VersionedFile};
use inarow_game::Rules;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::config::Config;
use crate::config::Machine;
use crate::players::Players;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// The version that began it.
    pub program: String,
    pub game: Rules,
    /// The sweep's own keys, as the last sitting resolved them.
    pub config: Config,
    pub players: Players,
    /// That of the first sitting, for every run, so that runs on other machines still compare.
    pub machine: Machine,
    /// The `points` of the first sitting, at which every run ends a generation.
    pub milestones: u64,
    /// Every run is given these in turn before the present one, so that all have one schedule.
    pub earlier_budgets: Vec<f64>,
    /// The simulations of any players in the results whose names do not give their effort.
    pub sims_of_plain_names: Option<u32>,
}

fn manifest_file(path: &Path) -> VersionedFile {
    VersionedFile { path: path.to_owned(), format: "inarow-sweep", version: 3 }
}

impl Record for Manifest {
    const FILE_NAME: &str = "sweep.json";
    const FOLDER_KIND: &str = "a sweep";

    fn read(path: &Path) -> Result<Manifest> {
        manifest_file(path).load()
    }

    fn write(&self, path: &Path) -> Result<()> {
        manifest_file(path).store(self)
    }

    fn identity(&self) -> impl Serialize {
        let Config { unit, spacing, .. } = &self.config;
        json!({ "game": self.game, "unit": unit, "spacing": spacing })
    }
}
