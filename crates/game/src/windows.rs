//! Stone counts for every window of k cells, kept move by move.
//!
//! A window is *live* for a side while that side could still win by filling it. Where exactly k are
//! needed, an own stone just past either end kills it as surely as an opposing stone inside.

use crate::geometry::Geometry;
use crate::{Cell, Player};

/// Added to a side's count for each stone that kills the window; above any k.
const DEAD: i16 = 32;

#[derive(Clone)]
pub(crate) struct Windows {
    counts: Vec<[i16; 2]>,
    /// For each cell and side, four bytes: the live windows through it that lack 1, 2, 3, 4 stones.
    lacking: Vec<[u32; 2]>,
    /// For each side, the live windows that lack one stone.
    nearly_full: [i32; 2],
}

#[inline]
fn tally(k: usize, count: i16) -> u32 {
    let byte = (k as i32 - 1 - i32::from(count)) as u32;
    if byte < 4 { 1 << (8 * byte) } else { 0 }
}

impl Windows {
    pub fn new(geometry: &Geometry) -> Windows {
        let empty = tally(geometry.rules.k(), 0);
        Windows {
            counts: vec![[0; 2]; geometry.windows.len()],
            lacking: geometry.through.iter().map(|ids| [empty * ids.len() as u32; 2]).collect(),
            nearly_full: [0; 2],
        }
    }

    /// Adds a stone for `sign = 1` and takes it away for `sign = -1`.
    #[inline]
    pub fn update(&mut self, geometry: &Geometry, cell: Cell, player: Player, sign: i16) {
        let mut inside = [sign * DEAD; 2];
        inside[player.index()] = sign;
        for &id in &geometry.through[cell.index()] {
            self.shift(geometry, id, inside);
        }
        if geometry.rules.needs_exactly_k(player) {
            let mut outside = [0; 2];
            outside[player.index()] = sign * DEAD;
            for &id in &geometry.beside[cell.index()] {
                self.shift(geometry, id, outside);
            }
        }
    }

    #[inline(always)]
    fn shift(&mut self, geometry: &Geometry, id: u16, by: [i16; 2]) {
        let k = geometry.rules.k();
        let counts = &mut self.counts[usize::from(id)];
        let mut change = [0u32; 2];
        for side in 0..2 {
            let before = tally(k, counts[side]);
            counts[side] += by[side];
            let after = tally(k, counts[side]);
            change[side] = after.wrapping_sub(before);
            self.nearly_full[side] += (after & 1) as i32 - (before & 1) as i32;
        }
        if change == [0; 2] {
            return;
        }
        let window = &geometry.windows[usize::from(id)];
        let mut at = usize::from(window.first);
        for _ in 0..k {
            let cell = &mut self.lacking[at];
            *cell = [cell[0].wrapping_add(change[0]), cell[1].wrapping_add(change[1])];
            at += usize::from(window.step);
        }
    }

    #[inline]
    pub fn lacking(&self, cell: Cell, player: Player) -> [u8; 4] {
        self.lacking[cell.index()][player.index()].to_le_bytes()
    }

    /// The first index from `from` of a cell in a live window of `player` that lacks `lack` stones.
    #[inline]
    pub fn next_lacking(&self, mut from: usize, player: Player, lack: usize) -> Option<usize> {
        let mut mask = [0u32; 2];
        mask[player.index()] = 0xff << (8 * (lack - 1));
        let counted = |cell: &[u32; 2]| cell[0] & mask[0] | cell[1] & mask[1];
        // Few cells are, so whole runs are passed over at once.
        while let Some(run) = self.lacking[from..].first_chunk::<8>()
            && run.iter().fold(0, |any, cell| any | counted(cell)) == 0
        {
            from += run.len();
        }
        self.lacking[from..].iter().position(|cell| counted(cell) != 0).map(|at| from + at)
    }

    /// Each window's stones of the first and the second player.
    #[inline]
    pub fn stones(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        let stones = |count: i16| (count & (DEAD - 1)) as usize;
        self.counts.iter().map(move |counts| (stones(counts[0]), stones(counts[1])))
    }

    #[inline]
    pub fn any_nearly_full(&self, player: Player) -> bool {
        self.nearly_full[player.index()] > 0
    }
}
