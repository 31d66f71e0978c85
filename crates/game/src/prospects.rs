//! All that an empty cell offers along its four lines. A net asks this of every cell in focus.

use crate::line_bits::{
    CENTRE, LineSlot, Lines, NEIGHBOURHOODS, REACH, neighbourhood, windows_between,
};
use crate::shape::{ShapeTable, Shaper, digits};
use crate::{Player, Shape};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Prospects {
    /// For each side, a byte for each shape. Whatever wins counts as `Five`.
    counts: [u64; 2],
    /// The windows through the cell that hold no stone.
    pub empty_windows: u8,
}

impl Prospects {
    /// In how many directions a stone of `player` would make each shape, up to `Five`.
    #[inline(always)]
    pub fn shape_counts(&self, player: Player) -> [u8; 8] {
        self.counts[player.index()].to_le_bytes()
    }

    #[inline(always)]
    fn add_direction(&mut self, shapes: [Shape; 2], empty_windows: u8) {
        const ONE_OF: [u64; Shape::COUNT] =
            [1, 1 << 8, 1 << 16, 1 << 24, 1 << 32, 1 << 40, 1 << 48, 1 << 56, 1 << 56];
        self.counts[0] += ONE_OF[shapes[0] as usize];
        self.counts[1] += ONE_OF[shapes[1] as usize];
        self.empty_windows += empty_windows;
    }

    /// For any game.
    pub(crate) fn read(
        lines: &Lines,
        slots: &[LineSlot; 4],
        shapers: &[Shaper; 2],
        k: usize,
    ) -> Self {
        let mut prospects = Prospects::default();
        for &slot in slots {
            let shape = |side: Player| shapers[side.index()].of(lines.with_stone(slot, side));
            let [first, second] = lines.stones_around(slot);
            let empty_windows = windows_between(first | second | slot.off_board, k);
            prospects.add_direction(Player::BOTH.map(shape), empty_windows);
        }
        prospects
    }
}

/// The same with no branch, for the games that have shape tables.
pub(crate) struct ProspectTables {
    shapes: [&'static ShapeTable; 2],
    /// By the neighbours that are taken.
    empty_windows: [u8; NEIGHBOURHOODS],
}

impl ProspectTables {
    pub fn new(shapers: &[Shaper; 2], k: usize) -> Option<ProspectTables> {
        let empty_windows = |taken| windows_between((taken as u64) << (CENTRE - REACH), k);
        Some(ProspectTables {
            shapes: [shapers[0].table()?, shapers[1].table()?],
            empty_windows: std::array::from_fn(empty_windows),
        })
    }

    #[inline(always)]
    pub fn read(&self, lines: &Lines, slots: &[LineSlot; 4]) -> Prospects {
        let mut prospects = Prospects::default();
        for &slot in slots {
            let [first, second] = lines.stones_around(slot);
            let taken = neighbourhood(first | second | slot.off_board);
            let (first, second, edge) = (digits(first), digits(second), digits(slot.off_board));
            let shapes = [
                self.shapes[0][usize::from(first + 2 * (second + edge))],
                self.shapes[1][usize::from(second + 2 * (first + edge))],
            ];
            prospects.add_direction(shapes, self.empty_windows[taken]);
        }
        prospects
    }
}
