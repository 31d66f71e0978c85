//! Keeps the fit small however long a run is, by rating neighbouring checkpoints as one player.
//!
//! Generations whose numbers agree in their leading bits form a group. So early checkpoints, which
//! differ most, stay apart, and a group spans at most a few percent of the run before it.

use std::ops::RangeInclusive;

use inarow_zero::generation_name;

/// Up to this many checkpoints, each is a player of its own.
const MOST_GROUPS: u64 = 160;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Grouping {
    leading_bits: u32,
}

impl Grouping {
    /// The finest one that suits a run of this length.
    pub fn up_to(newest: u64) -> Grouping {
        let mut finest_first =
            (1..=MOST_GROUPS.ilog2() + 1).rev().map(|leading_bits| Grouping { leading_bits });
        let fits = |grouping: &Grouping| grouping.groups(newest).count() as u64 <= MOST_GROUPS;
        finest_first.find(fits).expect("a group for each doubling fits")
    }

    pub fn group_of(self, generation: u64) -> RangeInclusive<u64> {
        let bits = u64::BITS - generation.leading_zeros();
        let size = 1 << bits.saturating_sub(self.leading_bits);
        let first = generation - generation % size;
        first..=first + size - 1
    }

    /// Those of the generations from 0 to `last`.
    pub fn groups(self, last: u64) -> impl Iterator<Item = RangeInclusive<u64>> {
        let next = move |group: &RangeInclusive<u64>| Some(self.group_of(group.end() + 1));
        std::iter::successors(Some(0..=0), next).take_while(move |group| *group.start() <= last)
    }

    /// The name of its group.
    pub fn name_of(self, generation: u64) -> String {
        match self.group_of(generation).into_inner() {
            (first, last) if first == last => generation_name(first),
            (first, last) => format!("{} to {last:04}", generation_name(first)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_are_few_and_hold_every_generation_once() {
        for newest in [0, 159, 160, 999, 3000, 100_000] {
            let grouping = Grouping::up_to(newest);
            let groups: Vec<_> = grouping.groups(newest).collect();
            assert!(groups.len() <= 160 && (newest > 159 || groups.len() as u64 == newest + 1));
            assert!(groups.iter().cloned().flatten().take(newest as usize + 1).eq(0..=newest));
            assert!(groups.iter().all(|group| grouping.group_of(*group.end()) == *group));
        }
        assert_eq!(Grouping::up_to(3000).name_of(2999), "gen-2944 to 3071");
    }
}
