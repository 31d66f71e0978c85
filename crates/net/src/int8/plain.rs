//! The forward pass of a plain net.

use inarow_game::{Cell, Position};

use super::pack::{Convolution, Packed};
use super::simd::Kernel;
use super::{Aligned, Bytes, Floats, GROUP, PLANE_GROUPS, heads};
use crate::planes;

#[derive(Clone, Default)]
pub(super) struct Buffers {
    width: usize,
    height: usize,
    planes: Vec<[u8; planes::COUNT]>,
    /// A convolution's input, by group, row and column, inside a border of zeros.
    bordered: Vec<Bytes>,
    /// The residual stream and the inside of a block, by group and cell.
    trunk: Vec<Aligned<Floats>>,
    inner: Vec<Aligned<Floats>>,
    pooled: Vec<Floats>,
}

impl Buffers {
    pub fn load(&mut self, position: &Position, groups: usize) {
        let (width, height) = (position.rules().width(), position.rules().height());
        if (width, height) != (self.width, self.height) {
            let floats = vec![Aligned([0.0; GROUP]); groups * width * height];
            *self = Buffers {
                width,
                height,
                planes: vec![[0; planes::COUNT]; width * height],
                bordered: vec![[0; GROUP]; groups.max(PLANE_GROUPS) * (width + 2) * (height + 2)],
                trunk: floats.clone(),
                inner: floats,
                pooled: vec![[0.0; GROUP]; 2 * groups],
            };
        }
        planes::encode(position, &mut self.planes);
        for (y, row) in self.planes.chunks(width).enumerate() {
            for group in 0..PLANE_GROUPS {
                let targets =
                    &mut self.bordered[(group * (height + 2) + y + 1) * (width + 2) + 1..];
                for (target, cell) in targets.iter_mut().zip(row) {
                    *target = cell.as_chunks().0[group];
                }
            }
        }
    }
}

/// Returns the win, draw and loss logits.
#[inline(always)]
pub(super) fn forward<K: Kernel>(
    kernel: K,
    net: &Packed,
    buffers: &mut Buffers,
    moves: &[Cell],
    logits: &mut [f32],
) -> [f32; 3] {
    let Buffers { width, height, bordered, trunk, inner, pooled, .. } = buffers;
    let (width, height) = (*width, *height);
    let mut input_scale = 1.0;
    for (index, weights) in net.convolutions.iter().enumerate() {
        let output = if index % 2 == 0 { &mut *trunk } else { &mut *inner };
        let adds = index % 2 == 0 && index > 0;
        let mut layer =
            Layer { kernel, weights, width, height, bordered, input_scale, output, adds };
        let top = layer.run();
        if index + 1 < net.convolutions.len() {
            input_scale = top / 127.0;
            quantise(kernel, output, 127.0 / top, width, height, bordered);
        }
    }
    let cells = width * height;
    for (logit, cell) in logits.iter_mut().zip(moves) {
        *logit = heads::policy(kernel, net, trunk[cell.index()..].iter().step_by(cells));
    }
    pool(kernel, net.groups, trunk, pooled);
    heads::value(kernel, net, pooled)
}

struct Layer<'a, K> {
    kernel: K,
    weights: &'a Convolution,
    width: usize,
    height: usize,
    bordered: &'a [Bytes],
    input_scale: f32,
    output: &'a mut [Aligned<Floats>],
    /// Whether the result is added to what `output` holds.
    adds: bool,
}

impl<K: Kernel> Layer<'_, K> {
    /// Convolves, scales, adds bias and residual, and applies ReLU. Returns the largest output.
    #[inline(always)]
    fn run(&mut self) -> f32 {
        let groups = self.weights.bias.len();
        let mut top = self.kernel.splat(1e-20);
        let mut group = 0;
        while group < groups {
            if K::PAIRS_GROUPS && group + 1 < groups {
                self.sweep::<2>(group, &mut top);
                group += 2;
            } else {
                self.sweep::<1>(group, &mut top);
                group += 1;
            }
        }
        self.kernel.largest(top)
    }

    /// Covers the board with tiles of nearly equal width, as wide as the registers allow.
    #[inline(always)]
    fn sweep<const GROUPS: usize>(&mut self, group: usize, top: &mut K::Floats) {
        let mut x = 0;
        for tiles_left in (1..=self.width.div_ceil(K::WIDEST_TILE)).rev() {
            let cells = (self.width - x).div_ceil(tiles_left).min(K::WIDEST_TILE);
            match cells {
                1 => self.strip::<GROUPS, 1>(group, x, top),
                2 => self.strip::<GROUPS, 2>(group, x, top),
                3 => self.strip::<GROUPS, 3>(group, x, top),
                4 => self.strip::<GROUPS, 4>(group, x, top),
                5 => self.strip::<GROUPS, 5>(group, x, top),
                6 => self.strip::<GROUPS, 6>(group, x, top),
                7 => self.strip::<GROUPS, 7>(group, x, top),
                _ => self.strip::<GROUPS, 8>(group, x, top),
            }
            x += cells;
        }
    }

    /// `CELLS` columns by `GROUPS` output groups, each row's sums held in registers.
    #[inline(always)]
    fn strip<const GROUPS: usize, const CELLS: usize>(
        &mut self,
        group: usize,
        x: usize,
        top: &mut K::Floats,
    ) {
        let (kernel, weights) = (self.kernel, self.weights);
        let (width, height) = (self.width, self.height);
        for y in 0..height {
            let mut sums = [[kernel.zero(); CELLS]; GROUPS];
            for input in 0..weights.input_groups {
                // Kernel rows that would read only the border add nothing.
                for dy in usize::from(y == 0)..3 - usize::from(y + 1 == height) {
                    let start = (input * (height + 2) + y + dy) * (width + 2) + x;
                    let inputs = &self.bordered[start..start + CELLS + 2];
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
                let scale = kernel
                    .mul(kernel.load(&weights.scale[group + g]), kernel.splat(self.input_scale));
                let bias = kernel.load(&weights.bias[group + g]);
                let outputs = &mut self.output[((group + g) * height + y) * width + x..][..CELLS];
                for cell in 0..CELLS {
                    let mut value =
                        kernel.add(kernel.mul(kernel.to_floats(sums[cell]), scale), bias);
                    if self.adds {
                        value = kernel.add(value, kernel.load(&outputs[cell].0));
                    }
                    value = kernel.max(value, kernel.splat(0.0));
                    *top = kernel.max(value, *top);
                    outputs[cell].0 = kernel.store(value);
                }
            }
        }
    }
}

#[inline(always)]
fn quantise<K: Kernel>(
    kernel: K,
    values: &[Aligned<Floats>],
    factor: f32,
    width: usize,
    height: usize,
    bordered: &mut [Bytes],
) {
    let boards = bordered.chunks_exact_mut((width + 2) * (height + 2));
    for (group, board) in values.chunks_exact(width * height).zip(boards) {
        for (row, target) in group.chunks_exact(width).zip(board[width + 3..].chunks_mut(width + 2))
        {
            for (value, bytes) in row.iter().zip(target) {
                *bytes = kernel.round(kernel.mul(kernel.load(&value.0), kernel.splat(factor)));
            }
        }
    }
}

/// Each channel's mean, then each one's maximum.
#[inline(always)]
fn pool<K: Kernel>(kernel: K, groups: usize, trunk: &[Aligned<Floats>], pooled: &mut [Floats]) {
    let cells = trunk.len() / groups;
    for (group, board) in trunk.chunks_exact(cells).enumerate() {
        let (mut sum, mut top) = (kernel.splat(0.0), kernel.splat(0.0));
        for cell in board {
            sum = kernel.add(sum, kernel.load(&cell.0));
            top = kernel.max(top, kernel.load(&cell.0));
        }
        pooled[group] = kernel.store(kernel.mul(sum, kernel.splat(1.0 / cells as f32)));
        pooled[groups + group] = kernel.store(top);
    }
}
