//! Each row, column and diagonal as a bit set per side.

use crate::{Cell, DIRECTIONS, MAX_SIDE, Player, Rules};

/// The bit of a `Segment` that stands for the cell it was read around.
pub(crate) const CENTRE: usize = 24;
const LINE_COUNT: usize = 6 * MAX_SIDE;

/// Where a cell lies on one of its four lines.
#[derive(Clone, Copy)]
pub(crate) struct LineSlot {
    line: u8,
    bit: u8,
    off_board: u64,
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

/// One line as a side sees it, with a chosen cell at bit `CENTRE`.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub own: u64,
    /// Opposing stones and everything past the edge.
    pub blocked: u64,
}

impl Segment {
    /// The unbroken run of own stones through the centre.
    pub fn run_length(self) -> usize {
        ((self.own >> CENTRE).trailing_ones() + (self.own << (64 - CENTRE)).leading_ones()) as usize
    }

    /// The windows of k cells through the centre that could still be filled for a win.
    pub fn live_windows(self, k: usize, exact: bool) -> impl Iterator<Item = u64> {
        (CENTRE + 1 - k..=CENTRE).map(move |first| ((1u64 << k) - 1) << first).filter(
            move |&window| {
                let flanks = (window << 1 | window >> 1) & !window;
                window & self.blocked == 0 && !(exact && flanks & self.own != 0)
            },
        )
    }

    /// The empty cells that would complete a window through the centre.
    pub fn completions(self, k: usize, exact: bool) -> u64 {
        let gaps = self.live_windows(k, exact).map(|window| window & !self.own);
        gaps.filter(|gap| gap.is_power_of_two()).fold(0, |all, gap| all | gap)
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

    /// The windows of k empty cells through the slot's cell.
    #[inline]
    pub fn empty_windows(&self, slot: LineSlot, k: usize) -> usize {
        let [first, second] = self.0[usize::from(slot.line)];
        let taken = u64::from(first | second) << CENTRE >> slot.bit | slot.off_board;
        let ahead = (taken >> CENTRE).trailing_zeros() as usize;
        let behind = (taken << (63 - CENTRE)).leading_zeros() as usize;
        (ahead.min(k) + behind.min(k)).saturating_sub(k)
    }

    /// The line as it would be with a stone of `player` on the slot's cell.
    #[inline]
    pub fn with_stone(&self, slot: LineSlot, player: Player) -> Segment {
        let line = self.0[usize::from(slot.line)];
        let centred = |side: Player| u64::from(line[side.index()]) << CENTRE >> slot.bit;
        Segment { own: centred(player) | 1 << CENTRE, blocked: centred(!player) | slot.off_board }
    }
}
