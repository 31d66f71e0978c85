//! Weights quantised and laid out in the order that the kernel reads them.

use super::pairs::PairRow;
use super::rounding::{round_filter, round_for_pairs};
use super::{Aligned, Floats, GROUP};
use crate::{Model, NetKind};

/// Four input channels for each of 16 output channels: one `vpdpbusd` operand.
pub(super) type Quad = Aligned<[i8; 4 * GROUP]>;

/// The weights from 16 inputs to 16 outputs.
pub(super) type Chain = [Quad; 4];

pub(super) struct Convolution {
    pub input_groups: usize,
    /// By input group, kernel row, output group and kernel column.
    pub chains: Vec<Chain>,
    /// By output group, kernel row and input group; empty unless rounded for `pairs`.
    pub pair_rows: Vec<PairRow>,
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

impl Convolution {
    fn new((weight, bias): (&[f32], &[f32]), side: usize, in_pairs: bool) -> Convolution {
        let taps = side * side;
        let (inputs, groups) = (weight.len() / bias.len() / taps, bias.len() / GROUP);
        let input_groups = inputs / GROUP;
        let mut chains = vec![[Aligned([0; 4 * GROUP]); 4]; input_groups * taps * groups];
        let mut scales = Vec::new();
        for (output, filter) in weight.chunks(inputs * taps).enumerate() {
            let (rounded, scale) =
                if in_pairs { round_for_pairs(filter) } else { round_filter(filter, side) };
            for (at, weight) in rounded.into_iter().enumerate() {
                let (input, tap) = (at / taps, at % taps);
                let row = (input / GROUP * side + tap / side) * groups + output / GROUP;
                let chain = &mut chains[row * side + tap % side];
                chain[input % GROUP / 4].0[output % GROUP * 4 + input % 4] = weight;
            }
            scales.push(scale);
        }
        let (scale, bias) = (grouped(&scales), grouped(bias));
        let mut packed = Convolution { input_groups, chains, pair_rows: Vec::new(), scale, bias };
        if in_pairs {
            for (group, dy) in (0..groups).flat_map(|group| (0..3).map(move |dy| (group, dy))) {
                for input in 0..input_groups {
                    packed.pair_rows.push(PairRow::new(packed.kernel_row(input * 3 + dy, group)));
                }
            }
        }
        packed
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
                .enumerate()
                // A few planes are far larger than the rest, so the stem needs the finer rounding.
                .map(|(at, name)| Convolution::new(model.layer(&name), side, side == 3 && at > 0))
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
