//! Weights quantised and laid out in the order that the kernel reads them.

use super::{Aligned, Floats, GROUP};
use crate::Model;

/// Four input channels for each of 16 output channels: one `vpdpbusd` operand.
pub(super) type Quad = Aligned<[i8; 4 * GROUP]>;

/// One kernel row for 16 inputs and 16 outputs: three taps of four quads.
pub(super) type KernelRow = [Quad; 12];

pub(super) struct Convolution {
    pub input_groups: usize,
    /// By output group, input group and kernel row.
    pub rows: Vec<KernelRow>,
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

/// Rounds a kernel's taps so that their sum is kept. Most of a board is empty and alike, so errors
/// in the taps would otherwise add up at every cell, and shift the pooled value.
fn round_together(exact: [f32; 9]) -> [i8; 9] {
    let mut rounded = exact.map(f32::round);
    let excess = (0..9).map(|tap| rounded[tap] - exact[tap]).sum::<f32>().round();
    let mut taps: [usize; 9] = std::array::from_fn(|tap| tap);
    let overshoot = |tap: usize| (rounded[tap] - exact[tap]) * excess.signum();
    taps.sort_by(|&a, &b| overshoot(b).total_cmp(&overshoot(a)));
    taps[..excess.abs() as usize].iter().for_each(|&tap| rounded[tap] -= excess.signum());
    rounded.map(|w| w.clamp(-127.0, 127.0) as i8)
}

impl Convolution {
    fn new((weight, bias): (&[f32], &[f32])) -> Convolution {
        let inputs = weight.len() / bias.len() / 9;
        let input_groups = inputs / GROUP;
        let mut rows = vec![[Aligned([0; 4 * GROUP]); 12]; bias.len() / GROUP * input_groups * 3];
        let mut scales = Vec::new();
        for (output, filter) in weight.chunks(inputs * 9).enumerate() {
            let scale = filter.iter().fold(1e-20f32, |top, w| top.max(w.abs())) / 127.0;
            let kernels = filter
                .as_chunks()
                .0
                .iter()
                .flat_map(|taps: &[f32; 9]| round_together(taps.map(|w| w / scale)));
            for (index, w) in kernels.enumerate() {
                let (input, dy, dx) = (index / 9, index / 3 % 3, index % 3);
                let row = &mut rows[(output / GROUP * input_groups + input / GROUP) * 3 + dy];
                row[dx * 4 + input % GROUP / 4].0[output % GROUP * 4 + input % 4] = w;
            }
            scales.push(scale);
        }
        Convolution { input_groups, rows, scale: grouped(&scales), bias: grouped(bias) }
    }
}

impl Packed {
    pub fn new(model: &Model) -> Packed {
        let net = model.architecture();
        let (policy, policy_bias) = model.layer("policy");
        let (hidden, hidden_bias) = model.layer("value.hidden");
        let (out, out_bias) = model.layer("value.out");
        let inputs = 2 * net.channels;
        let by_input = hidden.chunks(GROUP * inputs).flat_map(|rows| {
            (0..inputs).map(move |input| std::array::from_fn(|lane| rows[lane * inputs + input]))
        });
        Packed {
            groups: net.channels / GROUP,
            convolutions: net
                .convolutions()
                .map(|name| Convolution::new(model.layer(&name)))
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
