//! How much arithmetic a generation takes, counted in multiply-adds.
//!
//! A line net's cost depends on the position. So it is averaged over a sample of the positions in
//! question, which is drawn by numbers, and repeats.

use inarow_base::{Result, seed};
use inarow_game::Position;
use inarow_net::Cost;

use crate::method::Method;
use crate::replay::{Games, Pick, Sampler};

/// A multiply-add is two floating-point operations.
pub const FLOPS_OF_A_MULTIPLY_ADD: f64 = 2.0;
/// A training sample goes forward once, and back twice: for the gradients of the weights, and of the inputs.
const PASSES_IN_TRAINING: f64 = 3.0;
const MOST_SEARCHES_SAMPLED: u64 = 600;
const MOST_SAMPLES_SAMPLED: u64 = 200;

/// Of `positions` that each have a weight. They are not built for a cost that is fixed.
fn mean_cost(cost: Cost, positions: impl Iterator<Item = (Position, f64)>) -> f64 {
    if cost.is_fixed() {
        return cost.fixed as f64;
    }
    let mut sum = 0.0;
    let mut weights = 0.0;
    for (position, weight) in positions {
        sum += weight * cost.of(&position) as f64;
        weights += weight;
    }
    if weights > 0.0 { sum / weights } else { cost.fixed as f64 }
}

/// Of training on so many `samples` from the replay `window`.
pub(crate) fn of_training(cost: Cost, method: &Method, window: &Sampler, samples: u64) -> f64 {
    let rng = &mut seed::stream("cost", &[window.positions()]);
    let picks = window.draw(method.game, samples.min(MOST_SAMPLES_SAMPLED) as usize, rng);
    let positions = picks.iter().map(|pick| (pick.position_after(method.game, 0), 1.0));
    PASSES_IN_TRAINING * samples as f64 * mean_cost(cost, positions)
}

fn of_selfplay(cost: Cost, method: &Method, games: &Games) -> f64 {
    let Games { played, buffers } = games;
    let roots = buffers.iter().flat_map(|all| (0..all.len()).map(|at| Pick::as_played(all, at)));
    // An even stride would find the same side to move in all the games of one length.
    let stride = played.positions.div_ceil(MOST_SEARCHES_SAMPLED) as usize | 1;
    // A tree's depth is about the logarithm of its size. The game's next moves stand for its leaves.
    let leaves = roots.step_by(stride).filter(|root| root.evaluations() > 0).map(|root| {
        let size = f64::from(root.evaluations());
        (root.position_after(method.game, libm::log(size).round() as usize), size)
    });
    let starts_judged = if method.selfplay.balance > 1 { method.selfplay.balance } else { 0 };
    let evaluations = played.evaluations + starts_judged as u64 * played.games;
    evaluations as f64 * mean_cost(cost, leaves)
}

/// Notes what a net of this `cost` took to play `games`, and what training it and any teacher on them
/// will add. So many games came `before` them.
pub(crate) fn count(
    games: &mut Games,
    cost: Cost,
    cost_of_teacher: Cost,
    method: &Method,
    before: u64,
) -> Result<()> {
    let batch = method.batch_after(before + games.played.games);
    let samples = method.steps_for(games.played.positions, batch) * batch as u64;
    let window = Sampler::new(games.buffers.iter().collect(), method.train.settled)?;
    let training = of_training(cost + cost_of_teacher, method, &window, samples);
    let selfplay = of_selfplay(cost, method, games);
    games.played.multiply_adds = selfplay;
    games.played.planned_flops = FLOPS_OF_A_MULTIPLY_ADD * (selfplay + training);
    Ok(())
}
