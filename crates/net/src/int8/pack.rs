//! Weights quantised and laid out in the order that the kernel reads them.

use super::heads::Heads;
use super::pair_rows::PairRow;
use super::rounding::{round_filter, round_for_pairs};
use super::vectors::{Aligned, Chain, Floats, GROUP, Weight, grouped, place_in_quad};
use crate::Model;
use crate::design::{Layer, layers_of};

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
    pub heads: Heads,
}

impl Convolution {
    fn new((weight, bias): (&[f32], &[f32]), side: usize, in_pairs: bool) -> Convolution {
        let taps = side * side;
        let inputs = weight.len() / bias.len() / taps;
        let groups = bias.len() / GROUP;
        let input_groups = inputs / GROUP;
        let mut chains = vec![[Aligned([0; 4 * GROUP]); 4]; input_groups * taps * groups];
        let mut scales = Vec::new();
        for (output, filter) in weight.chunks(inputs * taps).enumerate() {
            let (rounded, scale) =
                if in_pairs { round_for_pairs(filter) } else { round_filter(filter, side) };
            for (at, weight) in rounded.into_iter().enumerate() {
                let input = at / taps;
                let tap = at % taps;
                let row = (input / GROUP * side + tap / side) * groups + output / GROUP;
                let chain = &mut chains[row * side + tap % side];
                chain[input % GROUP / 4].0[place_in_quad(output % GROUP, input % 4)] =
                    weight as Weight;
            }
            scales.push(scale);
        }
        let scale = grouped(&scales);
        let bias = grouped(bias);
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
        let pack = |layer: &Layer| {
            let side = layer.side().expect("the trunk is of convolutions");
            // A few planes are far larger than the rest, so the stem needs the finer rounding.
            Convolution::new(model.layer(&layer.name), side, side == 3 && layer.name != "stem")
        };
        Packed {
            groups: net.channels / GROUP,
            convolutions: layers_of(&net.design().trunk).into_iter().map(pack).collect(),
            heads: Heads::new(model),
        }
    }
}
