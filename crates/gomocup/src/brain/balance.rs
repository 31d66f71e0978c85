//! The answer to Yixin-Board's YXBALANCEONE and YXBALANCETWO: the stones after which the game is most even.

use inarow_base::Error;
use inarow_engines::EngineError;
use inarow_game::{Cell, Position};

use super::best_moves::SCORE_SCALE;
use super::thinker::Thinker;

/// A stone is tried this many steps from an earlier one, or from the centre.
const REACH: i32 = 4;
/// So many plans get a static evaluation, and so many of those a search.
const MOST_PLANS: usize = 2000;
const FINALISTS: usize = 8;

fn candidates(position: &Position) -> Vec<Cell> {
    let rules = position.rules();
    let centre = (rules.width() as i32 / 2, rules.height() as i32 / 2);
    let stones = || position.moves().iter().map(|&stone| rules.xy(stone)).chain([centre]);
    let is_near = |&cell: &Cell| {
        let (x, y) = rules.xy(cell);
        stones().any(|(near_x, near_y)| (x - near_x).abs().max((y - near_y).abs()) <= REACH)
    };
    position.legal_moves().filter(is_near).collect()
}

fn after(position: &Position, plan: &[Cell]) -> Position {
    let mut next = position.clone();
    plan.iter().for_each(|&cell| next.play_unchecked(cell));
    next
}

/// Ways to place `stones` stones that leave the game open, spread evenly over all.
fn plans(position: &Position, stones: usize) -> Vec<Vec<Cell>> {
    let mut plans = vec![Vec::new()];
    for _ in 0..stones {
        let mut longer = Vec::new();
        for plan in &plans {
            let cells = candidates(&after(position, plan));
            longer.extend(cells.into_iter().map(|cell| [&plan[..], &[cell]].concat()));
        }
        let step = longer.len().div_ceil(MOST_PLANS).max(1);
        let spread = longer.into_iter().step_by(step);
        plans = spread.filter(|plan| !after(position, plan).is_over()).collect();
    }
    plans
}

/// `bias` is the score that the side to move is to be left with.
pub(super) fn find(
    thinker: Thinker,
    position: &Position,
    stones: usize,
    bias: f32,
) -> Result<Vec<Cell>, EngineError> {
    let Thinker { engine, limits, rng, .. } = thinker;
    let wanted = (bias / (2.0 * SCORE_SCALE)).tanh();
    let miss = |end: &Position, value: Option<f32>| {
        let sign = if end.mover() == position.mover() { 1.0 } else { -1.0 };
        value.map_or(f32::MAX, |value| (sign * value - wanted).abs())
    };
    let mut misses = Vec::new();
    for plan in plans(position, stones) {
        let end = after(position, &plan);
        misses.push((miss(&end, engine.static_evaluation(&end)), plan));
    }
    misses.sort_by(|a, b| a.0.total_cmp(&b.0));
    misses.truncate(FINALISTS);

    let mut each = limits.share(0.8 / FINALISTS as f64, position);
    each.wants_value = true;
    for (by, plan) in &mut misses {
        let end = after(position, plan);
        *by = miss(&end, engine.think(&end, &each, rng)?.value);
    }
    let best = misses.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.ok_or_else(|| Error::failed("no stone leaves the game open"))?.1)
}
