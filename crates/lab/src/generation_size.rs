//! How many games a generation gets, so that the run meets each milestone of its budget.

use inarow_zero::replay::Played;

use crate::budget::{SLACK, milestones};
use crate::config::Config;

/// Within this share of the budget from a milestone, a generation aims at all the evaluations that
/// are left. Further away it aims at half, which is safe even if its games turn out twice as dear.
const LAST_STRETCH: f64 = 0.08;

/// What one limit of the budget says of the next generation's games.
enum Allowance {
    AtMost(u64),
    ToTheMilestone(u64),
}

impl Allowance {
    fn games(self, usual: u64) -> u64 {
        match self {
            // A generation that would leave only a stub before the milestone takes that too.
            Allowance::ToTheMilestone(left) if left < usual + usual / 2 => left,
            Allowance::ToTheMilestone(_) => usual,
            Allowance::AtMost(most) => most.min(usual),
        }
    }
}

/// For the generation after those `played`, which begin with generation 0.
pub(crate) fn games_after(config: &Config, played: &[Played]) -> u64 {
    let usual = config.selfplay.games_in(played.len() as u64);
    let allowances = [by_games(config, played), by_evaluations(config, played)];
    let fewest = allowances.into_iter().flatten().map(|allowance| allowance.games(usual)).min();
    fewest.unwrap_or(usual).max(1)
}

/// For a generation that the clock is to end: more than `planned`, unless a total limits them.
pub(crate) fn games_to_fill_the_time(config: &Config, planned: u64) -> u64 {
    let is_limited = config.total_games > 0 || config.total_evaluations > 0;
    if is_limited { planned } else { 3 * planned }
}

fn by_games(config: &Config, played: &[Played]) -> Option<Allowance> {
    let done = Played::total(played).games;
    let totals = milestones(config.total_games as f64, config.milestones);
    let next = totals.map(|total| total.ceil() as u64).find(|&total| total > done)?;
    Some(Allowance::ToTheMilestone(next - done))
}

fn by_evaluations(config: &Config, played: &[Played]) -> Option<Allowance> {
    let left = evaluations_to_next_milestone(config, played)?;
    let Some(last) = played.last().filter(|last| last.evaluations > 0) else {
        // Nothing is known yet of what a game costs.
        return Some(Allowance::AtMost((left / config.dearest_game() as f64) as u64));
    };
    let games = left * last.games as f64 / last.evaluations as f64;
    Some(match left <= LAST_STRETCH * config.total_evaluations as f64 {
        true => Allowance::ToTheMilestone(games.round() as u64),
        false => Allowance::AtMost((games / 2.0).round() as u64),
    })
}

fn evaluations_to_next_milestone(config: &Config, played: &[Played]) -> Option<f64> {
    let limit = config.total_evaluations as f64;
    let done = Played::total(played).evaluations as f64;
    let between_milestones = limit / config.milestones.max(1) as f64;
    let near_enough = (SLACK * limit).min(between_milestones / 4.0);
    let is_ahead = |&milestone: &f64| milestone - done > near_enough;
    let next = milestones(limit, config.milestones).find(is_ahead).unwrap_or(limit);
    (next > done).then_some(next - done)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;

    #[test]
    fn evaluations_end_near_each_milestone_however_the_cost_of_a_game_drifts() {
        let config = Config { milestones: 4, ..Config::default() };
        let dearest = config.dearest_game();
        for total_evaluations in [20 * dearest, 60_000, 250_000, 9_000_000] {
            for drift in [0.7, 1.0, 1.5] {
                let config = Config { total_evaluations, ..config.clone() };
                let mut played = vec![Played::default()];
                let mut shares = Vec::new();
                let mut cost = dearest as f64 / 8.0;
                while !Budget::of(&config).is_work_done(&played) {
                    let mut next = Played::default();
                    next.games = games_after(&config, &played);
                    next.evaluations = (next.games as f64 * cost) as u64;
                    played.push(next);
                    shares
                        .push(Played::total(&played).evaluations as f64 / total_evaluations as f64);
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
            games_to_fill_the_time(
                &Config { total_games, total_evaluations, ..Config::default() },
                100,
            )
        };
        assert!(games(0, 0) > 100);
        assert_eq!([games(160, 0), games(0, 9000)], [100, 100]);
    }
}
