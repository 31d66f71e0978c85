//! A run's budget, and how much of it is spent.

use inarow_zero::replay::Played;
use serde::{Deserialize, Serialize};

use crate::config::Config;

/// What a game will cost is known only afterwards. So a total of evaluations counts as reached when
/// this share of the budget is left; the games aim at all that is left only from the second share
/// on, and at half of it before that, which is safe even if they turn out twice as dear.
const SLACK: f64 = 0.02;
const LAST_STRETCH: f64 = 0.08;

/// The even shares of `limit`, which is the last of them.
pub(crate) fn milestones(limit: f64, count: u64) -> impl Iterator<Item = f64> {
    (1..count).map(move |nth| limit * nth as f64 / count as f64).chain([limit])
}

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
        let evaluations = (total.evaluations as f64 / (1.0 - SLACK)) as u64;
        reaches(generations, self.generations)
            || reaches(total.games, self.total_games)
            || reaches(evaluations, self.total_evaluations)
    }

    fn games_to_next_milestone(&self, config: &Config, played: &[Played]) -> Option<u64> {
        let done = total(played).games;
        let mut totals =
            milestones(self.total_games as f64, config.milestones).map(|at| at.ceil() as u64);
        Some(totals.find(|&total| total > done)? - done)
    }

    /// The games that the limit on evaluations allows now, and whether they are to reach a milestone.
    fn games_by_evaluations(&self, config: &Config, played: &[Played]) -> Option<(u64, bool)> {
        let budget = self.total_evaluations as f64;
        let done = total(played).evaluations as f64;
        let stretch = budget / config.milestones.max(1) as f64;
        let is_ahead = |&at: &f64| at == budget || at - done > (SLACK * budget).min(stretch / 4.0);
        let left = milestones(budget, config.milestones).find(is_ahead)? - done;
        if left <= 0.0 {
            return None;
        }
        let Some(last) = played.last().filter(|last| last.evaluations > 0) else {
            return Some(((left / config.dearest_game() as f64) as u64, false));
        };
        let games = left * last.games as f64 / last.evaluations as f64;
        let is_last_stretch = left <= LAST_STRETCH * budget;
        Some(((if is_last_stretch { games } else { games / 2.0 }).round() as u64, is_last_stretch))
    }

    /// For the next generation. One that would leave only a stub before a milestone takes that too.
    pub fn next_games(&self, config: &Config, played: &[Played]) -> u64 {
        let usual = config.selfplay.games_in(played.len() as u64);
        let by_games = self.games_to_next_milestone(config, played).map(|left| (left, true));
        let limited = |(allowed, is_all_that_is_left): (u64, bool)| {
            let takes_it_all = is_all_that_is_left && allowed < usual + usual / 2;
            if takes_it_all { allowed } else { allowed.min(usual) }
        };
        let limits = by_games.into_iter().chain(self.games_by_evaluations(config, played));
        limits.map(limited).min().unwrap_or(usual).max(1)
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
    fn evaluations_end_near_each_milestone_however_the_cost_of_a_game_drifts() {
        let config = Config { milestones: 4, ..Config::default() };
        let dearest = config.dearest_game();
        for total_evaluations in [20 * dearest, 60_000, 250_000, 9_000_000] {
            for drift in [0.7, 1.0, 1.5] {
                let budget = Budget { total_evaluations, ..Budget::default() };
                let mut played = vec![Played::default()];
                let mut shares = Vec::new();
                let mut cost = dearest as f64 / 8.0;
                while !budget.is_work_done(&played) {
                    let mut next = Played::default();
                    next.games = budget.next_games(&config, &played);
                    next.evaluations = (next.games as f64 * cost) as u64;
                    played.push(next);
                    shares.push(total(&played).evaluations as f64 / total_evaluations as f64);
                    cost = (cost * drift).clamp(30.0, dearest as f64);
                }
                let is_met = |goal: f64| shares.iter().any(|share| (share - goal).abs() < 0.05);
                assert!([0.25, 0.5, 0.75].map(is_met) == [true; 3], "{shares:?}");
                assert!((shares[shares.len() - 1] - 1.0).abs() < 0.05, "{shares:?}");
            }
        }
    }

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
