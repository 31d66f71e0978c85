//! The forward pass of a plain net.

use inarow_game::{Cell, Position};

use super::convolution::{Convolve, Layer};
use super::heads;
use super::kernel::Kernel;
use super::pack::Packed;
use super::vectors::{Aligned, Bytes, Floats, GROUP, PLANE_GROUPS};
use crate::planes;

#[derive(Clone, Default)]
pub(super) struct Buffers {
    width: usize,
    height: usize,
    planes: Vec<[u8; planes::COUNT]>,
    /// A convolution's input, by group, row and column, inside a border of zeros.
    bordered: Vec<Bytes>,
    /// The same as `pairs` reads it.
    mixed: Vec<Aligned<[Bytes; 4]>>,
    /// The residual stream and the inside of a block, by group and cell.
    trunk: Vec<Aligned<Floats>>,
    inner: Vec<Aligned<Floats>>,
    pooled: Vec<Aligned<Floats>>,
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
                mixed: Vec::new(),
                trunk: floats.clone(),
                inner: floats,
                pooled: vec![Aligned([0.0; GROUP]); 2 * groups],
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
pub(super) fn forward<K: Convolve>(
    kernel: K,
    net: &Packed,
    buffers: &mut Buffers,
    moves: &[Cell],
    logits: &mut [f32],
) -> [f32; 3] {
    let Buffers { width, height, bordered, mixed, trunk, inner, pooled, .. } = buffers;
    let (width, height) = (*width, *height);
    let mut input_scale = 1.0;
    for (index, weights) in net.convolutions.iter().enumerate() {
        let output = if index % 2 == 0 { &mut *trunk } else { &mut *inner };
        let adds = index % 2 == 0 && index > 0;
        let top = kernel.splat(1e-20);
        let mut layer = Layer {
            kernel,
            weights,
            width,
            height,
            bordered,
            mixed,
            input_scale,
            output,
            adds,
            top,
        };
        K::convolve(&mut layer);
        let top = kernel.largest(layer.top);
        if index + 1 < net.convolutions.len() {
            input_scale = top / 127.0;
            quantise(kernel, output, 127.0 / top, width, height, bordered);
        }
    }
    let cells = width * height;
    for (logit, cell) in logits.iter_mut().zip(moves) {
        *logit = heads::policy(kernel, &net.heads, trunk[cell.index()..].iter().step_by(cells));
    }
    pool(kernel, net.groups, trunk, pooled);
    heads::value(kernel, &net.heads, pooled)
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
fn pool<K: Kernel>(
    kernel: K,
    groups: usize,
    trunk: &[Aligned<Floats>],
    pooled: &mut [Aligned<Floats>],
) {
    let cells = trunk.len() / groups;
    for (group, board) in trunk.chunks_exact(cells).enumerate() {
        let mut sum = kernel.splat(0.0);
        let mut top = kernel.splat(0.0);
        for cell in board {
            sum = kernel.add(sum, kernel.load(&cell.0));
            top = kernel.max(top, kernel.load(&cell.0));
        }
        pooled[group].0 = kernel.store(kernel.mul(sum, kernel.splat(1.0 / cells as f32)));
        pooled[groups + group].0 = kernel.store(top);
    }
}
