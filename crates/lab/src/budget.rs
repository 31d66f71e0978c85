//! A run's budget, and how much of it is spent.

use inarow_replay::Played;
use serde::{Deserialize, Serialize};

use crate::config::Config;

/// What a game will cost is known only afterwards, so a budget of evaluations counts as spent here.
const ENOUGH_EVALUATIONS: f64 = 0.99;

/// Totals from the start of the run; 0 is no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Budget {
    pub minutes: f64,
    pub generations: u64,
    pub total_games: u64,
    pub total_evaluations: u64,
}

impl Budget {
    pub fn of(config: &Config) -> Budget {
        let Config { minutes, generations, total_games, total_evaluations, .. } = *config;
        Budget { minutes, generations, total_games, total_evaluations }
    }

    pub fn put_into(self, config: &Config) -> Config {
        let Budget { minutes, generations, total_games, total_evaluations } = self;
        Config { minutes, generations, total_games, total_evaluations, ..config.clone() }
    }

    /// Infinite without a time limit.
    pub fn seconds(&self) -> f64 {
        if self.minutes > 0.0 { 60.0 * self.minutes } else { f64::INFINITY }
    }

    /// Whether a limit other than time is reached. Here and below, `played` has every generation from 0.
    pub fn is_work_done(&self, played: &[Played]) -> bool {
        let reaches = |done: u64, limit: u64| limit > 0 && done >= limit;
        let generations = played.len() as u64 - 1;
        let total = total(played);
        let evaluations = (total.evaluations as f64 / ENOUGH_EVALUATIONS) as u64;
        reaches(generations, self.generations)
            || reaches(total.games, self.total_games)
            || reaches(evaluations, self.total_evaluations)
    }

    /// The games that the limits on games and evaluations still allow, if there are such limits.
    fn games_left(&self, played: &[Played]) -> Option<u64> {
        let total = total(played);
        let by_games = self.total_games.checked_sub(total.games).filter(|&left| left > 0);
        let by_evaluations = || {
            let left = self.total_evaluations.checked_sub(total.evaluations)?;
            let last = played.last().filter(|last| last.evaluations > 0)?;
            Some((left as f64 * last.games as f64 / last.evaluations as f64).ceil() as u64)
        };
        by_games.into_iter().chain(by_evaluations()).min()
    }

    /// For the next generation. One that would leave only a stub of the budget takes that too.
    pub fn next_games(&self, config: &Config, played: &[Played]) -> u64 {
        let usual = config.selfplay.games_in(played.len() as u64);
        match self.games_left(played) {
            Some(left) if left < usual + usual / 2 => left.max(1),
            _ => usual,
        }
    }

    /// For a generation that the clock is to end: more than `planned`, unless a total limits them.
    pub fn games_to_fill_the_time(&self, planned: u64) -> u64 {
        let is_limited = self.total_games > 0 || self.total_evaluations > 0;
        if is_limited { planned } else { 3 * planned }
    }
}

pub(crate) fn total(played: &[Played]) -> Played {
    played.iter().copied().sum()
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
    pub fn share_of_work(&self, config: &Config, played: &[Played]) -> f64 {
        let before = total(&played[..played.len().min(self.from_generation as usize + 1)]);
        let now = total(played);
        let share = |done: u64, from: u64, limit: u64| {
            if limit > from { (done - from) as f64 / (limit - from) as f64 } else { 0.0 }
        };
        // Later generations are larger, so a limit on them is measured in their games.
        let generations = self.from_generation + 1..=self.budget.generations;
        let planned_games: u64 = generations.map(|number| config.selfplay.games_in(number)).sum();
        let of_generations = share(now.games, before.games, before.games + planned_games);
        let of_games = share(now.games, before.games, self.budget.total_games);
        let of_evaluations =
            share(now.evaluations, before.evaluations, self.budget.total_evaluations);
        of_generations.max(of_games).max(of_evaluations).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filling_the_time_never_passes_a_total() {
        let games = |total_games, total_evaluations| {
            let budget = Budget { minutes: 1.0, generations: 0, total_games, total_evaluations };
            budget.games_to_fill_the_time(100)
        };
        assert!(games(0, 0) > 100);
        assert_eq!([games(160, 0), games(0, 9000)], [100, 100]);
    }
}
