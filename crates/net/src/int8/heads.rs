//! The policy and value heads, in floats.

use super::kernel::Kernel;
use super::vectors::{Aligned, Floats, GROUP, grouped};
use crate::Model;

pub(super) struct Heads {
    policy: Vec<Floats>,
    policy_bias: f32,
    /// By output group, then input.
    hidden: Vec<Floats>,
    hidden_bias: Vec<Floats>,
    out: Vec<Floats>,
    out_bias: [f32; 3],
}

impl Heads {
    pub fn new(model: &Model) -> Heads {
        let (policy, policy_bias) = model.layer("policy");
        let (hidden, hidden_bias) = model.layer("value.hidden");
        let (out, out_bias) = model.layer("value.out");
        let inputs = hidden.len() / hidden_bias.len();
        let by_input = hidden.chunks(GROUP * inputs).flat_map(|rows| {
            (0..inputs).map(move |input| std::array::from_fn(|lane| rows[lane * inputs + input]))
        });
        Heads {
            policy: grouped(policy),
            policy_bias: policy_bias[0],
            hidden: by_input.collect(),
            hidden_bias: grouped(hidden_bias),
            out: grouped(out),
            out_bias: [out_bias[0], out_bias[1], out_bias[2]],
        }
    }
}

/// A cell's logit from its channels.
#[inline(always)]
pub(super) fn policy<'a, K: Kernel>(
    kernel: K,
    heads: &Heads,
    channels: impl Iterator<Item = &'a Aligned<Floats>>,
) -> f32 {
    let mut sums = kernel.splat(0.0);
    for (group, weight) in channels.zip(&heads.policy) {
        sums = kernel.add(sums, kernel.mul(kernel.load(&group.0), kernel.load(weight)));
    }
    total(kernel.store(sums)) + heads.policy_bias
}

/// The win, draw and loss logits.
#[inline(always)]
pub(super) fn value<K: Kernel>(kernel: K, heads: &Heads, pooled: &[Aligned<Floats>]) -> [f32; 3] {
    let mut sums = [kernel.splat(0.0); 3];
    for (group, weights) in heads.hidden.chunks_exact(pooled.len() * GROUP).enumerate() {
        let mut hidden = kernel.load(&heads.hidden_bias[group]);
        for (weights, inputs) in weights.as_chunks::<GROUP>().0.iter().zip(pooled) {
            for (weight, &input) in weights.iter().zip(&inputs.0) {
                hidden = kernel.add(hidden, kernel.mul(kernel.load(weight), kernel.splat(input)));
            }
        }
        hidden = kernel.max(hidden, kernel.splat(0.0));
        for (outcome, sum) in sums.iter_mut().enumerate() {
            let weight = kernel.load(&heads.out[outcome * heads.hidden_bias.len() + group]);
            *sum = kernel.add(*sum, kernel.mul(hidden, weight));
        }
    }
    let mut logits = heads.out_bias;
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
