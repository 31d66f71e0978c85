//! Each row, column and diagonal as a bit set per side.

use crate::{Cell, DIRECTIONS, MAX_SIDE, Player, Rules};

/// The bit of a `Segment` that stands for the cell it was read around.
pub(crate) const CENTRE: usize = 24;
const LINE_COUNT: usize = 6 * MAX_SIDE;

/// Tables look at so many cells on either side of one.
pub(crate) const REACH: usize = 5;
/// The bit sets of those cells, with the one between them at bit `REACH`.
pub(crate) const NEIGHBOURHOODS: usize = 1 << (2 * REACH + 1);

/// The part of a `Segment`'s bits that tables look at.
#[inline(always)]
pub(crate) fn neighbourhood(bits: u64) -> usize {
    (bits >> (CENTRE - REACH)) as usize % NEIGHBOURHOODS
}

/// The windows of k cells through the centre that avoid the `taken` ones.
#[inline]
pub(crate) fn windows_between(taken: u64, k: usize) -> u8 {
    let ahead = (taken >> CENTRE).trailing_zeros() as usize;
    let behind = (taken << (63 - CENTRE)).leading_zeros() as usize;
    (ahead.min(k) + behind.min(k)).saturating_sub(k) as u8
}

/// Where a cell lies on one of its four lines.
#[derive(Clone, Copy)]
pub(crate) struct LineSlot {
    line: u8,
    bit: u8,
    pub off_board: u64,
}

impl LineSlot {
    pub fn of(rules: Rules, cell: Cell) -> [LineSlot; 4] {
        let (x, y) = rules.xy(cell);
        let side = MAX_SIDE as i32;
        let places = [(y, x), (side + x, y), (3 * side + x - y, x), (4 * side + x + y, x)];
        std::array::from_fn(|direction| {
            let (dx, dy) = DIRECTIONS[direction];
            let on_board = (1 - side..side)
                .filter(|i| rules.cell(x + i * dx, y + i * dy).is_some())
                .fold(0, |mask, i| mask | 1u64 << (CENTRE as i32 + i));
            let (line, bit) = places[direction];
            LineSlot { line: line as u8, bit: bit as u8, off_board: !on_board }
        })
    }
}

/// What a side needs for a win.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub k: usize,
    /// Whether more than k in a row fail.
    pub is_exact: bool,
    /// Whether k in a row fail between two opposing stones.
    pub is_caro: bool,
}

impl Goal {
    pub fn of(rules: Rules, player: Player) -> Goal {
        Goal { k: rules.k(), is_exact: rules.needs_exactly_k(player), is_caro: rules.is_caro() }
    }
}

/// One line as a side sees it, with a chosen cell at bit `CENTRE`.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub own: u64,
    /// Opposing stones and everything past the edge.
    pub blocked: u64,
    pub off_board: u64,
}

/// The cells just past a window's two ends.
pub(crate) fn flanks_of(window: u64) -> u64 {
    (window << 1 | window >> 1) & !window
}

impl Segment {
    /// The unbroken run of own stones through the centre.
    pub fn run_length(self) -> usize {
        ((self.own >> CENTRE).trailing_ones() + (self.own << (64 - CENTRE)).leading_ones()) as usize
    }

    pub fn opposing(self) -> u64 {
        self.blocked & !self.off_board
    }

    /// The windows of k cells through the centre that could still be filled for a win.
    pub fn live_windows(self, goal: Goal) -> impl Iterator<Item = u64> {
        let windows =
            (CENTRE + 1 - goal.k..=CENTRE).map(move |first| ((1u64 << goal.k) - 1) << first);
        windows.filter(move |&window| {
            let flanks = flanks_of(window);
            let is_overlong = goal.is_exact && flanks & self.own != 0;
            let is_enclosed = goal.is_caro && flanks & self.opposing() == flanks;
            window & self.blocked == 0 && !is_overlong && !is_enclosed
        })
    }

    /// Those of them that lack one stone.
    pub fn nearly_full_windows(self, goal: Goal) -> impl Iterator<Item = u64> {
        self.live_windows(goal).filter(move |window| (window & !self.own).is_power_of_two())
    }

    /// The empty cells that would complete a window through the centre.
    pub fn completions(self, goal: Goal) -> u64 {
        self.nearly_full_windows(goal).fold(0, |all, window| all | window & !self.own)
    }
}

#[derive(Clone)]
pub(crate) struct Lines([[u32; 2]; LINE_COUNT]);

impl Lines {
    pub const EMPTY: Lines = Lines([[0; 2]; LINE_COUNT]);

    #[inline]
    pub fn toggle(&mut self, slots: &[LineSlot; 4], player: Player) {
        for slot in slots {
            self.0[usize::from(slot.line)][player.index()] ^= 1 << slot.bit;
        }
    }

    /// Each side's stones on the line, with the slot's cell at bit `CENTRE`.
    #[inline(always)]
    pub fn stones_around(&self, slot: LineSlot) -> [u64; 2] {
        let [first, second] = self.0[usize::from(slot.line)];
        [u64::from(first) << CENTRE >> slot.bit, u64::from(second) << CENTRE >> slot.bit]
    }

    /// The line as it would be with a stone of `player` on the slot's cell.
    #[inline]
    pub fn with_stone(&self, slot: LineSlot, player: Player) -> Segment {
        let line = self.0[usize::from(slot.line)];
        let centred = |side: Player| u64::from(line[side.index()]) << CENTRE >> slot.bit;
        Segment {
            own: centred(player) | 1 << CENTRE,
            blocked: centred(!player) | slot.off_board,
            off_board: slot.off_board,
        }
    }
}
