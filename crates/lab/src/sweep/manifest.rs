//! `sweep.json`. Settings, seeds and rating games can be added later; these terms must stay.

use std::path::Path;

use inarow_base::Result;
use inarow_data::store::{Record, VersionedFile};
use inarow_game::Rules;
use serde::{Deserialize, Serialize};

use super::config::Unit;
use super::plan::Plan;
use crate::config::Machine;

#[derive(Serialize, Deserialize)]
struct Terms {
    game: Rules,
    unit: Unit,
    budget: f64,
    sims: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    terms: Terms,
    /// That of the first sitting, for every run, so that runs on other machines still compare.
    #[serde(default = "machine_of_release_1")]
    pub machine: Machine,
    /// The `points` of the first sitting, at which every run ends a generation.
    #[serde(default)]
    pub milestones: u64,
}

fn machine_of_release_1() -> Machine {
    Machine::TWO_CORES
}

impl Manifest {
    pub fn new(plan: &Plan, machine: Machine) -> Manifest {
        let config = &plan.config;
        let terms = Terms {
            game: plan.game(),
            unit: config.unit,
            budget: config.budget,
            sims: config.rating.sims,
        };
        Manifest { terms, machine, milestones: config.points as u64 }
    }
}

fn manifest_file(path: &Path) -> VersionedFile {
    VersionedFile { path: path.to_owned(), format: "inarow-sweep", version: 1 }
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
        &self.terms
    }
}
