//! A sweep's own keys.

use crate::report::Costs;
use inarow_base::settings::{Any, Custom, Nested, settings, within};
use serde::{Deserialize, Serialize};

/// What a sweep's budget counts. The names are columns of a run's `elo.csv`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    #[serde(alias = "time")]
    Seconds,
    Games,
    Evaluations,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Unit::Seconds => "seconds",
            Unit::Games => "games",
            Unit::Evaluations => "evaluations",
        }
    }

    pub fn of(self, costs: &Costs) -> f64 {
        match self {
            Unit::Seconds => costs.seconds,
            Unit::Games => costs.games as f64,
            Unit::Evaluations => costs.evaluations as f64,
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
        pub budget: f64 = 60.0, 1.0..=1e15;
        /// Checkpoints rated in each run, at even shares of the budget.
        pub points: usize = 4, 1..=50;
        pub rating: Rating = Rating::default(), Nested;
        pub slurm: crate::slurm::Settings = Default::default(), Custom(crate::slurm::Settings::check);
    }
}

settings! {
    pub struct Rating {
        /// The search at which all checkpoints play.
        pub sims: u32 = 32, 0..=1_000_000;
        /// Games that each checkpoint starts.
        pub games: usize = 100, 16..=100_000;
    }
}

fn check_seeds(seeds: &[u64]) -> Result<(), String> {
    within("the number of seeds", seeds.len(), 1..=100)?;
    match (0..seeds.len()).any(|at| seeds[..at].contains(&seeds[at])) {
        true => Err("a seed is given twice".to_owned()),
        false => Ok(()),
    }
}
