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

use super::convolution::Layer;
use super::kernel::Kernel;
use super::pair_rows::{OFFSET, PairRow};
use super::vectors::{Aligned, Bytes, GROUP};

pub(super) trait PairKernel: Kernel {
    /// Adds one kernel row to the sums of two cells.
    fn dot_pair(self, sums: [Self::Sums; 2], inputs: &[Bytes; 4], row: &PairRow)
    -> [Self::Sums; 2];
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
    let kernel = layer.kernel;
    let weights = layer.weights;
    let width = layer.width;
    let height = layer.height;
    let input_groups = weights.input_groups;
    let pairs = width.div_ceil(2);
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
