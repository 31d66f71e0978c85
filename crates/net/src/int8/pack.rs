//! Weights quantised and laid out in the order that the kernel reads them.

use super::{Aligned, Floats, GROUP};
use crate::{Model, NetKind};

/// Four input channels for each of 16 output channels: one `vpdpbusd` operand.
pub(super) type Quad = Aligned<[i8; 4 * GROUP]>;

/// The weights from 16 inputs to 16 outputs.
pub(super) type Chain = [Quad; 4];

/// AVX2 adds up half of a kernel row's chains in 16 bits: the first two weights of each quad, or the
/// last two. With inputs up to 127, their positive sum and their negative sum must each stay within this.
const HALF_ROW_LIMIT: usize = 258;

pub(super) struct Convolution {
    pub input_groups: usize,
    /// By input group, kernel row, output group and kernel column.
    pub chains: Vec<Chain>,
    pub scale: Vec<Floats>,
    pub bias: Vec<Floats>,
}

pub(super) struct Packed {
    pub groups: usize,
    pub convolutions: Vec<Convolution>,
    pub policy: Vec<Floats>,
    pub policy_bias: f32,
    /// By output group, then input.
    pub hidden: Vec<Floats>,
    pub hidden_bias: Vec<Floats>,
    pub out: Vec<Floats>,
    pub out_bias: [f32; 3],
}

fn grouped(values: &[f32]) -> Vec<Floats> {
    values.as_chunks().0.to_vec()
}

/// Rounds weights so that their sum is kept. Inputs are never negative and often alike, so errors
/// would otherwise add up at every cell, and shift the pooled value.
fn round_together(exact: &[f32]) -> impl Iterator<Item = i8> + use<> {
    let mut rounded: Vec<_> = exact.iter().map(|weight| weight.round()).collect();
    let excess =
        rounded.iter().zip(exact).map(|(rounded, exact)| rounded - exact).sum::<f32>().round();
    let mut order: Vec<_> = (0..exact.len()).collect();
    let overshoot = |at: usize| (rounded[at] - exact[at]) * excess.signum();
    order.sort_by(|&a, &b| overshoot(b).total_cmp(&overshoot(a)));
    order.iter().take(excess.abs() as usize).for_each(|&at| rounded[at] -= excess.signum());
    rounded.into_iter().map(|weight| weight.clamp(-127.0, 127.0) as i8)
}

/// The finest step at which one output's weights, by input and tap, fit their bytes and their chains.
fn step_for(filter: &[f32], side: usize) -> f32 {
    // Rounding may add one to each weight.
    let (taps, limit) = (side * side, (HALF_ROW_LIMIT - side * GROUP / 2) as f32);
    let mut step = filter.iter().fold(1e-20f32, |top, weight| top.max(weight.abs())) / 127.0;
    for group in filter.chunks(GROUP * taps) {
        let mut sums = vec![[[0.0f32; 2]; 2]; side];
        for (at, weight) in group.iter().enumerate() {
            sums[at % taps / side][at / taps % 4 / 2][usize::from(*weight < 0.0)] += weight.abs();
        }
        step = sums.iter().flatten().flatten().fold(step, |step, sum| step.max(sum / limit));
    }
    step
}

impl Convolution {
    fn new((weight, bias): (&[f32], &[f32]), side: usize) -> Convolution {
        let taps = side * side;
        let (inputs, groups) = (weight.len() / bias.len() / taps, bias.len() / GROUP);
        let input_groups = inputs / GROUP;
        let mut chains = vec![[Aligned([0; 4 * GROUP]); 4]; input_groups * taps * groups];
        let mut scales = Vec::new();
        for (output, filter) in weight.chunks(inputs * taps).enumerate() {
            let scale = step_for(filter, side);
            let scaled: Vec<_> = filter.iter().map(|weight| weight / scale).collect();
            let together = if taps > 1 { taps } else { inputs };
            for (at, weight) in scaled.chunks(together).flat_map(round_together).enumerate() {
                let (input, tap) = (at / taps, at % taps);
                let row = (input / GROUP * side + tap / side) * groups + output / GROUP;
                let chain = &mut chains[row * side + tap % side];
                chain[input % GROUP / 4].0[output % GROUP * 4 + input % 4] = weight;
            }
            scales.push(scale);
        }
        Convolution { input_groups, chains, scale: grouped(&scales), bias: grouped(bias) }
    }

    /// For a 3x3 convolution. `row` counts input groups and their kernel rows.
    #[inline(always)]
    pub fn kernel_row(&self, row: usize, group: usize) -> &[Chain; 3] {
        &self.chains.as_chunks().0[row * self.bias.len() + group]
    }
}

impl Packed {
    pub fn new(model: &Model) -> Packed {
        let net = model.architecture();
        let (policy, policy_bias) = model.layer("policy");
        let (hidden, hidden_bias) = model.layer("value.hidden");
        let (out, out_bias) = model.layer("value.out");
        let inputs = hidden.len() / hidden_bias.len();
        let side = if net.kind == NetKind::Plain { 3 } else { 1 };
        let by_input = hidden.chunks(GROUP * inputs).flat_map(|rows| {
            (0..inputs).map(move |input| std::array::from_fn(|lane| rows[lane * inputs + input]))
        });
        Packed {
            groups: net.channels / GROUP,
            convolutions: net
                .convolutions()
                .map(|name| Convolution::new(model.layer(&name), side))
                .collect(),
            policy: grouped(policy),
            policy_bias: policy_bias[0],
            hidden: by_input.collect(),
            hidden_bias: grouped(hidden_bias),
            out: grouped(out),
            out_bias: [out_bias[0], out_bias[1], out_bias[2]],
        }
    }
}
