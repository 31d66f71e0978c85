//! Turns one output's weights into bytes that no kernel's narrow sums can overflow on.

use super::pair_rows;
use super::vectors::GROUP;

/// AVX2 adds up half of a kernel row's chains in 16 bits: the first two weights of each quad, or the
/// last two. With inputs up to 127, their positive sum and their negative sum must each stay within this.
const HALF_ROW_LIMIT: f32 = 258.0;

/// Returns the weights, by input and tap, and the step that they count in.
pub(super) fn round_filter(filter: &[f32], side: usize) -> (Vec<i8>, f32) {
    // Rounding may add one to each weight.
    let step = step_within(filter, side, HALF_ROW_LIMIT - (side * GROUP / 2) as f32);
    let together = if side > 1 { side * side } else { filter.len() };
    let exact = in_steps(filter, step);
    (bytes(exact.chunks(together).flat_map(|exact| round_to_sum(exact, None))), step)
}

/// The same for a 3x3 filter that `pairs` is to run, which makes it somewhat coarser.
pub(super) fn round_for_pairs(filter: &[f32]) -> (Vec<i8>, f32) {
    let mut step = step_within(filter, 3, HALF_ROW_LIMIT);
    loop {
        let rounded = round_to_even_rows(&in_steps(filter, step));
        let fits = largest(&rounded) <= 127.0 && fullest_half_row(&rounded, 3) <= HALF_ROW_LIMIT;
        let weights = bytes(rounded.into_iter());
        if fits && pair_rows::can_take(&weights) {
            return (weights, step);
        }
        step *= 1.02;
    }
}

/// The finest step at which each weight fits a byte, and each half row fits `limit`.
fn step_within(filter: &[f32], side: usize, limit: f32) -> f32 {
    (largest(filter).max(1e-20) / 127.0).max(fullest_half_row(filter, side) / limit)
}

fn in_steps(filter: &[f32], step: f32) -> Vec<f32> {
    filter.iter().map(|weight| weight / step).collect()
}

fn bytes(rounded: impl Iterator<Item = f32>) -> Vec<i8> {
    rounded.map(|weight| weight.clamp(-127.0, 127.0) as i8).collect()
}

fn largest(weights: &[f32]) -> f32 {
    weights.iter().fold(0.0, |top, weight| top.max(weight.abs()))
}

fn fullest_half_row(filter: &[f32], side: usize) -> f32 {
    let taps = side * side;
    let mut fullest = 0.0f32;
    for group in filter.chunks(GROUP * taps) {
        let mut sums = vec![[[0.0f32; 2]; 2]; side];
        for (at, weight) in group.iter().enumerate() {
            sums[at % taps / side][at / taps % 4 / 2][usize::from(*weight < 0.0)] += weight.abs();
        }
        fullest = sums.iter().flatten().flatten().fold(fullest, |top, &sum| top.max(sum));
    }
    fullest
}

/// Rounds weights so that they add up to `sum`, or else to their own sum. Inputs are never negative
/// and often alike, so errors would otherwise add up at every cell, and shift the pooled value.
fn round_to_sum(exact: &[f32], sum: Option<f32>) -> Vec<f32> {
    let mut rounded: Vec<_> = exact.iter().map(|weight| weight.round()).collect();
    let excess = match sum {
        Some(sum) => rounded.iter().sum::<f32>() - sum,
        None => {
            rounded.iter().zip(exact).map(|(rounded, exact)| rounded - exact).sum::<f32>().round()
        }
    };
    let mut order: Vec<_> = (0..exact.len()).collect();
    let overshoot = |at: usize| (rounded[at] - exact[at]) * excess.signum();
    order.sort_by(|&a, &b| overshoot(b).total_cmp(&overshoot(a)));
    order.iter().cycle().take(excess.abs() as usize).for_each(|&at| rounded[at] -= excess.signum());
    rounded
}

/// Gives each row of three taps the even sum that `pairs` needs, and each input's taps their own sum
/// as nearly as that allows.
fn round_to_even_rows(exact: &[f32]) -> Vec<f32> {
    let half_sums: Vec<f32> = exact.chunks(3).map(|row| row.iter().sum::<f32>() / 2.0).collect();
    let kept: Vec<f32> = half_sums.chunks(3).map(|rows| rows.iter().sum()).collect();
    let half_sums = half_sums.chunks(3).zip(round_to_sum(&kept, None));
    let half_sums = half_sums.flat_map(|(rows, sum)| round_to_sum(rows, Some(sum)));
    exact
        .chunks(3)
        .zip(half_sums)
        .flat_map(|(row, half)| round_to_sum(row, Some(2.0 * half)))
        .collect()
}
