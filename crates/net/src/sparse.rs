//! A position as a line net reads it: the cells in focus, and the lines that join them.

use std::hint::select_unpredictable;

use inarow_game::{Cell, Player, Position};

use crate::planes;

/// The mover's windows that lack 1 to 4 stones, the opponent's, and the three below.
pub const LINE_KINDS: usize = 11;

/// Under gravity, of two empty cells on top of each other: the upper one, and the lower one.
pub(crate) const UPPER: usize = 8;
pub(crate) const LOWER: usize = 9;
/// All the cells in focus.
pub const BOARD: usize = 10;

/// The kind whose lines get the messages of those of `kind`, one for one. Mostly a line's own cells do.
pub fn receiving_kind(kind: usize) -> usize {
    match kind {
        UPPER => LOWER,
        LOWER => UPPER,
        _ => kind,
    }
}

/// The most cells of a line, other than the whole board.
pub(crate) const LONGEST_LINE: usize = 4;

/// A line's cells, by their places in `Sparse::cells`. *Spare places*, which follow the last cell,
/// fill up a shorter line, so that loops over it never mispredict.
pub(crate) type Line = [u16; LONGEST_LINE];

/// The kernels work on this many rows at once. Lines without a cell fill up a kind's last tile, and
/// spare places that of the cells.
pub(crate) const TILE: usize = 4;
const _: () = assert!(TILE <= LONGEST_LINE);

/// The lines of one kind.
#[derive(Clone, Default)]
struct Lines {
    lines: Vec<Line>,
    count: usize,
}

#[derive(Clone, Default)]
pub struct Sparse {
    pub cells: Vec<Cell>,
    pub planes: Vec<[u8; planes::COUNT]>,
    lines: [Lines; BOARD],
    /// For each cell of the board, its place in `cells`, or else the first spare place.
    places: Vec<u16>,
    /// For each window its kind, or `NOT_READ`.
    kinds: Vec<u8>,
}

const NOT_READ: u8 = 0x80;

/// `window_kind` without a branch, so that many windows are worked out at once.
#[inline(always)]
fn kind_as_byte(k: u8, own: u8, other: u8) -> u8 {
    let lack_less_one = k.wrapping_sub(own).wrapping_sub(other).wrapping_sub(1);
    let is_read = (own.min(other) == 0) & (lack_less_one < 4);
    if is_read { lack_less_one + 4 * other.min(1) } else { NOT_READ }
}

/// The kind of a window with these stones, if the net reads it.
#[inline]
pub(crate) fn window_kind(k: usize, own: usize, other: usize) -> Option<usize> {
    let lack = k - own - other;
    ((own * other == 0) & (lack.wrapping_sub(1) < 4))
        .then_some((lack + 4 * usize::from(other > 0)).wrapping_sub(1))
}

impl Sparse {
    #[inline(always)]
    pub fn load(&mut self, position: &Position) {
        planes::focus(position, &mut self.cells);
        self.planes.resize(self.cells.len(), [0; planes::COUNT]);
        for (planes, &cell) in self.planes.iter_mut().zip(&self.cells) {
            planes::describe(position, cell, planes);
            planes[planes::FOCUS] = 1;
        }
        let is_first = position.mover() == Player::First;
        let from_the_mover =
            |(first, second)| if is_first { (first, second) } else { (second, first) };
        self.find_lines(position, position.window_stones().map(from_the_mover));
    }

    /// The cells and lines, but no `planes`, of a position that is known only by what its planes
    /// mark on each cell. `board` is any position of its game.
    pub fn load_marks(&mut self, board: &Position, own: &[bool], other: &[bool], focus: &[bool]) {
        self.cells.clear();
        self.cells.extend(board.rules().cells().filter(|cell| focus[cell.index()]));
        self.planes.clear();
        let stones_in = |window| {
            let count = |(of_mover, of_other), cell: usize| {
                (
                    of_mover + usize::from(own[cell]),
                    of_other + usize::from(other[cell] & !own[cell]),
                )
            };
            let (first, step) = board.window_start(window);
            (0..board.rules().k()).map(|i| first + i * step).fold((0, 0), count)
        };
        self.find_lines(board, (0..board.window_stones().len()).map(stones_in));
    }

    /// `stones` has the mover's and the opponent's in each window of `board`.
    #[inline(always)]
    fn find_lines(
        &mut self,
        board: &Position,
        stones: impl ExactSizeIterator<Item = (usize, usize)>,
    ) {
        let rules = board.rules();
        let spare = self.cells.len() as u16;
        self.places.clear();
        self.places.resize(rules.cell_count(), spare);
        for (place, &cell) in self.cells.iter().enumerate() {
            self.places[cell.index()] = place as u16;
        }
        let Sparse { lines, places, kinds, .. } = self;
        let places = &places[..];
        // Sums into one spare place would wait for each other, so a line has several.
        let empty_line: Line = std::array::from_fn(|at| spare + at as u16);
        for lines in &mut *lines {
            lines.count = 0;
            lines.lines.resize(stones.len().max(places.len()) + TILE, empty_line);
        }
        let mut push = |kind: usize, line: Line| {
            let Lines { lines, count } = &mut lines[kind];
            lines[*count] = line;
            *count += usize::from(line != empty_line);
        };

        let k = rules.k() as u8;
        kinds.resize(stones.len().next_multiple_of(64), NOT_READ);
        kinds[stones.len()..].fill(NOT_READ);
        for (kind, (own, other)) in kinds.iter_mut().zip(stones) {
            *kind = kind_as_byte(k, own as u8, other as u8);
        }
        // Most windows are passed over, so they are looked at 64 at a time.
        for (stretch, kinds) in kinds.as_chunks::<64>().0.iter().enumerate() {
            let mut read = those_read(kinds);
            while read != 0 {
                let at = read.trailing_zeros() as usize;
                read &= read - 1;
                let (first, step) = board.window_start(64 * stretch + at);
                let of_length = |k| line_of((0..k).map(|i| places[first + i * step]), empty_line);
                // The usual games get loops of a fixed length.
                let line = match rules.k() {
                    4 => of_length(4),
                    5 => of_length(5),
                    k => of_length(k),
                };
                push(kinds[at].into(), line);
            }
        }
        if rules.gravity() {
            for (&lower, &upper) in places.iter().zip(&places[rules.width()..]) {
                if lower != spare && upper != spare {
                    push(UPPER, line_of([upper].into_iter(), empty_line));
                    push(LOWER, line_of([lower].into_iter(), empty_line));
                }
            }
        }
        for Lines { lines, count } in lines {
            lines[*count..][..TILE].fill(empty_line);
        }
    }

    /// The lines of a kind other than `BOARD`: each one's cells, by their places in `cells`.
    pub fn lines(&self, kind: usize) -> impl Iterator<Item = &[u16]> {
        let Lines { lines, count } = &self.lines[kind];
        let is_a_cell = |place: &&u16| usize::from(**place) < self.cells.len();
        lines[..*count].iter().map(move |line| &line[..line.iter().filter(is_a_cell).count()])
    }

    /// The same with their spare places, in whole tiles.
    #[inline(always)]
    pub(crate) fn lines_in_tiles(&self, kind: usize) -> &[Line] {
        let Lines { lines, count } = &self.lines[kind];
        &lines[..count.next_multiple_of(TILE)]
    }

    /// Outside the focus it is the first spare place.
    #[inline(always)]
    pub(crate) fn place(&self, cell: Cell) -> usize {
        self.places[cell.index()].into()
    }

    /// With the whole board, which is a line too.
    #[inline]
    pub(crate) fn line_count(&self) -> usize {
        let of_kinds: usize = self.lines.iter().map(|lines| lines.count).sum();
        of_kinds + usize::from(!self.cells.is_empty())
    }
}

/// A bit for each window that the net reads.
#[inline(always)]
fn those_read(kinds: &[u8; 64]) -> u64 {
    /// Multiplying by it brings the top bits of eight bytes together in the last byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let of_eight = |eight: &[u8; 8]| {
        let top_bits = !u64::from_le_bytes(*eight) & u64::from_le_bytes([NOT_READ; 8]);
        top_bits.wrapping_mul(GATHER) >> 56
    };
    kinds.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | of_eight(eight))
}

/// The line of those `places` that are not spare.
#[inline(always)]
fn line_of(places: impl DoubleEndedIterator<Item = u16>, empty_line: Line) -> Line {
    // As one number it stays in a register, and no branch depends on the board.
    let in_front = |line: u64, &place: &u16| line << 16 | u64::from(place);
    let mut line = empty_line.iter().rev().fold(0, in_front);
    for place in places.rev() {
        line = select_unpredictable(place == empty_line[0], line, in_front(line, &place));
    }
    std::array::from_fn(|at| (line >> (16 * at)) as u16)
}
