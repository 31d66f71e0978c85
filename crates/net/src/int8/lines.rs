//! The forward pass of a line net. Every cell and every line is a row of channels.

use inarow_game::{Cell, Position};

use super::heads;
use super::kernel::Kernel;
use super::pack::{Convolution, Packed};
use super::vectors::{Aligned, Bytes, Floats, GROUP};
use crate::sparse::{LINE_KINDS, Sparse, receiving_kind};

const ZEROS: Aligned<Floats> = Aligned([0.0; GROUP]);

#[derive(Clone, Default)]
pub(super) struct Buffers {
    sparse: Sparse,
    /// For each cell, the residual stream and then the sum of its lines' messages.
    cells: Vec<Aligned<Floats>>,
    /// A layer's input, with a scale for each row.
    bytes: Vec<Bytes>,
    scales: Vec<f32>,
    sum: Vec<Aligned<Floats>>,
    pooled: Vec<Floats>,
}

impl Buffers {
    pub fn load(&mut self, position: &Position, groups: usize) {
        self.sparse.load(position);
        let rows = self.sparse.line_count().max(2 * self.sparse.cells.len()).max(1);
        if rows > self.scales.len() {
            self.cells.resize(rows * groups, ZEROS);
            self.bytes.resize(rows * groups, [0; GROUP]);
            self.scales.resize(rows, 0.0);
            self.sum.resize(groups, ZEROS);
            self.pooled.resize(groups, ZEROS.0);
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
    // The usual widths get code of their own, in which a whole row stays in registers.
    match net.groups {
        2 => Pass::<K, 2> { kernel, groups: 2 }.trunk(net, buffers),
        3 => Pass::<K, 3> { kernel, groups: 3 }.trunk(net, buffers),
        4 => Pass::<K, 4> { kernel, groups: 4 }.trunk(net, buffers),
        groups => Pass::<K, 1> { kernel, groups }.trunk(net, buffers),
    }
    let Buffers { sparse, cells, pooled, .. } = buffers;
    for (logit, &cell) in logits.iter_mut().zip(moves) {
        *logit = match sparse.place(cell) {
            Some(place) => {
                heads::policy(kernel, &net.heads, cells[place * 2 * net.groups..].iter())
            }
            None => 0.0,
        };
    }
    for (group, pooled) in pooled.iter_mut().enumerate() {
        let mut sum = kernel.splat(0.0);
        for cell in cells.chunks_exact(2 * net.groups).take(sparse.cells.len()) {
            sum = kernel.add(sum, kernel.load(&cell[group].0));
        }
        *pooled = kernel.store(sum);
    }
    heads::value(kernel, &net.heads, pooled)
}

/// Works on `AT_ONCE` groups of channels at a time, which divides `groups`.
#[derive(Clone, Copy)]
struct Pass<K, const AT_ONCE: usize> {
    kernel: K,
    groups: usize,
}

impl<K: Kernel, const AT_ONCE: usize> Pass<K, AT_ONCE> {
    /// Each stage has a loop of its own, so that the processor overlaps its rows.
    #[inline(always)]
    fn trunk(self, net: &Packed, buffers: &mut Buffers) {
        let Buffers { sparse, cells, bytes, scales, sum, .. } = buffers;
        let groups = self.groups;
        let sum = &mut sum[..self.groups];
        let cells = &mut cells[..sparse.cells.len() * 2 * groups];
        for (cell, planes) in cells.chunks_exact_mut(2 * groups).zip(&sparse.planes) {
            self.layer::<false>(&net.convolutions[0], planes.as_chunks().0, 1.0, cell);
        }
        for block in net.convolutions[1..].chunks_exact(LINE_KINDS + 1) {
            let mut rows = bytes.chunks_exact_mut(groups).zip(scales.iter_mut());
            for kind in &sparse.lines {
                for (line, (row, scale)) in kind.iter().zip(&mut rows) {
                    self.gather(cells, line, sum);
                    *scale = self.quantise(sum, row);
                }
            }
            for cell in cells.chunks_exact_mut(2 * groups) {
                cell[groups..].fill(ZEROS);
            }
            let mut rows = bytes.chunks_exact(groups).zip(scales.iter());
            for (kind, weights) in block[..LINE_KINDS].iter().enumerate() {
                for (line, (row, &scale)) in
                    sparse.lines[receiving_kind(kind)].iter().zip(&mut rows)
                {
                    self.scatter(weights, row, scale, line, cells);
                }
            }

            let rows = bytes.chunks_exact_mut(groups).zip(scales.iter_mut());
            for (cell, (row, scale)) in cells.chunks_exact(2 * groups).zip(rows) {
                *scale = self.quantise(&cell[groups..], row);
            }
            let rows = bytes.chunks_exact(groups).zip(scales.iter());
            for (cell, (row, &scale)) in cells.chunks_exact_mut(2 * groups).zip(rows) {
                self.layer::<true>(&block[LINE_KINDS], row, scale, cell);
            }
        }
    }

    /// The sum of the residual stream over a line.
    #[inline(always)]
    fn gather(self, cells: &[Aligned<Floats>], line: &[u16], output: &mut [Aligned<Floats>]) {
        let kernel = self.kernel;
        for first in (0..self.groups / AT_ONCE).map(|part| part * AT_ONCE) {
            let mut sums = [kernel.splat(0.0); AT_ONCE];
            for &place in line {
                let cell = &cells[usize::from(place) * 2 * self.groups + first..][..AT_ONCE];
                for g in 0..AT_ONCE {
                    sums[g] = kernel.add(sums[g], kernel.load(&cell[g].0));
                }
            }
            for g in 0..AT_ONCE {
                output[first + g].0 = kernel.store(sums[g]);
            }
        }
    }

    /// Adds a line's output to what each of `receivers` has got.
    #[inline(always)]
    fn scatter(
        self,
        weights: &Convolution,
        row: &[Bytes],
        scale: f32,
        receivers: &[u16],
        cells: &mut [Aligned<Floats>],
    ) {
        let kernel = self.kernel;
        for first in (0..self.groups / AT_ONCE).map(|part| part * AT_ONCE) {
            let mut message = self.product(weights, row, scale, first);
            for group in &mut message {
                *group = kernel.max(*group, kernel.splat(0.0));
            }
            for &place in receivers {
                let start = (usize::from(place) * 2 + 1) * self.groups + first;
                let received = &mut cells[start..][..AT_ONCE];
                for g in 0..AT_ONCE {
                    received[g].0 =
                        kernel.store(kernel.add(kernel.load(&received[g].0), message[g]));
                }
            }
        }
    }

    /// A 1x1 convolution and ReLU; if it `ADDS`, on top of what `output` holds.
    #[inline(always)]
    fn layer<const ADDS: bool>(
        self,
        weights: &Convolution,
        row: &[Bytes],
        scale: f32,
        output: &mut [Aligned<Floats>],
    ) {
        let kernel = self.kernel;
        for first in (0..self.groups / AT_ONCE).map(|part| part * AT_ONCE) {
            let values = self.product(weights, row, scale, first);
            let output = &mut output[first..][..AT_ONCE];
            for g in 0..AT_ONCE {
                let value =
                    if ADDS { kernel.add(values[g], kernel.load(&output[g].0)) } else { values[g] };
                output[g].0 = kernel.store(kernel.max(value, kernel.splat(0.0)));
            }
        }
    }

    /// Weights times `row`, plus the bias, for the groups from `first`.
    #[inline(always)]
    fn product(
        self,
        weights: &Convolution,
        row: &[Bytes],
        scale: f32,
        first: usize,
    ) -> [K::Floats; AT_ONCE] {
        let kernel = self.kernel;
        let mut sums = [kernel.zero(); AT_ONCE];
        for (inputs, chains) in row.iter().zip(weights.chains.chunks_exact(self.groups)) {
            for g in 0..AT_ONCE {
                sums[g] = kernel.dot(sums[g], [(inputs, &chains[first + g])]);
            }
        }
        let scales = &weights.scale[first..][..AT_ONCE];
        let biases = &weights.bias[first..][..AT_ONCE];
        let mut values = [kernel.splat(scale); AT_ONCE];
        for g in 0..AT_ONCE {
            let scale = kernel.mul(values[g], kernel.load(&scales[g]));
            values[g] =
                kernel.add(kernel.mul(kernel.to_floats(sums[g]), scale), kernel.load(&biases[g]));
        }
        values
    }

    /// Scales a row to 0..=127, and returns what one step is worth.
    #[inline(always)]
    fn quantise(self, values: &[Aligned<Floats>], row: &mut [Bytes]) -> f32 {
        let kernel = self.kernel;
        let mut top = kernel.splat(1e-20);
        for group in values {
            top = kernel.max(kernel.load(&group.0), top);
        }
        let top = kernel.largest(top);
        let factor = kernel.splat(127.0 / top);
        for (bytes, group) in row.iter_mut().zip(values) {
            *bytes = kernel.round(kernel.mul(kernel.load(&group.0), factor));
        }
        top * (1.0 / 127.0)
    }
}
