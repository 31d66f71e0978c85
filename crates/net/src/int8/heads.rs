//! The policy and value heads, in floats.

use super::pack::Packed;
use super::simd::Kernel;
use super::{Aligned, Floats};

/// A cell's logit from its channels.
#[inline(always)]
pub(super) fn policy<'a, K: Kernel>(
    kernel: K,
    net: &Packed,
    channels: impl Iterator<Item = &'a Aligned<Floats>>,
) -> f32 {
    let mut sums = kernel.splat(0.0);
    for (group, weight) in channels.zip(&net.policy) {
        sums = kernel.add(sums, kernel.mul(kernel.load(&group.0), kernel.load(weight)));
    }
    total(kernel.store(sums)) + net.policy_bias
}

/// The win, draw and loss logits.
#[inline(always)]
pub(super) fn value<K: Kernel>(kernel: K, net: &Packed, pooled: &[Floats]) -> [f32; 3] {
    let pooled = pooled.as_flattened();
    let mut sums = [kernel.splat(0.0); 3];
    for (group, weights) in net.hidden.chunks_exact(pooled.len()).enumerate() {
        let mut hidden = kernel.load(&net.hidden_bias[group]);
        for (weight, &input) in weights.iter().zip(pooled) {
            hidden = kernel.add(hidden, kernel.mul(kernel.load(weight), kernel.splat(input)));
        }
        hidden = kernel.max(hidden, kernel.splat(0.0));
        for (outcome, sum) in sums.iter_mut().enumerate() {
            let weight = kernel.load(&net.out[outcome * net.hidden_bias.len() + group]);
            *sum = kernel.add(*sum, kernel.mul(hidden, weight));
        }
    }
    let mut logits = net.out_bias;
    for (logit, sum) in logits.iter_mut().zip(sums) {
        *logit += total(kernel.store(sum));
    }
    logits
}

/// The sum of the lanes, by halves.
#[inline(always)]
fn total(lanes: Floats) -> f32 {
    let eight: [f32; 8] = std::array::from_fn(|i| lanes[i] + lanes[i + 8]);
    let four: [f32; 4] = std::array::from_fn(|i| eight[i] + eight[i + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}
