//! A run's budget, and how much of it is spent.

use serde::{Deserialize, Serialize};

use super::Config;
use super::history::Played;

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

/// One budget, over which the learning rate runs its course.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Schedule {
    pub from_generation: u64,
    pub from_seconds: f64,
    #[serde(flatten)]
    pub budget: Budget,
    pub ran_out_of_time: bool,
}

/// Games and evaluations. Here and below, `played` has every generation from 0.
fn totals(played: &[Played]) -> [u64; 2] {
    played.iter().fold([0; 2], |sum, one| [sum[0] + one.games, sum[1] + one.evaluations])
}

impl Schedule {
    /// Infinite without a time limit.
    pub fn end_seconds(&self) -> f64 {
        if self.budget.minutes > 0.0 { 60.0 * self.budget.minutes } else { f64::INFINITY }
    }

    /// From 0 to 1; always 0 without a time limit.
    pub fn share_of_time(&self, seconds: f64) -> f64 {
        ((seconds - self.from_seconds) / (self.end_seconds() - self.from_seconds).max(1e-9))
            .clamp(0.0, 1.0)
    }

    /// From 0 to 1, by the nearest of the limits other than time.
    pub fn share_of_work(&self, config: &Config, played: &[Played]) -> f64 {
        let before = totals(&played[..played.len().min(self.from_generation as usize + 1)]);
        let planned = (self.from_generation + 1..=self.budget.generations)
            .map(|number| config.selfplay.games_in(number));
        let [games, evaluations] = totals(played);
        let share = |done: u64, from: u64, limit: u64| {
            if limit > from { (done - from) as f64 / (limit - from) as f64 } else { 0.0 }
        };
        share(games, before[0], before[0] + planned.sum::<u64>())
            .max(share(games, before[0], self.budget.total_games))
            .max(share(evaluations, before[1], self.budget.total_evaluations))
            .min(1.0)
    }

    pub fn is_spent(&self, played: &[Played]) -> bool {
        let (budget, [games, evaluations]) = (self.budget, totals(played));
        self.ran_out_of_time
            || (1..played.len() as u64).contains(&budget.generations)
            || (1..=games).contains(&budget.total_games)
            || (1..=(evaluations as f64 / ENOUGH_EVALUATIONS) as u64)
                .contains(&budget.total_evaluations)
    }

    /// For the next generation. One that would leave only a stub of the budget takes that too.
    pub fn next_games(&self, config: &Config, played: &[Played]) -> u64 {
        let (usual, [games, evaluations]) =
            (config.selfplay.games_in(played.len() as u64), totals(played));
        let by_games = self.budget.total_games.checked_sub(games).filter(|&left| left > 0);
        let by_evaluations = self
            .budget
            .total_evaluations
            .checked_sub(evaluations)
            .zip(played.last().filter(|last| last.evaluations > 0));
        let by_evaluations = by_evaluations.map(|(left, last)| {
            (left as f64 * last.games as f64 / last.evaluations as f64).ceil() as u64
        });
        by_games
            .into_iter()
            .chain(by_evaluations)
            .min()
            .filter(|&left| left < usual + usual / 2)
            .map_or(usual, |left| left.max(1))
    }

    /// For a generation that the clock is to end: more than `planned`, unless a total limits them.
    pub fn games_to_fill_the_time(&self, planned: u64) -> u64 {
        let is_limited = self.budget.total_games > 0 || self.budget.total_evaluations > 0;
        if is_limited { planned } else { 3 * planned }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filling_the_time_never_passes_a_total() {
        let games = |total_games, total_evaluations| {
            let budget = Budget { minutes: 1.0, generations: 0, total_games, total_evaluations };
            Schedule { from_generation: 0, from_seconds: 0.0, budget, ran_out_of_time: false }
                .games_to_fill_the_time(100)
        };
        assert!(games(0, 0) > 100);
        assert_eq!([games(160, 0), games(0, 9000)], [100, 100]);
    }
}
