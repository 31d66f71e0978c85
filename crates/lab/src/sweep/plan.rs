//! A sweep's TOML file, and the runs that it stands for.

use std::path::Path;

use inarow_base::settings::{Layers, Section, leaves};
use inarow_base::{Error, Result, migrate};
use inarow_data::store::{Record, files, read};
use inarow_game::Rules;

use super::config::{Config, Unit};
use super::manifest::Manifest;
use super::variants::{Assignment, FIXED_KEYS, MOST_CHECKPOINTS, Setting, Variants};
use crate::budget::{Budget, SLACK};
use crate::config::Config as RunConfig;
use crate::effort;
use crate::history::History;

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
    /// Each run is given these in turn. The last is the config's.
    pub budgets: Vec<f64>,
    /// The values of each: first the named settings, and then each key of the grid.
    pub factors: Vec<Vec<Setting>>,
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
    let budget = leaves(&config.unit.budget(config.budget));
    overrides.extend(budget.iter().map(|(key, value)| format!("{key}={value}")));
    overrides
}

/// Whether any run of the sweep in `folder` has spent this `budget`.
fn has_been_spent(budget: Budget, folder: &Path) -> Result<bool> {
    for setting in files::list(&folder.join("runs"))?.iter().filter(|path| path.is_dir()) {
        for run in files::list(setting)?.iter().filter(|path| path.is_dir()) {
            let is_spent =
                |run: History| Budget::of(&run.record.config) == budget && run.is_finished();
            if History::peek(run)?.is_some_and(is_spent) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The budgets that the sweep has had, and then `budget`. That replaces a larger one which no run has
/// spent. If it is an earlier one and only stands in the file, it asks for nothing.
fn budgets_with(budget: f64, is_set: bool, begun: &Manifest, folder: &Path) -> Result<Vec<f64>> {
    let Config { unit, budget: recorded, .. } = begun.config;
    let mut budgets = begun.earlier_budgets.clone();
    if !is_set && budgets.contains(&budget) {
        budgets.push(recorded);
    } else if budget >= recorded {
        budgets.extend([recorded, budget]);
    } else if budgets.iter().all(|&earlier| earlier <= budget)
        && !has_been_spent(unit.budget(recorded), folder)?
    {
        budgets.push(budget);
    } else {
        return Err(Error::failed(format!(
            "{} has a budget of {recorded}, and it cannot shrink to {budget}",
            folder.display()
        )));
    }
    budgets.dedup();
    Ok(budgets)
}

/// A larger budget adds those of its points that lie beyond the last one.
fn planned_costs(config: &Config, budgets: &[f64]) -> Vec<f64> {
    let mut costs = Vec::<f64>::new();
    for &budget in budgets {
        let reached = costs.last().map_or(0.0, |last| (1.0 + SLACK) * last);
        let points = config.spacing.milestones(budget, config.points as u64);
        costs.extend(points.filter(|&cost| cost > reached || cost == budget));
    }
    costs
}

impl Plan {
    /// `text` is the content of `path`. What it leaves out is as the sweep in `folder` has recorded it.
    pub fn parse(text: String, path: &Path, overrides: &[String], folder: &Path) -> Result<Plan> {
        let (varied, own): (Vec<_>, _) =
            migrate::config_file(&text, path)?.into_iter().partition(Variants::is_theirs);
        let begun = Manifest::peek(folder)?;
        let recorded = begun.as_ref().map(|manifest| manifest.config.clone());
        let mut layers = Layers::new(&recorded.unwrap_or_default(), Config::check)?;
        layers.add_entries(own, path)?;
        let mut config = read::settings(&mut layers, None, overrides)?;
        let is_named = |key: &str| layers.named().contains(key);
        effort::keep_named(&mut config.rating.sims, &mut config.rating.ms, is_named)
            .map_err(|cause| Error::in_file(path, cause))?;
        let is_set =
            overrides.iter().any(|line| line.split('=').next().map(str::trim) == Some("budget"));
        let budgets = match &begun {
            Some(begun) => budgets_with(config.budget, is_set, begun, folder)?,
            None => vec![config.budget],
        };
        config.budget = budgets[budgets.len() - 1];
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
        let settings =
            variants.settings(config.fraction).map_err(|cause| Error::in_file(path, cause))?;
        let of_a_run = planned_costs(&config, &budgets).len() * config.rating.efforts().len();
        if settings.len() * config.seeds.len() * of_a_run > MOST_CHECKPOINTS {
            let cause = format!(
                "settings times seeds times points times searches is above the limit of {MOST_CHECKPOINTS}"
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
            for (setting, Setting { name, changes, .. }) in settings.iter().enumerate() {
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
        let plan = Plan { config, budgets, factors: variants.factors(), settings, trials, text };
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
        let Config { unit, points, .. } = self.config;
        let budget = self.budgets[0];
        let a_game_for_the_first_point = (budget / self.costs()[0]).round() as u64;
        let least_games = LEAST_GAMES.max(a_game_for_the_first_point);
        let least = match unit {
            Unit::Seconds | Unit::Flops => 0,
            Unit::Games if budget.fract() > 0.0 => least_games,
            Unit::Games => a_game_for_the_first_point,
            Unit::Evaluations => least_games.saturating_mul(trial.config.dearest_game()),
        };
        if budget >= least as f64 {
            return Ok(());
        }
        Err(Error::usage(format!(
            "a budget of {budget} {} is too small for the setting {:?} to spend over {points} points; give at least {least}",
            unit.name(),
            self.setting_of(trial)
        )))
    }

    /// What a run should have spent at each of its points.
    pub fn costs(&self) -> Vec<f64> {
        planned_costs(&self.config, &self.budgets)
    }

    pub fn setting_of(&self, trial: &Trial) -> &str {
        &self.settings[trial.setting].name
    }

    pub fn game(&self) -> Rules {
        self.trials[0].config.game
    }
}
