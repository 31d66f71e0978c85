//! The fit of a run's rating games.

use inarow_arena::{Bound, Pair, Rating, Ratings, Results};
use inarow_base::Result;
use inarow_zero::replay::Played;

use super::grouping::Grouping;
use super::names::{generation_of, rated_in};
use crate::events::Regression;
use inarow_zero::generation_name;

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
    pub fn fit(&mut self, pairs: &[Pair], played: &[Played]) -> Result<Standings> {
        let newest = played.len() as u64 - 1;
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
            let is_newest = generation_of(opponent) == Some(newest);
            let opponent = if is_newest { opponent.clone() } else { self.player_name(opponent) };
            results.add_pair_as([player, &opponent], pair)?;
        }
        // Openings are even and played with both colours, so the fit needs no first-move term.
        let plain = Ratings::fit(&results, None, false)?;
        let ratings =
            plain.smoothed(&results, &self.curve(played)).unwrap_or_else(|| plain.clone());
        Ok(Standings { ratings, plain, grouping, newest })
    }

    /// The trained players, each with the logarithm of its games: every doubling of them brings
    /// about the same gain. The first training is a leap, so generation 0 stands apart.
    fn curve(&self, played: &[Played]) -> Vec<(String, f64)> {
        let newest = played.len() - 1;
        let mut games = played.get(1).map_or(0, |first| first.games);
        let mut places = Vec::new();
        for generation in played {
            games += generation.games;
            places.push(libm::log(games.max(1) as f64));
        }
        let mut curve = Vec::new();
        for group in self.grouping.groups(newest.saturating_sub(1) as u64).skip(1) {
            let middle = (group.start() + group.end()) as usize / 2;
            curve.push((self.grouping.name_of(*group.start()), places[middle.min(newest - 1)]));
        }
        curve.extend((newest > 0).then(|| (generation_name(newest as u64), places[newest])));
        curve
    }
}

pub(crate) struct Standings {
    /// With neighbouring checkpoints informing each other.
    pub ratings: Ratings,
    /// With each checkpoint on its own.
    plain: Ratings,
    grouping: Grouping,
    newest: u64,
}

impl Standings {
    fn name_of(&self, generation: u64) -> String {
        match generation == self.newest {
            true => generation_name(generation),
            false => self.grouping.name_of(generation),
        }
    }

    pub fn of(&self, generation: u64) -> Option<&Rating> {
        self.ratings.get(&self.name_of(generation))
    }

    pub fn plain_of(&self, generation: u64) -> Option<&Rating> {
        self.plain.get(&self.name_of(generation))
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
