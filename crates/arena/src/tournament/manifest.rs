//! What a tournament folder was made with, so that later games are comparable with earlier ones.

use std::path::Path;

use inarow_base::settings::{Layers, leaves, with_leaves};
use inarow_base::{Error, Result, VERSION};
use inarow_data::store::{Record, VersionedFile, read};
use inarow_engines::Entrant;
use inarow_game::{OpeningRule, Rules};
use serde::{Deserialize, Serialize};

use super::config::Config;
use crate::{Controls, Ledger};

pub(super) const OPENINGS_FILE: &str = "openings.txt";
pub(super) const GENERATED: &str = "generated";

/// What every game of a folder has in common.
#[derive(Serialize, Deserialize)]
pub(super) struct Conditions {
    pub game: Rules,
    pub seed: u64,
    /// The hash of the list, the name of the opening rule, or `generated`.
    pub openings: String,
    #[serde(flatten)]
    pub controls: Controls,
}

/// Which games are wanted, and how they are rated. A later command may change these.
#[derive(Serialize, Deserialize)]
pub(super) struct Schedule {
    games: usize,
    gauntlet: bool,
    sprt: Vec<f64>,
    alpha: f64,
    beta: f64,
    anchor: String,
    advantage: bool,
}

impl Schedule {
    pub fn of(config: &Config) -> Schedule {
        let Config { games, gauntlet, sprt, alpha, beta, anchor, advantage, .. } = config.clone();
        Schedule { games, gauntlet, sprt, alpha, beta, anchor, advantage }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    /// The version of inarow that began it.
    program: String,
    #[serde(flatten)]
    pub conditions: Conditions,
    /// The most games that were played at once under a clock.
    pub threads: Option<usize>,
    /// Without one, the folder's `config.toml` has it.
    pub schedule: Option<Schedule>,
    pub engines: Vec<Entrant>,
}

fn manifest_file(path: &Path) -> VersionedFile {
    VersionedFile { path: path.to_owned(), format: "inarow-tournament", version: 2 }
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

impl Manifest {
    pub fn new(conditions: Conditions) -> Manifest {
        let program = VERSION.to_owned();
        Manifest { program, conditions, threads: None, schedule: None, engines: Vec::new() }
    }

    /// The record of `folder` as a config without engines.
    fn into_config(self, folder: &Path) -> Result<Config> {
        let last = folder.join("config.toml");
        let schedule = match self.schedule {
            Some(schedule) => schedule,
            None => {
                let mut layers = Layers::new(&Config::default(), Config::check_each)?;
                Schedule::of(&read::settings(&mut layers, last.exists().then_some(&last), &[])?)
            }
        };
        let recorded = leaves(&self.conditions).into_iter().chain(leaves(&schedule));
        let mut config = with_leaves(&Config::default(), recorded).map_err(Error::failed)?;
        let openings = std::mem::take(&mut config.openings);
        if openings.parse::<OpeningRule>().is_ok() {
            config.opening_rule = openings;
        } else if openings != GENERATED {
            config.openings = folder.join(OPENINGS_FILE).display().to_string();
        }
        Ok(config)
    }
}

impl Config {
    /// A TOML `file`, then `KEY=VALUE` `overrides` and further `engines`. What they leave out is as
    /// `folder` records it, once a game has been played there.
    pub fn read(
        folder: &Path,
        file: Option<&Path>,
        overrides: &[String],
        engines: &[String],
    ) -> Result<Config> {
        let begun = Manifest::peek(folder)?.filter(|_| Ledger::is_begun(folder));
        let recorded = begun.map(|manifest| manifest.into_config(folder)).transpose()?;
        let mut layers = Layers::new(&recorded.clone().unwrap_or_default(), Config::check_each)?;
        let mut config = read::settings(&mut layers, file, overrides)?;
        let is_named = |key| layers.named().contains(key);
        if recorded.is_none() && !is_named("game") {
            return Err(Error::usage("the tournament names no game; add one, such as gomoku"));
        }
        config.engines.extend_from_slice(engines);
        if config.engines.len() > 2 && !is_named("sprt") {
            // The test was of two engines, and more have joined them.
            config.sprt.clear();
        }
        // The record's way to open gives way to the other, so that the change is refused as one.
        match (is_named("openings"), is_named("opening_rule")) {
            (true, false) if !config.openings.is_empty() => config.opening_rule.clear(),
            (false, true) if !config.opening_rule.is_empty() => config.openings.clear(),
            _ => {}
        }
        config.check().map_err(Error::Usage)?;
        Ok(config)
    }
}
