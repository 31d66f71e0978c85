//! A sweep's own keys.

use inarow_base::settings::{Any, Custom, Nested, each_once, one_or_many, settings, within};
use serde::{Deserialize, Serialize};

use crate::budget::Budget;
use crate::config::check_flops;
use crate::effort::{self, Effort};
use crate::report::Costs;
use crate::spacing::Spacing;

const MOST_OPPONENTS: usize = 8;

/// What a sweep's budget counts. The names are columns of a run's `elo.csv`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    #[serde(alias = "time")]
    Seconds,
    Games,
    Evaluations,
    Flops,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Unit::Seconds => "seconds",
            Unit::Games => "games",
            Unit::Evaluations => "evaluations",
            Unit::Flops => "flops",
        }
    }

    pub fn of(self, costs: &Costs) -> f64 {
        match self {
            Unit::Seconds => costs.seconds,
            Unit::Games => costs.games as f64,
            Unit::Evaluations => costs.evaluations as f64,
            Unit::Flops => costs.flops.unwrap_or(f64::NAN),
        }
    }

    /// A run's budget of this `amount`.
    pub fn budget(self, amount: f64) -> Budget {
        let none = Budget::default();
        match self {
            Unit::Seconds => Budget { minutes: amount / 60.0, ..none },
            Unit::Games => Budget { total_games: amount.round() as u64, ..none },
            Unit::Evaluations => Budget { total_evaluations: amount.round() as u64, ..none },
            Unit::Flops => Budget { total_flops: amount, ..none },
        }
    }

    /// An amount for a reader.
    pub fn shown(self, amount: f64) -> String {
        match self {
            Unit::Flops => format!("{amount:.2e}"),
            _ => ((amount * 10.0).round() / 10.0).to_string(),
        }
    }
}

settings! {
    pub struct Config {
        /// A preset, a game, or a run's TOML file beside the sweep's.
        pub base: String = String::new(), Any;
        /// Each setting is run with each of these.
        pub seeds: Vec<u64> = vec![1, 2, 3], Custom(|seeds: &Vec<u64>| check_seeds(seeds));
        pub unit: Unit = Unit::Seconds, Any;
        /// For each run.
        pub budget: f64 = 60.0, Custom(|&budget: &f64| check_budget(budget));
        /// Checkpoints rated in each run.
        pub points: usize = 4, 1..=50;
        pub spacing: Spacing = Spacing::Even, Any;
        /// The share of the grid that is run: 1, 0.5, 0.25 and so on.
        pub fraction: f64 = 1.0, Custom(|&fraction: &f64| check_fraction(fraction));
        pub rating: Rating = Rating::default(), Nested;
        pub slurm: crate::slurm::Settings = Default::default(), Custom(crate::slurm::Settings::check);
    }
}

settings! {
    pub struct Rating {
        /// The searches at which all checkpoints play: by count, and by the clock.
        #[serde(deserialize_with = "one_or_many")]
        pub sims: Vec<u32> = vec![32], Custom(|sims: &Vec<u32>| effort::check_list(sims, 0));
        #[serde(deserialize_with = "one_or_many")]
        pub ms: Vec<u32> = Vec::new(), Custom(|ms: &Vec<u32>| effort::check_list(ms, 1));
        /// Engines that they play besides the table.
        #[serde(deserialize_with = "one_or_many")]
        pub opponents: Vec<String> = Vec::new(), Custom(|all: &Vec<String>| within("their number", all.len(), 0..=MOST_OPPONENTS));
        /// Games that each checkpoint starts.
        pub games: usize = 100, 16..=100_000;
    }
}

impl Rating {
    /// The first gives the standings and the verdict.
    pub fn efforts(&self) -> Vec<Effort> {
        Effort::list(&self.sims, &self.ms)
    }
}

fn check_budget(budget: f64) -> Result<(), String> {
    if budget >= 1.0 { check_flops(budget) } else { Err("it must be at least 1".to_owned()) }
}

fn check_fraction(fraction: f64) -> Result<(), String> {
    match (0..=16).any(|halvings| fraction * f64::from(1 << halvings) == 1.0) {
        true => Ok(()),
        false => Err("it must be 1, 0.5, 0.25 or a further half".to_owned()),
    }
}

fn check_seeds(seeds: &[u64]) -> Result<(), String> {
    within("the number of seeds", seeds.len(), 1..=100)?;
    each_once(seeds)
}
