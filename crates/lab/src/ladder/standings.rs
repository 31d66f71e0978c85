//! The fit of a run's rating games.

use inarow_arena::{Bound, Pair, Rating, Ratings, Results};
use inarow_base::Result;

use super::grouping::Grouping;
use crate::checkpoints::{generation_name, generation_of};
use crate::events::Regression;

/// The checkpoint that a pair was played to rate.
pub(super) fn rated_in(pair: &Pair) -> Option<u64> {
    generation_of(&pair.games[0].names[0])
}

/// The results of all checkpoints but the newest, added to as the run goes.
pub(super) struct Tally {
    grouping: Grouping,
    results: Results,
    pairs_counted: usize,
}

impl Tally {
    pub fn new(grouping: Grouping) -> Tally {
        Tally { grouping, results: Results::default(), pairs_counted: 0 }
    }

    fn player_name(&self, name: &str) -> String {
        generation_of(name).map_or_else(|| name.to_owned(), |number| self.grouping.name_of(number))
    }

    /// `pairs` only grows from call to call. The newest checkpoint is always a player of its own,
    /// so that a sudden fall shows.
    pub fn fit(&mut self, pairs: &[Pair], newest: u64) -> Result<Standings> {
        let grouping = Grouping::up_to(newest);
        if grouping != self.grouping {
            *self = Tally::new(grouping);
        }
        while let Some(pair) = pairs.get(self.pairs_counted)
            && rated_in(pair) != Some(newest)
        {
            let [player, opponent] =
                pair.games[0].names.each_ref().map(|name| self.player_name(name));
            if player != opponent {
                self.results.add_pair_as([&player, &opponent], pair)?;
            }
            self.pairs_counted += 1;
        }
        let mut results = self.results.clone();
        for pair in &pairs[self.pairs_counted..] {
            let [player, opponent] = &pair.games[0].names;
            results.add_pair_as([player, &self.player_name(opponent)], pair)?;
        }
        // Openings are even and played with both colours, so the fit needs no first-move term.
        Ok(Standings { ratings: Ratings::fit(&results, None, false)?, grouping, newest })
    }
}

pub(crate) struct Standings {
    pub ratings: Ratings,
    grouping: Grouping,
    newest: u64,
}

impl Standings {
    pub fn of(&self, generation: u64) -> Option<&Rating> {
        match generation == self.newest {
            true => self.ratings.get(&generation_name(generation)),
            false => self.ratings.get(&self.grouping.name_of(generation)),
        }
    }

    /// The checkpoint whose interval starts highest, so that a few lucky games do not decide. Of a
    /// group, it is the last one that `is_at_hand`.
    pub fn best(&self, is_at_hand: impl Fn(u64) -> bool) -> Option<u64> {
        let earlier =
            self.grouping.groups(self.newest).filter(|group| *group.start() < self.newest);
        let earlier = earlier.map(|group| *group.start()..=(self.newest - 1).min(*group.end()));
        let mut candidates: Vec<_> = earlier
            .chain([self.newest..=self.newest])
            .filter_map(|group| Some((self.of(*group.start())?, group)))
            .collect();
        // A player that only ever lost to the others has no lower limit at all.
        let has_floor =
            |rating: &Rating| !matches!(rating.bound, Some(Bound::Upper | Bound::Either));
        candidates.sort_by(|(a, _), (b, _)| {
            has_floor(a).cmp(&has_floor(b)).then(a.estimate.low.total_cmp(&b.estimate.low))
        });
        let last_at_hand = |(_, group): (_, std::ops::RangeInclusive<u64>)| {
            group.rev().find(|&one| is_at_hand(one))
        };
        candidates.into_iter().rev().find_map(last_at_hand)
    }

    pub fn regression_from(&self, best_generation: u64) -> Option<Regression> {
        let best = self.of(best_generation)?.clone();
        let newest = self.of(self.newest)?.clone();
        (newest.estimate.high < best.estimate.low).then_some(Regression {
            best_generation,
            best,
            newest,
        })
    }
}
