//! A position as a line net reads it: the cells in focus, and the lines that join them.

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
const LONGEST_LINE: usize = 4;

/// The lines of one kind. All are stored equally long, so that loops over them never mispredict.
#[derive(Clone, Default)]
pub struct Lines {
    members: Vec<u16>,
    count: usize,
    length: usize,
    /// The place after the last cell in focus, which fills up the shorter lines.
    spare: u16,
}

impl Lines {
    /// Each line's cells, by their places in `Sparse::cells`. None is empty.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[u16]> {
        (0..self.count).map(|line| {
            let padded = self.padded(line);
            &padded[..padded.iter().filter(|&&place| place != self.spare).count()]
        })
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// A line's places, and then the spare one as often as fits.
    #[inline(always)]
    pub(crate) fn padded(&self, line: usize) -> &[u16] {
        &self.members[line * self.length..][..self.length]
    }

    fn clear(&mut self, length: usize, spare: u16) {
        self.count = 0;
        self.length = length;
        self.spare = spare;
    }

    /// Adds a line of those `places` that are not the spare one, if there are any.
    #[inline(always)]
    fn push(&mut self, places: impl Iterator<Item = u16>) {
        const ROOM: usize = 2 * LONGEST_LINE;
        let start = self.count * self.length;
        if self.members.len() < start + ROOM {
            self.members.resize(2 * (start + ROOM), 0);
        }
        let line = &mut self.members[start..][..ROOM];
        line.fill(self.spare);
        let mut filled = 0;
        for place in places {
            line[filled % ROOM] = place;
            filled += usize::from(place != self.spare);
        }
        self.count += usize::from(filled > 0);
    }

    /// Makes it the one line of so many `cells`.
    fn set_to_all(&mut self, cells: u16) {
        self.members.clear();
        self.members.extend(0..cells);
        self.clear(cells.into(), cells);
        self.count = usize::from(cells > 0);
    }
}

#[derive(Clone, Default)]
pub struct Sparse {
    pub cells: Vec<Cell>,
    pub planes: Vec<[u8; planes::COUNT]>,
    pub lines: [Lines; LINE_KINDS],
    /// For each cell of the board, its place in `cells`, or else the spare place after them.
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
        for (kind, lines) in lines[..BOARD].iter_mut().enumerate() {
            lines.clear(if kind < UPPER { kind % LONGEST_LINE + 1 } else { 1 }, spare);
        }
        let k = rules.k() as u8;
        kinds.resize(stones.len().next_multiple_of(8), NOT_READ);
        kinds[stones.len()..].fill(NOT_READ);
        for (kind, (own, other)) in kinds.iter_mut().zip(stones) {
            *kind = kind_as_byte(k, own as u8, other as u8);
        }
        // Most windows are passed over, so they are looked at eight at a time.
        for (eighth, &eight) in kinds.as_chunks::<8>().0.iter().enumerate() {
            let mut read = !u64::from_le_bytes(eight) & u64::from_le_bytes([NOT_READ; 8]);
            while read != 0 {
                let at = read.trailing_zeros() as usize / 8;
                read &= read - 1;
                let (first, step) = board.window_start(8 * eighth + at);
                let of_length = |k| (0..k).map(|i| places[first + i * step]);
                let lines = &mut lines[usize::from(eight[at])];
                // The usual games get loops of a fixed length.
                match rules.k() {
                    4 => lines.push(of_length(4)),
                    5 => lines.push(of_length(5)),
                    k => lines.push(of_length(k)),
                }
            }
        }
        if rules.gravity() {
            for (&lower, &upper) in places.iter().zip(&places[rules.width()..]) {
                if lower != spare && upper != spare {
                    lines[UPPER].push([upper].into_iter());
                    lines[LOWER].push([lower].into_iter());
                }
            }
        }
        lines[BOARD].set_to_all(spare);
    }

    #[inline]
    pub(crate) fn place(&self, cell: Cell) -> Option<usize> {
        Some(usize::from(self.places[cell.index()])).filter(|&place| place < self.cells.len())
    }

    pub(crate) fn line_count(&self) -> usize {
        self.lines.iter().map(Lines::count).sum()
    }
}
