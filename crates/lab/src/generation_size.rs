//! How many games a generation gets, so that the run meets each milestone of its budget.

use inarow_zero::replay::Played;

use crate::budget::SLACK;
use crate::config::Config;

/// Within this share of a milestone, a generation aims at all the evaluations or flops that are
/// left. Further away it aims at half, which is safe even if its games turn out twice as dear.
const LAST_STRETCH: f64 = 0.08;
/// They tell what a game costs in flops.
const TRIAL_GAMES: u64 = 4;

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
    let allowances =
        [by_games(config, played), by_evaluations(config, played), by_flops(config, played)];
    let fewest = allowances.into_iter().flatten().map(|allowance| allowance.games(usual)).min();
    fewest.unwrap_or(usual).max(1)
}

/// For a generation that the clock is to end: more than `planned`, unless a total limits them.
pub(crate) fn games_to_fill_the_time(config: &Config, planned: u64) -> u64 {
    if config.has_total() { planned } else { 3 * planned }
}

fn by_games(config: &Config, played: &[Played]) -> Option<Allowance> {
    let done = Played::total(played).games;
    let totals = config.milestones_of(config.total_games as f64);
    let next = totals.map(|total| total.ceil() as u64).find(|&total| total > done)?;
    Some(Allowance::ToTheMilestone(next - done))
}

fn by_evaluations(config: &Config, played: &[Played]) -> Option<Allowance> {
    let first_games = |left: f64| (left / config.dearest_game() as f64) as u64;
    let limit = config.total_evaluations as f64;
    by_cost(config, limit, played, |games| games.evaluations as f64, first_games)
}

fn by_flops(config: &Config, played: &[Played]) -> Option<Allowance> {
    by_cost(config, config.total_flops, played, |games| games.planned_flops, |_| TRIAL_GAMES)
}

/// For a `cost` that is known only afterwards. While nothing is known of it, `first_games` says how
/// many are safe for what is left.
fn by_cost(
    config: &Config,
    limit: f64,
    played: &[Played],
    cost: fn(&Played) -> f64,
    first_games: impl Fn(f64) -> u64,
) -> Option<Allowance> {
    let done = cost(&Played::total(played));
    let near_enough = SLACK.min(0.25 / config.milestones.max(1) as f64);
    let is_ahead = |&milestone: &f64| done < (1.0 - near_enough) * milestone;
    let milestone = config.milestones_of(limit).find(is_ahead).unwrap_or(limit);
    let left = Some(milestone - done).filter(|&left| left > 0.0)?;
    let Some(last) = played.last().filter(|last| cost(last) > 0.0) else {
        return Some(Allowance::AtMost(first_games(left)));
    };
    let games = left * last.games as f64 / cost(last);
    Some(match left <= LAST_STRETCH * milestone {
        true => Allowance::ToTheMilestone(games.round() as u64),
        false => Allowance::AtMost((games / 2.0).round() as u64),
    })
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
