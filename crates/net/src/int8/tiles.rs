//! A direct 3x3 convolution, over tiles whose sums stay in registers.

use super::convolution::Layer;
use super::kernel::Kernel;

/// A tile is up to `WIDEST` cells, at most 8, by `GROUPS` output groups.
#[inline(always)]
pub(super) fn convolve<K: Kernel, const WIDEST: usize, const GROUPS: usize>(layer: &mut Layer<K>) {
    let groups = layer.weights.bias.len();
    let whole = groups - groups % GROUPS;
    for group in (0..whole).step_by(GROUPS) {
        sweep::<K, WIDEST, GROUPS>(layer, group);
    }
    for group in whole..groups {
        sweep::<K, WIDEST, 1>(layer, group);
    }
}

/// Covers the board with tiles of nearly equal width.
#[inline(always)]
fn sweep<K: Kernel, const WIDEST: usize, const GROUPS: usize>(layer: &mut Layer<K>, group: usize) {
    let mut x = 0;
    for tiles_left in (1..=layer.width.div_ceil(WIDEST)).rev() {
        let cells = (layer.width - x).div_ceil(tiles_left).min(WIDEST);
        match cells {
            1 => strip::<K, GROUPS, 1>(layer, group, x),
            2 => strip::<K, GROUPS, 2>(layer, group, x),
            3 => strip::<K, GROUPS, 3>(layer, group, x),
            4 => strip::<K, GROUPS, 4>(layer, group, x),
            5 => strip::<K, GROUPS, 5>(layer, group, x),
            6 => strip::<K, GROUPS, 6>(layer, group, x),
            7 => strip::<K, GROUPS, 7>(layer, group, x),
            _ => strip::<K, GROUPS, 8>(layer, group, x),
        }
        x += cells;
    }
}

#[inline(always)]
fn strip<K: Kernel, const GROUPS: usize, const CELLS: usize>(
    layer: &mut Layer<K>,
    group: usize,
    x: usize,
) {
    let kernel = layer.kernel;
    let weights = layer.weights;
    let width = layer.width;
    let height = layer.height;
    for y in 0..height {
        let mut sums = [[kernel.zero(); CELLS]; GROUPS];
        for input in 0..weights.input_groups {
            // Kernel rows that would read only the border add nothing.
            for dy in usize::from(y == 0)..3 - usize::from(y + 1 == height) {
                let start = (input * (height + 2) + y + dy) * (width + 2) + x;
                let inputs = &layer.bordered[start..start + CELLS + 2];
                for (g, sums) in sums.iter_mut().enumerate() {
                    let [left, middle, right] = weights.kernel_row(input * 3 + dy, group + g);
                    for cell in 0..CELLS {
                        let terms = [
                            (&inputs[cell], left),
                            (&inputs[cell + 1], middle),
                            (&inputs[cell + 2], right),
                        ];
                        sums[cell] = kernel.dot(sums[cell], terms);
                    }
                }
            }
        }
        for (g, sums) in sums.into_iter().enumerate() {
            layer.finish(group + g, x, y, sums);
        }
    }
}
