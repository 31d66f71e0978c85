//! A run's budget, and how much of it is spent. Here `played` has every generation from 0.

use inarow_zero::SelfPlay;
use inarow_zero::replay::Played;
use serde::{Deserialize, Serialize};

use crate::config::Config;

/// What a game will cost is known only afterwards. So a total of evaluations or flops counts as
/// reached when no more than this share of it is left.
pub(crate) const SLACK: f64 = 0.02;

/// Totals from the start of the run; 0 is no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Budget {
    pub minutes: f64,
    pub generations: u64,
    pub total_games: u64,
    pub total_evaluations: u64,
    #[serde(default)]
    pub total_flops: f64,
}

impl Budget {
    pub fn of(config: &Config) -> Budget {
        let Config { minutes, generations, total_games, total_evaluations, total_flops, .. } =
            *config;
        Budget { minutes, generations, total_games, total_evaluations, total_flops }
    }

    pub fn put_into(self, config: &Config) -> Config {
        let Budget { minutes, generations, total_games, total_evaluations, total_flops } = self;
        Config {
            minutes,
            generations,
            total_games,
            total_evaluations,
            total_flops,
            ..config.clone()
        }
    }

    /// Infinite without a time limit.
    pub fn seconds(&self) -> f64 {
        if self.minutes > 0.0 { 60.0 * self.minutes } else { f64::INFINITY }
    }

    /// Whether a limit other than time is reached.
    pub fn is_work_done(&self, played: &[Played]) -> bool {
        let reaches = |done: u64, limit: u64| limit > 0 && done >= limit;
        let generations = played.len() as u64 - 1;
        let total = Played::total(played);
        let evaluations_with_slack = (total.evaluations as f64 / (1.0 - SLACK)) as u64;
        reaches(generations, self.generations)
            || reaches(total.games, self.total_games)
            || reaches(evaluations_with_slack, self.total_evaluations)
            || (self.total_flops > 0.0 && total.planned_flops >= (1.0 - SLACK) * self.total_flops)
    }
}

/// One budget, over which the learning rate runs its course. Extending a run adds another.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Schedule {
    pub from_generation: u64,
    pub from_seconds: f64,
    #[serde(flatten)]
    pub budget: Budget,
    pub ran_out_of_time: bool,
}

impl Schedule {
    pub fn is_spent(&self, played: &[Played]) -> bool {
        self.ran_out_of_time || self.budget.is_work_done(played)
    }

    /// From 0 to 1; always 0 without a time limit.
    pub fn share_of_time(&self, seconds: f64) -> f64 {
        let length = (self.budget.seconds() - self.from_seconds).max(1e-9);
        ((seconds - self.from_seconds) / length).clamp(0.0, 1.0)
    }

    /// From 0 to 1, by the nearest of the limits other than time.
    pub fn share_of_work(&self, selfplay: &SelfPlay, played: &[Played]) -> f64 {
        let start = Played::total(&played[..played.len().min(self.from_generation as usize + 1)]);
        let now = Played::total(played);
        // Later generations are larger, so a limit on them is measured in their games.
        let generations = self.from_generation + 1..=self.budget.generations;
        let planned_games: u64 = generations.map(|number| selfplay.games_in(number)).sum();
        let of_counts = |counts: [u64; 3]| share_of_the_way(counts.map(|count| count as f64));
        let shares = [
            of_counts([start.games, now.games, start.games + planned_games]),
            of_counts([start.games, now.games, self.budget.total_games]),
            of_counts([start.evaluations, now.evaluations, self.budget.total_evaluations]),
            share_of_the_way([start.planned_flops, now.planned_flops, self.budget.total_flops]),
        ];
        shares.into_iter().fold(0.0, f64::max).min(1.0)
    }
}

/// It is 0 where there is no limit ahead of the start.
fn share_of_the_way([start, now, limit]: [f64; 3]) -> f64 {
    if limit > start { (now - start) / (limit - start) } else { 0.0 }
}
