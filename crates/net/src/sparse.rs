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

const OUT_OF_FOCUS: u16 = u16::MAX;

/// The lines of one kind.
#[derive(Clone, Default)]
pub struct Lines {
    /// Only those up to the last end count.
    members: Vec<u16>,
    ends: Vec<u16>,
}

impl Lines {
    /// Each line's cells, by their places in `Sparse::cells`. None is empty.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &[u16]> {
        let mut start = 0;
        self.ends
            .iter()
            .map(move |&end| &self.members[std::mem::replace(&mut start, end.into())..end.into()])
    }

    #[inline(always)]
    fn push(&mut self, places: impl ExactSizeIterator<Item = u16>) {
        let start = self.ends.last().map_or(0, |&end| usize::from(end));
        if self.members.len() < start + places.len() {
            self.members.resize(2 * (start + places.len()), 0);
        }
        let mut end = start;
        for place in places {
            self.members[end] = place;
            end += usize::from(place != OUT_OF_FOCUS);
        }
        if end > start {
            self.ends.push(end as u16);
        }
    }
}

#[derive(Clone, Default)]
pub struct Sparse {
    pub cells: Vec<Cell>,
    pub planes: Vec<[u8; planes::COUNT]>,
    pub lines: [Lines; LINE_KINDS],
    /// For each cell of the board, its place in `cells`.
    places: Vec<u16>,
    /// The windows that are read, with their kinds.
    read: Vec<(u16, u8)>,
}

/// The kind of a window with these stones, if the net reads it.
#[inline]
pub(crate) fn window_kind(k: usize, own: usize, other: usize) -> Option<usize> {
    let lack = k - own - other;
    ((own * other == 0) & (lack.wrapping_sub(1) < 4))
        .then_some((lack + 4 * usize::from(other > 0)).wrapping_sub(1))
}

impl Sparse {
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
            board.window_cells(window).fold((0, 0), count)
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
        self.places.clear();
        self.places.resize(rules.cell_count(), OUT_OF_FOCUS);
        for (place, &cell) in self.cells.iter().enumerate() {
            self.places[cell.index()] = place as u16;
        }
        let Sparse { lines, places, read, .. } = self;
        lines.iter_mut().for_each(|kind| kind.ends.clear());
        // Most windows are passed over, so the rest are first picked out without a branch.
        let k = rules.k();
        read.resize(stones.len(), (0, 0));
        let mut count = 0;
        for (window, (own, other)) in stones.enumerate() {
            let kind = window_kind(k, own, other);
            read[count] = (window as u16, kind.unwrap_or(0) as u8);
            count += usize::from(kind.is_some());
        }
        for &(window, kind) in &read[..count] {
            let cells = board.window_cells(window.into());
            lines[usize::from(kind)].push(cells.map(|index| places[index]));
        }
        if rules.gravity() {
            for (&lower, &upper) in places.iter().zip(&places[rules.width()..]) {
                if lower != OUT_OF_FOCUS && upper != OUT_OF_FOCUS {
                    lines[UPPER].push([upper].into_iter());
                    lines[LOWER].push([lower].into_iter());
                }
            }
        }
        lines[BOARD].push(0..self.cells.len() as u16);
    }

    #[inline]
    pub(crate) fn place(&self, cell: Cell) -> Option<usize> {
        Some(self.places[cell.index()]).filter(|&place| place != OUT_OF_FOCUS).map(usize::from)
    }

    pub(crate) fn line_count(&self) -> usize {
        self.lines.iter().map(|kind| kind.ends.len()).sum()
    }
}
