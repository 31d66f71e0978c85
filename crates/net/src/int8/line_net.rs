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
    #[inline(always)]
    pub fn load(&mut self, position: &Position, groups: usize) {
        self.sparse.load(position);
        let rows = self.sparse.line_count().max(2 * (self.sparse.cells.len() + 1));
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
        let count = sparse.cells.len();
        // Where a cell's residual stream lies in `cells`, and what it has received.
        let stream = |cell: usize| 2 * cell * groups..(2 * cell + 1) * groups;
        let received = |cell: usize| (2 * cell + 1) * groups..(2 * cell + 2) * groups;
        let bytes_of = |row: usize| row * groups..(row + 1) * groups;
        for (cell, planes) in sparse.planes.iter().enumerate() {
            let planes = planes.as_chunks().0;
            self.layer::<false>(&net.convolutions[0], planes, 1.0, &mut cells[stream(cell)]);
        }
        // The spare place sends nothing, and what it receives is never read.
        cells[stream(count)].fill(ZEROS);
        for block in net.convolutions[1..].chunks_exact(LINE_KINDS + 1) {
            let mut row = 0;
            for lines in &sparse.lines {
                for line in 0..lines.count() {
                    self.gather(cells, lines.padded(line), sum);
                    scales[row] = self.quantise(sum, &mut bytes[bytes_of(row)]);
                    row += 1;
                }
            }
            for cell in 0..=count {
                cells[received(cell)].fill(ZEROS);
            }
            let mut row = 0;
            for (kind, weights) in block[..LINE_KINDS].iter().enumerate() {
                let receivers = &sparse.lines[receiving_kind(kind)];
                for line in 0..receivers.count() {
                    let input = &bytes[bytes_of(row)];
                    self.scatter(weights, input, scales[row], receivers.padded(line), cells);
                    row += 1;
                }
            }

            for cell in 0..count {
                scales[cell] = self.quantise(&cells[received(cell)], &mut bytes[bytes_of(cell)]);
            }
            for cell in 0..count {
                let input = &bytes[bytes_of(cell)];
                let output = &mut cells[stream(cell)];
                self.layer::<true>(&block[LINE_KINDS], input, scales[cell], output);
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
        for (part, inputs) in row.iter().enumerate() {
            let chains = &weights.chains[part * self.groups + first..][..AT_ONCE];
            for g in 0..AT_ONCE {
                sums[g] = kernel.dot(sums[g], [(inputs, &chains[g])]);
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
