//! The arithmetic on a line net's rows of channels.
//!
//! One row's work is a chain of steps, each of which waits for the last. So rows go in tiles, whose
//! chains the processor runs side by side.

use super::kernel::Kernel;
use super::pack::Convolution;
use super::vectors::{Aligned, Bytes, Chain, Floats, GROUP, TILE};
use crate::planes;

/// As much of a row as is worked on at once.
pub(super) type Part<const GROUPS: usize> = [Aligned<Floats>; GROUPS];

/// A layer's input.
#[derive(Clone, Default)]
pub(super) struct Quantised {
    bytes: Vec<Bytes>,
    /// For each row, what one step of its bytes is worth.
    steps: Vec<[f32; TILE]>,
    /// For each row, one over that.
    factors: Vec<[f32; TILE]>,
}

impl Quantised {
    pub fn new(rows: usize, groups: usize) -> Quantised {
        let scales = vec![[0.0; TILE]; rows / TILE];
        Quantised { bytes: vec![[0; GROUP]; rows * groups], steps: scales.clone(), factors: scales }
    }

    /// Planes are bytes already.
    #[inline(always)]
    pub fn set_planes(&mut self, planes: &[[u8; planes::COUNT]]) {
        let bytes = planes.as_flattened();
        self.bytes.as_flattened_mut()[..bytes.len()].copy_from_slice(bytes);
        self.steps[..planes.len().div_ceil(TILE)].fill([1.0; TILE]);
    }
}

/// A layer's weights in parts. Their lengths are checked once, and then never in a loop.
#[derive(Clone, Copy)]
pub(super) struct Weights<'a, const GROUPS: usize> {
    input_groups: usize,
    /// By input group, and then by part.
    chains: &'a [[Chain; GROUPS]],
    scale: &'a [[Floats; GROUPS]],
    bias: &'a [[Floats; GROUPS]],
}

/// Rows of so many `parts`, each of `GROUPS` groups of channels.
/// A product takes `AT_ONCE` of a tile's rows.
#[derive(Clone, Copy)]
pub(super) struct Rows<K, const GROUPS: usize, const AT_ONCE: usize> {
    pub kernel: K,
    pub parts: usize,
}

impl<K: Kernel, const GROUPS: usize, const AT_ONCE: usize> Rows<K, GROUPS, AT_ONCE> {
    #[inline(always)]
    pub fn groups(self) -> usize {
        self.parts * GROUPS
    }

    /// Where a part of a row lies in a list of rows.
    #[inline(always)]
    pub fn at(self, row: usize, part: usize) -> usize {
        row * self.parts + part
    }

    #[inline(always)]
    pub fn load(self, part: &Part<GROUPS>) -> [K::Floats; GROUPS] {
        let mut groups = [self.kernel.splat(0.0); GROUPS];
        for g in 0..GROUPS {
            groups[g] = self.kernel.load(&part[g].0);
        }
        groups
    }

    #[inline(always)]
    pub fn store(self, groups: [K::Floats; GROUPS]) -> Part<GROUPS> {
        let mut part = [Aligned([0.0; GROUP]); GROUPS];
        for g in 0..GROUPS {
            part[g].0 = self.kernel.store(groups[g]);
        }
        part
    }

    #[inline(always)]
    pub fn add(self, mut a: [K::Floats; GROUPS], b: [K::Floats; GROUPS]) -> [K::Floats; GROUPS] {
        for g in 0..GROUPS {
            a[g] = self.kernel.add(a[g], b[g]);
        }
        a
    }

    #[inline(always)]
    pub fn relu(self, mut groups: [K::Floats; GROUPS]) -> [K::Floats; GROUPS] {
        for group in &mut groups {
            *group = self.kernel.max(*group, self.kernel.splat(0.0));
        }
        groups
    }

    /// Scales each row to 0..=127.
    #[inline(always)]
    pub fn quantise(self, rows: &[Part<GROUPS>], output: &mut Quantised) {
        let kernel = self.kernel;
        let groups = self.groups();
        let rows = rows.as_flattened();
        let (bytes, steps, factors) =
            (&mut output.bytes[..], &mut output.steps[..], &mut output.factors[..]);
        for (at, tile) in rows.chunks_exact(TILE * groups).enumerate() {
            let mut tops = [kernel.splat(0.0); TILE];
            for row in 0..TILE {
                tops[row] = kernel.load(&tile[row * groups].0);
                for g in 1..groups {
                    tops[row] = kernel.max(kernel.load(&tile[row * groups + g].0), tops[row]);
                }
            }
            // A row of zeros still needs a step above zero.
            let tops =
                kernel.largest_of_each(tops).map(|top| if top > 1e-20 { top } else { 1e-20 });
            factors[at] = tops.map(|top| 127.0 / top);
            steps[at] = tops.map(|top| top * (1.0 / 127.0));
        }
        for (at, tile) in rows.chunks_exact(TILE * groups).enumerate() {
            let bytes = &mut bytes[at * TILE * groups..][..TILE * groups];
            for (row, factor) in factors[at].into_iter().enumerate() {
                for g in row * groups..(row + 1) * groups {
                    bytes[g] =
                        kernel.round(kernel.mul(kernel.load(&tile[g].0), kernel.splat(factor)));
                }
            }
        }
    }

    /// One `part` of the weights times each of the rows from `first` on, plus the bias.
    #[inline(always)]
    pub fn product(
        self,
        weights: Weights<GROUPS>,
        input: &Quantised,
        first: usize,
        part: usize,
    ) -> [[K::Floats; GROUPS]; AT_ONCE] {
        let kernel = self.kernel;
        let bytes = &input.bytes[first * weights.input_groups..][..AT_ONCE * weights.input_groups];
        let steps = &input.steps.as_flattened()[first..][..AT_ONCE];
        let mut sums = [[kernel.zero(); GROUPS]; AT_ONCE];
        for group in 0..weights.input_groups {
            let chains = &weights.chains[self.at(group, part)];
            for row in 0..AT_ONCE {
                let inputs = &bytes[row * weights.input_groups + group];
                for g in 0..GROUPS {
                    sums[row][g] = kernel.dot(sums[row][g], [(inputs, &chains[g])]);
                }
            }
        }
        let mut outputs = [[kernel.splat(0.0); GROUPS]; AT_ONCE];
        for row in 0..AT_ONCE {
            for g in 0..GROUPS {
                let scale =
                    kernel.mul(kernel.splat(steps[row]), kernel.load(&weights.scale[part][g]));
                let product = kernel.mul(kernel.to_floats(sums[row][g]), scale);
                outputs[row][g] = kernel.add(product, kernel.load(&weights.bias[part][g]));
            }
        }
        outputs
    }

    #[inline(always)]
    pub fn weights(self, layer: &Convolution, input_groups: usize) -> Weights<'_, GROUPS> {
        Weights {
            input_groups,
            chains: &layer.chains.as_chunks().0[..input_groups * self.parts],
            scale: &layer.scale.as_chunks().0[..self.parts],
            bias: &layer.bias.as_chunks().0[..self.parts],
        }
    }
}
