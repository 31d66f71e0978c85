//! A 3x3 convolution in which two neighbouring cells share products: four a kernel row where the
//! direct way takes six. This is Winograd's F(2, 3), and in integers it gives the same sums.
//!
//! With inputs `a b c d` and taps `l m r`, whose sum is even, the products are
//!
//! ```text
//! p0 = (a - c) l    p1 = (b + c) (l + m + r) / 2    p2 = (c - b) (l - m + r) / 2    p3 = (d - b) r
//! ```
//!
//! and the cells get `p0 + p1 + p2` and `p1 - p2 + p3`.

use super::pack::Chain;
use super::plain::Layer;
use super::simd::Kernel;
use super::{Aligned, Bytes, GROUP};

/// Added to each difference of inputs, to make it an unsigned byte.
const OFFSET: u8 = 128;

/// One kernel row's weights for the four products.
#[derive(Clone, Copy)]
pub(super) struct PairRow {
    pub chains: [Chain; 4],
    /// What takes `OFFSET` out again, for each cell and each two neighbouring weights of a quad.
    pub starts: [Aligned<[i16; 2 * GROUP]>; 2],
}

pub(super) trait PairKernel: Kernel {
    /// Adds one kernel row to the sums of two cells.
    fn dot_pair(self, sums: [Self::Sums; 2], inputs: &[Bytes; 4], row: &PairRow)
    -> [Self::Sums; 2];
}

fn mix_taps([left, middle, right]: [i16; 3]) -> [i16; 4] {
    [left, (left + middle + right) / 2, (left - middle + right) / 2, right]
}

/// Whether one output's weights, by input and tap, stay bytes when mixed, and the products of two
/// neighbouring inputs of up to 255 add up within 16 bits.
pub(super) fn can_take(filter: &[i8]) -> bool {
    let mixed = |row: &[i8; 3]| mix_taps(row.map(i16::from));
    filter.as_chunks().0.chunks_exact(6).all(|rows| {
        let mut both = (0..3).flat_map(|dy| mixed(&rows[dy]).into_iter().zip(mixed(&rows[3 + dy])));
        both.all(|(one, other)| [one, other, one + other].iter().all(|weight| weight.abs() <= 127))
    })
}

impl PairRow {
    pub fn new(taps: &[Chain; 3]) -> PairRow {
        let mut row = PairRow {
            chains: [[Aligned([0; 4 * GROUP]); 4]; 4],
            starts: [Aligned([0; 2 * GROUP]); 2],
        };
        for (quad, at) in (0..4).flat_map(|quad| (0..4 * GROUP).map(move |at| (quad, at))) {
            let mixed = mix_taps(taps.each_ref().map(|chain| chain[quad].0[at].into()));
            for (chain, weight) in row.chains.iter_mut().zip(mixed) {
                chain[quad].0[at] = weight as i8;
            }
            let offset_weights = [mixed[0] + mixed[2], mixed[3] - mixed[2]];
            for (starts, weight) in row.starts.iter_mut().zip(offset_weights) {
                let start = &mut starts.0[at / 2];
                *start = start.wrapping_sub(weight.wrapping_mul(OFFSET.into()));
            }
        }
        row
    }
}

#[inline(always)]
fn mix_inputs([a, b, c, d]: &[Bytes; 4]) -> [Bytes; 4] {
    let mut mixed = [[0; GROUP]; 4];
    for lane in 0..GROUP {
        mixed[0][lane] = a[lane] + OFFSET - c[lane];
        mixed[1][lane] = b[lane] + c[lane];
        mixed[2][lane] = c[lane] + OFFSET - b[lane];
        mixed[3][lane] = d[lane] + OFFSET - b[lane];
    }
    mixed
}

#[inline(always)]
pub(super) fn convolve<K: PairKernel>(layer: &mut Layer<K>) {
    let (kernel, weights, width, height) = (layer.kernel, layer.weights, layer.width, layer.height);
    let (input_groups, pairs) = (weights.input_groups, width.div_ceil(2));
    // By pair, row and group, so that the rows around a pair lie together.
    let mut mixed = std::mem::take(layer.mixed);
    mixed.resize(pairs * height * input_groups, Aligned([[0; GROUP]; 4]));
    for (pair, column) in mixed.chunks_exact_mut(height * input_groups).enumerate() {
        for (y, groups) in column.chunks_exact_mut(input_groups).enumerate() {
            for (input, mixed) in groups.iter_mut().enumerate() {
                // At an odd width the last input is the next row's border, and its cell is dropped.
                let start = (input * (height + 2) + y + 1) * (width + 2) + 2 * pair;
                mixed.0 = mix_inputs(&layer.bordered[start..start + 4].as_chunks().0[0]);
            }
        }
    }
    for (group, rows) in weights.pair_rows.chunks_exact(3 * input_groups).enumerate() {
        for (pair, column) in mixed.chunks_exact(height * input_groups).enumerate() {
            for y in 0..height {
                // Kernel rows that would read only the border add nothing.
                let inputs = &column[y.saturating_sub(1) * input_groups..];
                let rows = &rows[usize::from(y == 0) * input_groups..];
                let mut sums = [kernel.zero(); 2];
                for (inputs, row) in inputs.iter().zip(rows) {
                    sums = kernel.dot_pair(sums, &inputs.0, row);
                }
                if 2 * pair + 1 < width {
                    layer.finish(group, 2 * pair, y, sums);
                } else {
                    layer.finish(group, 2 * pair, y, [sums[0]]);
                }
            }
        }
    }
    *layer.mixed = mixed;
}
