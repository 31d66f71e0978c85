//! A sweep's TOML file, and the runs that it stands for.

use std::path::Path;

use inarow_base::settings::{Layers, Section};
use inarow_base::{Error, Result, migrate};
use inarow_data::store::{Record, files, read};
use inarow_game::Rules;

use super::config::{Config, Unit};
use super::manifest::Manifest;
use super::variants::{Assignment, FIXED_KEYS, MOST_CHECKPOINTS, Setting, Variants};
use crate::config::Config as RunConfig;

const LONGEST_FOLDER_NAME: usize = 200;
/// Games cannot be cut in two, so a budget is met to 5% only if it pays for this many.
const LEAST_GAMES: u64 = 20;

/// One setting with one seed.
pub struct Trial {
    /// Its place among the settings.
    pub setting: usize,
    pub config: RunConfig,
    /// Its folder within the sweep's.
    pub place: String,
    pub command: String,
}

pub struct Plan {
    pub config: Config,
    pub settings: Vec<Setting>,
    /// Seed by seed, so that a sweep cut short has tried every setting, and a machine's drift is
    /// spread over all.
    pub trials: Vec<Trial>,
    pub text: String,
}

fn folder_name(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._=".contains(c);
    name.to_lowercase().replace(|c| !is_plain(c), "-").trim_matches(['.', '-']).to_owned()
}

fn check_names(settings: &[Setting]) -> Result<(), String> {
    let mut taken = std::collections::HashSet::new();
    for Setting { name, .. } in settings {
        let folder = folder_name(name);
        if !(1..=LONGEST_FOLDER_NAME).contains(&folder.len()) || !taken.insert(folder) {
            return Err(format!(
                "the setting {name:?} needs a name of its own, with 1 to {LONGEST_FOLDER_NAME} letters and digits"
            ));
        }
    }
    Ok(())
}

fn lines_of(changes: &[Assignment]) -> Vec<String> {
    changes.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

fn overrides_for(config: &Config, changes: &[Assignment], seed: u64) -> Vec<String> {
    let mut overrides = lines_of(changes);
    overrides.extend(FIXED_KEYS.map(|(key, value)| format!("{key}={value}")));
    overrides.push(format!("seed={seed}"));
    overrides.push(match config.unit {
        Unit::Seconds => format!("minutes={}", config.budget / 60.0),
        unit => format!("total_{}={:.0}", unit.name(), config.budget),
    });
    overrides
}

impl Plan {
    /// `text` is the content of `path`. What it leaves out is as the sweep in `folder` has recorded it.
    pub fn parse(text: String, path: &Path, overrides: &[String], folder: &Path) -> Result<Plan> {
        let (varied, own): (Vec<_>, _) =
            migrate::config_file(&text, path)?.into_iter().partition(Variants::is_theirs);
        let recorded = Manifest::peek(folder)?.map(|manifest| manifest.config);
        let mut layers = Layers::new(&recorded.unwrap_or_default(), Config::check)?;
        layers.add_entries(own, path)?;
        let config = read::settings(&mut layers, None, overrides)?;
        if config.base.is_empty() {
            return Err(Error::in_file(
                path,
                "names no game; add a line such as base = \"gomoku\"",
            ));
        }

        let beside = files::parent(path).join(&config.base);
        let base =
            if beside.is_file() { beside.display().to_string() } else { config.base.clone() };
        RunConfig::load(&base, &[])?;
        let variants = Variants::read(&varied, path, &base)?;
        let settings = variants.settings();
        if settings.len() * config.seeds.len() * config.points > MOST_CHECKPOINTS {
            let cause = format!(
                "settings times seeds times points is above the limit of {MOST_CHECKPOINTS}"
            );
            return Err(Error::in_file(path, cause));
        }
        check_names(&settings).map_err(|cause| Error::in_file(path, cause))?;

        let file_name = path.file_name().unwrap_or_default().display();
        // The runs play no rating games, so these must count as named to be refused.
        let (of_rating, common): (Vec<_>, Vec<_>) =
            variants.common.iter().cloned().partition(|(key, _)| key.starts_with("rating."));
        let mut trials = Vec::new();
        for &seed in &config.seeds {
            for (setting, Setting { name, changes }) in settings.iter().enumerate() {
                let overrides = overrides_for(&config, &[&of_rating[..], changes].concat(), seed);
                let place = migrate::folder_of_setting(folder_name(name), |name| {
                    folder.join("runs").join(name).exists()
                });
                trials.push(Trial {
                    setting,
                    config: RunConfig::load_amended(&base, &lines_of(&common), &overrides)?,
                    place: format!("runs/{place}/seed-{seed}"),
                    command: format!("inarow sweep {file_name}: {name}, seed {seed}"),
                });
            }
        }
        let plan = Plan { config, settings, trials, text };
        if plan.trials.iter().any(|trial| trial.config.game != plan.game()) {
            return Err(Error::in_file(
                path,
                "all settings must play one game, to be rated together",
            ));
        }
        Ok(plan)
    }

    /// Refuses a budget that this run could not spend to within 5%, with a training before each point.
    pub fn check_budget(&self, trial: &Trial) -> Result<()> {
        let Config { unit, budget, points, .. } = self.config;
        let least = match unit {
            Unit::Seconds => 0,
            Unit::Games if budget.fract() > 0.0 => LEAST_GAMES.max(points as u64),
            Unit::Games => points as u64,
            Unit::Evaluations => LEAST_GAMES.max(points as u64) * trial.config.dearest_game(),
        };
        if budget >= least as f64 {
            return Ok(());
        }
        Err(Error::usage(format!(
            "a budget of {budget} {} is too small for the setting {:?} to spend evenly over {points} points; give at least {least}",
            unit.name(),
            self.setting_of(trial)
        )))
    }

    pub fn setting_of(&self, trial: &Trial) -> &str {
        &self.settings[trial.setting].name
    }

    pub fn game(&self) -> Rules {
        self.trials[0].config.game
    }
}
