//! The forward pass of a line net. Every cell and every line is a row of channels.

use inarow_game::{Cell, MAX_SIDE, Position};

use super::heads;
use super::kernel::Kernel;
use super::pack::{Convolution, Packed};
use super::rows::{Part, Quantised, Rows};
use super::vectors::{Aligned, Floats, GROUP, PLANE_GROUPS, TILE};
use crate::sparse::{BOARD, LINE_KINDS, LONGEST_LINE, Line, Sparse, receiving_kind};

/// Lines are worked on so many at a time, whose rows stay in the nearest cache.
const BATCH: usize = 8 * TILE;
/// Room for the cells of any board, and for the spare places after them.
const PLACES: usize = (MAX_SIDE * MAX_SIDE + LONGEST_LINE).next_power_of_two();
const ZEROS: Aligned<Floats> = Aligned([0.0; GROUP]);

#[derive(Clone, Default)]
pub(super) struct Buffers {
    sparse: Sparse,
    /// For each cell, its channels.
    stream: Vec<Aligned<Floats>>,
    /// For each cell, the sum of its lines' messages.
    received: Vec<Aligned<Floats>>,
    /// For each line of a batch, the sum of its cells' channels.
    gathered: Vec<Aligned<Floats>>,
    input: Quantised,
    logits: Vec<f32>,
}

impl Buffers {
    #[inline(always)]
    pub fn load(&mut self, position: &Position, groups: usize) {
        self.sparse.load(position);
        if self.logits.is_empty() {
            self.stream = vec![ZEROS; PLACES * groups];
            self.received = vec![ZEROS; PLACES * groups];
            self.gathered = vec![ZEROS; BATCH * groups];
            self.input = Quantised::new(PLACES, groups.max(PLANE_GROUPS));
            self.logits = vec![0.0; PLACES];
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
    if K::HOLDS_A_TILE {
        trunk::<K, TILE>(kernel, net, buffers);
    } else {
        trunk::<K, 1>(kernel, net, buffers);
    }
    let Buffers { sparse, stream, gathered, logits: by_place, .. } = buffers;
    let count = sparse.cells.len();
    for (logit, channels) in by_place[..count].iter_mut().zip(stream.chunks_exact(net.groups)) {
        *logit = heads::policy(kernel, &net.heads, channels.iter());
    }
    // Every move outside the focus has the spare place.
    by_place[count] = 0.0;
    for (logit, &cell) in logits.iter_mut().zip(moves) {
        *logit = by_place[sparse.place(cell)];
    }
    heads::value(kernel, &net.heads, &gathered[..net.groups])
}

/// The usual widths get code of their own, in which a whole row stays in registers.
#[inline(always)]
fn trunk<K: Kernel, const AT_ONCE: usize>(kernel: K, net: &Packed, buffers: &mut Buffers) {
    match net.groups {
        2 => Rows::<K, 2, AT_ONCE> { kernel, parts: 1 }.trunk(net, buffers),
        3 => Rows::<K, 3, AT_ONCE> { kernel, parts: 1 }.trunk(net, buffers),
        4 => Rows::<K, 4, AT_ONCE> { kernel, parts: 1 }.trunk(net, buffers),
        parts => Rows::<K, 1, AT_ONCE> { kernel, parts }.trunk(net, buffers),
    }
}

impl<K: Kernel, const GROUPS: usize, const AT_ONCE: usize> Rows<K, GROUPS, AT_ONCE> {
    /// Leaves the cells' channels in `stream`, and their sum in `gathered`.
    #[inline(always)]
    fn trunk(self, net: &Packed, buffers: &mut Buffers) {
        let Buffers { sparse, stream, received, gathered, input, .. } = buffers;
        let stream = &mut stream.as_chunks_mut::<GROUPS>().0[..PLACES * self.parts];
        let received = &mut received.as_chunks_mut::<GROUPS>().0[..PLACES * self.parts];
        let gathered = gathered.as_chunks_mut::<GROUPS>().0;
        let count = sparse.cells.len();
        let cells = ..count * self.parts;
        let tiles = ..count.next_multiple_of(TILE) * self.parts;
        let spare_places = cells.end..cells.end + LONGEST_LINE * self.parts;

        input.set_planes(&sparse.planes);
        self.layer::<false>(&net.convolutions[0], input, PLANE_GROUPS, &mut stream[tiles]);
        for block in net.convolutions[1..].chunks_exact(LINE_KINDS + 1) {
            // A spare place sends nothing, and what it receives is never used.
            stream[spare_places.clone()].fill([ZEROS; GROUPS]);
            received[..spare_places.end].fill([ZEROS; GROUPS]);
            for (kind, weights) in block[..BOARD].iter().enumerate() {
                let senders = sparse.lines_in_tiles(kind);
                let receivers = sparse.lines_in_tiles(receiving_kind(kind));
                for (batch, senders) in senders.chunks(BATCH).enumerate() {
                    let receivers = &receivers[batch * BATCH..][..senders.len()];
                    let rows = &mut gathered[..senders.len() * self.parts];
                    self.gather(stream, senders, rows);
                    self.quantise(rows, input);
                    self.scatter(weights, input, receivers, received);
                }
            }
            // The whole board is one line, and the other rows of its tile are not used.
            let board = &mut gathered[..TILE * self.parts];
            self.pool(&stream[cells], board);
            self.quantise(board, input);
            self.layer::<false>(&block[BOARD], input, self.groups(), board);
            self.send_to_all(board, &mut received[cells]);

            self.quantise(&received[tiles], input);
            self.layer::<true>(&block[LINE_KINDS], input, self.groups(), &mut stream[tiles]);
        }
        self.pool(&stream[cells], gathered);
    }

    /// For each line, the sum of its cells' channels.
    #[inline(always)]
    fn gather(self, stream: &[Part<GROUPS>], lines: &[Line], sums: &mut [Part<GROUPS>]) {
        for (row, line) in lines.iter().enumerate() {
            for part in 0..self.parts {
                let mut sum = self.load(&stream[self.at_place(line[0], part)]);
                for &place in &line[1..] {
                    sum = self.add(sum, self.load(&stream[self.at_place(place, part)]));
                }
                sums[self.at(row, part)] = self.store(sum);
            }
        }
    }

    /// Turns each row of `input` into a line's message, and adds that to what its cells have received.
    #[inline(always)]
    fn scatter(
        self,
        layer: &Convolution,
        input: &Quantised,
        lines: &[Line],
        received: &mut [Part<GROUPS>],
    ) {
        let weights = self.weights(layer, self.groups());
        for (at, lines) in lines.as_chunks::<AT_ONCE>().0.iter().enumerate() {
            for part in 0..self.parts {
                let outputs = self.product(weights, input, at * AT_ONCE, part);
                for row in 0..AT_ONCE {
                    let message = self.relu(outputs[row]);
                    for &place in &lines[row] {
                        let sum = &mut received[self.at_place(place, part)];
                        *sum = self.store(self.add(self.load(sum), message));
                    }
                }
            }
        }
    }

    /// A 1x1 convolution and ReLU for each row of `output`; if it `ADDS`, on top of what that holds.
    #[inline(always)]
    fn layer<const ADDS: bool>(
        self,
        layer: &Convolution,
        input: &Quantised,
        input_groups: usize,
        output: &mut [Part<GROUPS>],
    ) {
        let weights = self.weights(layer, input_groups);
        for (at, rows) in output.chunks_exact_mut(AT_ONCE * self.parts).enumerate() {
            for part in 0..self.parts {
                let outputs = self.product(weights, input, at * AT_ONCE, part);
                for row in 0..AT_ONCE {
                    let held = &mut rows[self.at(row, part)];
                    let sum =
                        if ADDS { self.add(outputs[row], self.load(held)) } else { outputs[row] };
                    *held = self.store(self.relu(sum));
                }
            }
        }
    }

    /// The remainder changes nothing. It shows the compiler that no check of the bounds is needed,
    /// which would keep a tile's rows from running side by side.
    #[inline(always)]
    fn at_place(self, place: u16, part: usize) -> usize {
        self.at(usize::from(place) % PLACES, part)
    }

    /// Makes the first row of `sums` the sum over all cells.
    #[inline(always)]
    fn pool(self, stream: &[Part<GROUPS>], sums: &mut [Part<GROUPS>]) {
        for part in 0..self.parts {
            let mut sum = self.load(&[ZEROS; GROUPS]);
            for cell in stream.chunks_exact(self.parts) {
                sum = self.add(sum, self.load(&cell[part]));
            }
            sums[part] = self.store(sum);
        }
    }

    /// Adds the first row of `messages` to what each cell has received.
    #[inline(always)]
    fn send_to_all(self, messages: &[Part<GROUPS>], received: &mut [Part<GROUPS>]) {
        for part in 0..self.parts {
            let message = self.load(&messages[part]);
            for cell in received.chunks_exact_mut(self.parts) {
                cell[part] = self.store(self.add(self.load(&cell[part]), message));
            }
        }
    }
}
