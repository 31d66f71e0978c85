//! Stone counts for every window of k cells, kept move by move.
//!
//! A window is *live* for a side while that side could still win by filling it. Where exactly k are
//! needed, an own stone just past either end kills it as surely as an opposing stone inside. In
//! Caro, so do opposing stones just past both ends.

use crate::geometry::{Geometry, Run};
use crate::{Cell, MAX_SIDE, Player};

/// Added to a side's count for each stone that kills the window; above any k.
const DEAD: i16 = 32;

/// Eight bytes, four for each side: the live windows that lack 1, 2, 3 and 4 stones. Adding and
/// subtracting whole tallies is exact, as no byte of a true count leaves its range.
type Tally = u64;
const LACKING_ONE: Tally = 1 << 32 | 1;

#[derive(Clone)]
pub(crate) struct Windows {
    counts: Vec<[i16; 2]>,
    /// For each cell, of the windows through it.
    lacking: Vec<Tally>,
    /// In each side's half, all its live windows that lack one stone.
    nearly_full: u64,
    /// In Caro, for each window and side, its stones just past the window's ends.
    at_the_ends: Vec<[u8; 2]>,
}

#[inline(always)]
fn tally(k: usize, counts: [i16; 2]) -> Tally {
    const BY_LACK: [Tally; 8] = [0, 1, 1 << 8, 1 << 16, 1 << 24, 0, 0, 0];
    let of = |count: i16| BY_LACK[((k as i32 - i32::from(count)) as u32).min(7) as usize];
    of(counts[0]) | of(counts[1]) << 32
}

impl Windows {
    pub fn new(geometry: &Geometry) -> Windows {
        let empty = tally(geometry.rules.k(), [0; 2]);
        let caro_windows = if geometry.rules.is_caro() { geometry.windows.len() } else { 0 };
        Windows {
            counts: vec![[0; 2]; geometry.windows.len()],
            lacking: geometry.through.iter().map(|ids| empty * ids.len() as u64).collect(),
            nearly_full: 0,
            at_the_ends: vec![[0; 2]; caro_windows],
        }
    }

    /// Adds a stone for `sign = 1` and takes it away for `sign = -1`.
    #[inline]
    pub fn update(&mut self, geometry: &Geometry, cell: Cell, player: Player, sign: i16) {
        let mut inside = [sign * DEAD; 2];
        inside[player.index()] = sign;
        // The usual games get copies whose loops have a fixed length.
        match geometry.rules.k() {
            4 => self.shift_runs::<4>(geometry, 4, cell, inside),
            5 => self.shift_runs::<5>(geometry, 5, cell, inside),
            k => self.shift_runs::<MAX_SIDE>(geometry, k, cell, inside),
        }
        if geometry.rules.needs_exactly_k(player) {
            let mut outside = [0; 2];
            outside[player.index()] = sign * DEAD;
            for &id in &geometry.beside[cell.index()] {
                self.shift(geometry, id, outside);
            }
        }
        if geometry.rules.is_caro() {
            self.update_enclosures(geometry, cell, player, sign);
        }
    }

    /// The windows of a run overlap, so each cell is written once, with the sum of their changes.
    /// All are read before any is written, as some processors make each read wait for earlier writes.
    #[inline(always)]
    fn shift_runs<const MOST: usize>(
        &mut self,
        geometry: &Geometry,
        k: usize,
        cell: Cell,
        by: [i16; 2],
    ) {
        let (counts, lacking) = (&mut self.counts[..], &mut self.lacking[..]);
        let mut nearly_full = self.nearly_full;
        let mut ids = &geometry.through[cell.index()][..];
        for &Run { windows, first, step } in &geometry.runs[cell.index()] {
            let (of_the_run, later) = ids.split_at(windows.into());
            ids = later;
            let mut recounted = [(0, [0; 2]); MOST];
            let mut changes: [Tally; MOST] = [0; MOST];
            for ((&id, new), change) in of_the_run.iter().zip(&mut recounted).zip(&mut changes) {
                let before = counts[usize::from(id)];
                *new = (id, [before[0] + by[0], before[1] + by[1]]);
                let [before, after] = [before, new.1].map(|counts| tally(k, counts));
                nearly_full = nearly_full + (after & LACKING_ONE) - (before & LACKING_ONE);
                *change = after.wrapping_sub(before);
            }
            for &(id, new) in recounted.iter().take(windows.into()) {
                counts[usize::from(id)] = new;
            }
            let mut sum: Tally = 0;
            for place in 0..2 * k - 1 {
                if place == usize::from(windows) + k - 1 {
                    break;
                }
                sum = if place < k {
                    sum.wrapping_add(changes[place])
                } else {
                    sum.wrapping_sub(changes[place - k])
                };
                let tally = &mut lacking[usize::from(first) + place * usize::from(step)];
                *tally = tally.wrapping_add(sum);
            }
        }
        self.nearly_full = nearly_full;
    }

    fn update_enclosures(&mut self, geometry: &Geometry, cell: Cell, player: Player, sign: i16) {
        let mut enclosed = [sign * DEAD; 2];
        enclosed[player.index()] = 0;
        for &id in &geometry.beside[cell.index()] {
            let stones = &mut self.at_the_ends[usize::from(id)][player.index()];
            let before = *stones;
            *stones = before.wrapping_add_signed(sign as i8);
            if before.max(*stones) == 2 {
                self.shift(geometry, id, enclosed);
            }
        }
    }

    /// Whether the window is live for `player`, with so many of its stones.
    #[inline]
    pub fn is_live_with(&self, id: u16, player: Player, stones: usize) -> bool {
        self.counts[usize::from(id)][player.index()] == stones as i16
    }

    #[inline(always)]
    fn shift(&mut self, geometry: &Geometry, id: u16, by: [i16; 2]) {
        let k = geometry.rules.k();
        let counts = &mut self.counts[usize::from(id)];
        let before = tally(k, *counts);
        *counts = [counts[0] + by[0], counts[1] + by[1]];
        let after = tally(k, *counts);
        let change = after.wrapping_sub(before);
        if change == 0 {
            return;
        }
        self.nearly_full = self.nearly_full + (after & LACKING_ONE) - (before & LACKING_ONE);
        let window = &geometry.windows[usize::from(id)];
        for at in (usize::from(window.first)..).step_by(window.step.into()).take(k) {
            self.lacking[at] = self.lacking[at].wrapping_add(change);
        }
    }

    #[inline]
    pub fn lacking(&self, cell: Cell, player: Player) -> [u8; 4] {
        ((self.lacking[cell.index()] >> (32 * player.index())) as u32).to_le_bytes()
    }

    /// The first index from `from` of a cell in a live window of `player` that lacks `lack` stones.
    #[inline]
    pub fn next_lacking(&self, mut from: usize, player: Player, lack: usize) -> Option<usize> {
        let mask: Tally = 0xff << (32 * player.index() + 8 * (lack - 1));
        // Few cells are, so whole stretches are passed over at once.
        while let Some(stretch) = self.lacking[from..].first_chunk::<8>() {
            if stretch.iter().fold(0, |any, tally| any | tally) & mask != 0 {
                let bit = |at: usize| u32::from(stretch[at] & mask != 0) << at;
                return Some(from + (0..8).map(bit).sum::<u32>().trailing_zeros() as usize);
            }
            from += stretch.len();
        }
        self.lacking[from..].iter().position(|tally| tally & mask != 0).map(|at| from + at)
    }

    /// For each cell, `lacking` of the first player and then of the second.
    #[inline(always)]
    pub fn by_cell(&self) -> impl ExactSizeIterator<Item = [[u8; 4]; 2]> {
        let halves = |tally: &Tally| [*tally as u32, (tally >> 32) as u32].map(u32::to_le_bytes);
        self.lacking.iter().map(halves)
    }

    /// Each window's stones of the first and the second player.
    #[inline]
    pub fn stones(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        let stones = |count: i16| (count & (DEAD - 1)) as usize;
        self.counts.iter().map(move |counts| (stones(counts[0]), stones(counts[1])))
    }

    #[inline]
    pub fn any_nearly_full(&self, player: Player) -> bool {
        (self.nearly_full >> (32 * player.index())) as u32 > 0
    }
}
