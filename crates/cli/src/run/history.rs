//! What a run has done so far. It is saved with the optimiser, in one file.

use inarow_train::Losses;
use serde::{Deserialize, Serialize};

use super::Config;
use super::schedule::Schedule;

/// Totals of one generation's games.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Played {
    pub games: u64,
    pub positions: u64,
    pub moves: u64,
    pub evaluations: u64,
    pub first_wins: u64,
    pub draws: u64,
}

/// Generation 0 is the untrained net.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Generation {
    pub played: Played,
    pub losses: Losses,
    pub window: u64,
    pub rate_factor: f64,
    /// Since the run began, when its checkpoint was ready.
    pub seconds: f64,
    pub selfplay_seconds: f64,
    pub train_seconds: f64,
    pub rating_seconds: f64,
    pub is_rated: bool,
    pub policy_error: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct History {
    /// The config without its budget, and with the hash of its first model in place of the path.
    pub identity: Config,
    pub schedules: Vec<Schedule>,
    pub generations: Vec<Generation>,
    pub seconds: f64,
}

impl History {
    /// The number of the newest checkpoint.
    pub fn latest(&self) -> u64 {
        self.generations.len().saturating_sub(1) as u64
    }

    pub fn played(&self) -> Vec<Played> {
        self.generations.iter().map(|generation| generation.played).collect()
    }

    pub fn total(&self, of: fn(&Generation) -> f64) -> f64 {
        self.generations.iter().map(of).sum()
    }
}
