//! What a run has done so far. It is saved with the optimiser, in one file.

use inarow_train::Losses;
use serde::{Deserialize, Serialize};

use super::Config;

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

/// One budget, over which the learning rate runs its course.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Schedule {
    pub from_generation: u64,
    pub from_seconds: f64,
    pub minutes: f64,
    pub generations: u64,
    pub ran_out_of_time: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct History {
    /// The config without its budget, and with the hash of its first model in place of the path.
    pub identity: Config,
    pub schedules: Vec<Schedule>,
    pub generations: Vec<Generation>,
    pub seconds: f64,
}

impl Schedule {
    /// Infinite without a time limit.
    pub fn end_seconds(&self) -> f64 {
        if self.minutes > 0.0 { 60.0 * self.minutes } else { f64::INFINITY }
    }

    /// From 0 to 1; always 0 without a time limit.
    pub fn share_of_time(&self, seconds: f64) -> f64 {
        ((seconds - self.from_seconds) / (self.end_seconds() - self.from_seconds).max(1e-9))
            .clamp(0.0, 1.0)
    }

    /// The share of the planned games that `generations` have played; 0 without a limit on them.
    pub fn share_of_games(&self, config: &Config, generations: u64) -> f64 {
        let games = |until| {
            (self.from_generation + 1..=until)
                .map(|number| config.selfplay.games_in(number))
                .sum::<u64>()
        };
        games(generations.min(self.generations)) as f64 / games(self.generations).max(1) as f64
    }
}

impl History {
    /// The number of the newest checkpoint.
    pub fn latest(&self) -> u64 {
        self.generations.len().saturating_sub(1) as u64
    }

    pub fn total(&self, of: fn(&Generation) -> f64) -> f64 {
        self.generations.iter().map(of).sum()
    }
}
