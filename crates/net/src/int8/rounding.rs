//! Turns a filter, which is one output's weights by input and tap, into bytes and a step: each weight
//! is about its byte times the step.
//!
//! Three things make this more than rounding to the nearest of 255 levels.
//!
//! 1. AVX2 adds products up in 16 bits, so the step must be coarse enough that no sum overflows.
//! 2. Inputs are never negative and often alike, so rounding errors that lean one way add up at every
//!    cell, and shift the pooled value. So weights are rounded in groups that keep their sum.
//! 3. `pairs` halves the sum of each row of three taps, which must therefore be even.

use super::pair_rows;
use super::vectors::GROUP;

const LARGEST_BYTE: f32 = 127.0;
/// Weights that add up to this, times inputs of up to 127, just fit 16 bits.
const LARGEST_NARROW_SUM: f32 = 258.0;
/// Where a filter does not suit `pairs`, the next try has a step that is so much coarser.
const COARSER: f32 = 1.02;

/// Returns the bytes and the step. `side` is the rows and columns of the kernel.
pub(super) fn round_filter(filter: &[f32], side: usize) -> (Vec<i8>, f32) {
    // Rounding may add one to each weight of a narrow sum.
    let weights_in_a_sum = side * GROUP / 2;
    let step = finest_step(filter, side, LARGEST_NARROW_SUM - weights_in_a_sum as f32);
    // The taps of one input keep their sum. With a single tap, the whole filter does.
    let group_size = if side > 1 { side * side } else { filter.len() };
    let exact = in_steps(filter, step);
    let rounded: Vec<_> = exact.chunks(group_size).flat_map(round_keeping_sum).collect();
    (bytes(&rounded), step)
}

/// The same for a 3x3 filter that `pairs` is to run, which makes it somewhat coarser.
pub(super) fn round_for_pairs(filter: &[f32]) -> (Vec<i8>, f32) {
    let mut step = finest_step(filter, 3, LARGEST_NARROW_SUM);
    loop {
        let rounded = round_to_even_rows(&in_steps(filter, step));
        let fits_bytes = largest_weight(&rounded) <= LARGEST_BYTE;
        let fits_sums = largest_narrow_sum(&rounded, 3) <= LARGEST_NARROW_SUM;
        if fits_bytes && fits_sums && pair_rows::can_take(&bytes(&rounded)) {
            return (bytes(&rounded), step);
        }
        step *= COARSER;
    }
}

/// The step at which each weight just fits a byte, and each narrow sum stays within `limit`.
fn finest_step(filter: &[f32], side: usize, limit: f32) -> f32 {
    // A filter of zeros still needs a step above zero.
    let for_bytes = largest_weight(filter).max(1e-20) / LARGEST_BYTE;
    let for_sums = largest_narrow_sum(filter, side) / limit;
    for_bytes.max(for_sums)
}

fn in_steps(filter: &[f32], step: f32) -> Vec<f32> {
    filter.iter().map(|weight| weight / step).collect()
}

fn bytes(rounded: &[f32]) -> Vec<i8> {
    rounded.iter().map(|weight| weight.clamp(-LARGEST_BYTE, LARGEST_BYTE) as i8).collect()
}

fn largest_weight(weights: &[f32]) -> f32 {
    weights.iter().map(|weight| weight.abs()).fold(0.0, f32::max)
}

/// One 16-bit sum takes one row of the kernel, for half of a group of inputs: the first two of every
/// four, or the last two. At worst only its positive weights meet large inputs, or only the negative.
fn largest_narrow_sum(filter: &[f32], side: usize) -> f32 {
    let taps = side * side;
    let mut largest = 0.0;
    for group in filter.chunks(GROUP * taps) {
        let mut sums = vec![[[0.0; 2]; 2]; side];
        for (at, &weight) in group.iter().enumerate() {
            let (input, tap) = (at / taps, at % taps);
            let kernel_row = tap / side;
            let half = input % 4 / 2;
            let sign = usize::from(weight < 0.0);
            sums[kernel_row][half][sign] += weight.abs();
        }
        largest = largest_weight(sums.as_flattened().as_flattened()).max(largest);
    }
    largest
}

/// Whole numbers whose sum is the nearest to that of `exact`.
fn round_keeping_sum(exact: &[f32]) -> Vec<f32> {
    let error: f32 = exact.iter().map(|weight| weight.round() - weight).sum();
    round_without_excess(exact, error.round())
}

/// Whole numbers that add up to `sum`.
fn round_to_sum(exact: &[f32], sum: f32) -> Vec<f32> {
    let rounded_sum: f32 = exact.iter().map(|weight| weight.round()).sum();
    round_without_excess(exact, rounded_sum - sum)
}

/// Rounds each weight to the nearest, and then takes `excess` off the sum, one at a time. The weights
/// that rounding moved furthest that way give first, as in the method of largest remainders.
fn round_without_excess(exact: &[f32], excess: f32) -> Vec<f32> {
    let mut rounded: Vec<_> = exact.iter().map(|weight| weight.round()).collect();
    let direction = excess.signum();
    let overshoot = |at: usize| (rounded[at] - exact[at]) * direction;
    let mut furthest_first: Vec<_> = (0..exact.len()).collect();
    furthest_first.sort_by(|&a, &b| overshoot(b).total_cmp(&overshoot(a)));
    for &at in furthest_first.iter().cycle().take(excess.abs() as usize) {
        rounded[at] -= direction;
    }
    rounded
}

/// A row's sum is even if half of it is whole. So this rounds from the top down, each level to the sum
/// that the one above has given it: half the sum of each input, then of each row, and then the taps.
fn round_to_even_rows(exact: &[f32]) -> Vec<f32> {
    let sums_of_three =
        |values: &[f32]| -> Vec<f32> { values.chunks(3).map(|three| three.iter().sum()).collect() };
    let row_halves: Vec<_> = sums_of_three(exact).iter().map(|sum| sum / 2.0).collect();
    let input_halves = round_keeping_sum(&sums_of_three(&row_halves));
    let mut rounded = Vec::new();
    for (input, taps) in exact.chunks(9).enumerate() {
        let halves = round_to_sum(&row_halves[3 * input..][..3], input_halves[input]);
        for (row, half) in taps.chunks(3).zip(halves) {
            rounded.extend(round_to_sum(row, 2.0 * half));
        }
    }
    rounded
}
