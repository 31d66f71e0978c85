//! What the solvers share: a table of proven score bounds, and a node count with a deadline.

use crate::limits::Deadline;

/// The time ran out.
#[derive(Debug)]
pub(super) struct OutOfTime;

#[derive(Default)]
pub(super) struct Budget {
    pub nodes: u64,
    pub deadline: Deadline,
}

impl Budget {
    #[inline]
    pub fn spend(&mut self) -> Result<(), OutOfTime> {
        self.nodes += 1;
        if self.nodes.is_multiple_of(1 << 11) && self.deadline.passed() {
            Err(OutOfTime)
        } else {
            Ok(())
        }
    }
}

/// Scores lie strictly within plus and minus this.
pub(super) const SCORE_LIMIT: i32 = 63;
const BOUND_BITS: u32 = 7;
const BOUND_MASK: u64 = (1 << BOUND_BITS) - 1;
const CHECK_SHIFT: u32 = 2 * BOUND_BITS;

/// Keys are scrambled one to one, and the slot's number and its stored bits together hold all 64,
/// so two keys are never confused. A bound stays true for ever, so nothing is ever cleared.
pub(super) struct BoundTable {
    slots: Vec<u64>,
    shift: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    index: usize,
    check: u64,
}

impl BoundTable {
    /// `bits` must be at least 14.
    pub fn new(bits: u32) -> BoundTable {
        BoundTable { slots: vec![0; 1 << bits], shift: 64 - bits }
    }

    #[inline]
    pub fn slot(&self, key: u64) -> Slot {
        let scrambled = key.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Slot { index: (scrambled >> self.shift) as usize, check: scrambled << CHECK_SHIFT }
    }

    /// The lower and upper bound. They are stored as distances from the limits, so zeros mean
    /// that nothing is known.
    #[inline]
    pub fn get(&self, slot: Slot) -> (i32, i32) {
        let entry = self.slots[slot.index];
        let bounds = if (entry ^ slot.check) >> CHECK_SHIFT == 0 { entry } else { 0 };
        (
            (bounds & BOUND_MASK) as i32 - SCORE_LIMIT,
            SCORE_LIMIT - (bounds >> BOUND_BITS & BOUND_MASK) as i32,
        )
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, lower: i32, upper: i32) {
        self.slots[slot.index] = slot.check
            | ((SCORE_LIMIT - upper) as u64) << BOUND_BITS
            | (lower + SCORE_LIMIT) as u64;
    }
}

/// Narrows a score in `lower..=upper` by null-window tests. `test(threshold)` returns a lower bound
/// above the threshold, or an upper bound at or below it.
pub(super) fn narrow(
    mut lower: i32,
    mut upper: i32,
    mut test: impl FnMut(i32) -> Result<i32, OutOfTime>,
) -> Result<i32, OutOfTime> {
    while lower < upper {
        // Thresholds far from zero are cheap to test, because only quick wins can meet them.
        let middle = lower + (upper - lower) / 2;
        let threshold = if middle <= 0 { middle.min(lower / 2) } else { middle.max(upper / 2) };
        match test(threshold)? {
            bound if bound > threshold => lower = bound,
            bound => upper = bound,
        }
    }
    Ok(lower)
}
