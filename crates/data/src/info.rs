//! A summary of a dataset.

use std::collections::{BTreeMap, HashMap, HashSet};

use inarow_base::{Error, Result};
use inarow_game::{Outcome, Player, Position};
use serde::Serialize;

use crate::Dataset;

const OPENING_PLIES: usize = 3;
const OPENINGS_LISTED: usize = 10;
const EXACT_UP_TO: usize = 1 << 21;

#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Info {
    pub game: String,
    pub shards: usize,
    pub games: u64,
    pub positions: u64,
    /// Up to symmetry.
    pub distinct_positions: u64,
    /// Whether that count comes from a sample of about a million hashes.
    pub distinct_is_estimate: bool,
    pub shortest: usize,
    pub median_length: usize,
    pub mean_length: f64,
    pub longest: usize,
    pub first_wins: u64,
    pub second_wins: u64,
    pub draws: u64,
    /// Games by engine.
    pub engines: BTreeMap<String, u64>,
    /// Games by the engine that labelled them again.
    pub labellers: BTreeMap<String, u64>,
    /// The first three moves, up to symmetry and order, and their games.
    pub commonest_openings: Vec<(String, u64)>,
}

/// Counts distinct hashes in bounded memory, by keeping only those that end in enough zeros.
#[derive(Default)]
struct Distinct {
    kept: HashSet<u64>,
    zeros: u32,
}

impl Distinct {
    fn add(&mut self, hash: u64, capacity: usize) {
        if hash.trailing_zeros() >= self.zeros
            && self.kept.insert(hash)
            && self.kept.len() > capacity
        {
            self.zeros += 1;
            self.kept.retain(|hash| hash.trailing_zeros() >= self.zeros);
        }
    }

    fn count(&self) -> u64 {
        (self.kept.len() as u64) << self.zeros
    }
}

impl Info {
    pub fn of(dataset: &Dataset) -> Result<Info> {
        let mut info = Info { shards: dataset.shards().len(), ..Info::default() };
        let mut lengths = BTreeMap::<usize, u64>::new();
        let mut openings = HashMap::<u64, (String, u64)>::new();
        let mut distinct = Distinct::default();
        dataset.for_each(|record| {
            info.games += 1;
            *match record.outcome {
                Outcome::Win(Player::First) => &mut info.first_wins,
                Outcome::Win(Player::Second) => &mut info.second_wins,
                Outcome::Draw => &mut info.draws,
            } += 1;
            *lengths.entry(record.moves.len()).or_default() += 1;
            let first_moves = &record.moves[..record.moves.len().min(OPENING_PLIES)];
            let mut position =
                Position::from_moves(record.rules, first_moves).map_err(Error::failed)?;
            openings
                .entry(position.canonical_hash().0)
                .or_insert_with(|| (position.notation(), 0))
                .1 += 1;
            position.rewind(0);
            for (ply, _) in record.positions() {
                record.moves[position.ply()..ply]
                    .iter()
                    .for_each(|&cell| position.play_unchecked(cell));
                distinct.add(position.canonical_hash().0, EXACT_UP_TO);
                info.positions += 1;
            }
            if record.is_relabelled() {
                *info.labellers.entry(record.labeller).or_default() += 1;
            }
            *info.engines.entry(record.engine).or_default() += 1;
            Ok(())
        })?;
        info.game = dataset.rules().map(String::from).unwrap_or_default();
        info.distinct_positions = distinct.count().min(info.positions);
        info.distinct_is_estimate = distinct.zeros > 0;
        info.shortest = lengths.keys().next().copied().unwrap_or(0);
        info.longest = lengths.keys().last().copied().unwrap_or(0);
        let plies: u64 = lengths.iter().map(|(&length, games)| length as u64 * games).sum();
        info.mean_length = plies as f64 / info.games as f64;
        let mut passed = 0;
        let middle = lengths.iter().find(|&(_, games)| {
            passed += games;
            2 * passed >= info.games
        });
        info.median_length = middle.map_or(0, |(&length, _)| length);
        info.commonest_openings = openings.into_values().collect();
        info.commonest_openings.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        info.commonest_openings.truncate(OPENINGS_LISTED);
        Ok(info)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngCore;

    #[test]
    fn the_distinct_count_is_exact_when_small_and_close_when_sampled() {
        let count = |capacity| {
            let mut distinct = super::Distinct::default();
            for _ in 0..2 {
                let mut rng = inarow_base::seed::stream("hashes", &[]);
                (0..100_000).for_each(|_| distinct.add(rng.next_u64(), capacity));
            }
            distinct.count()
        };
        assert_eq!(count(100_000), 100_000);
        assert!(count(10_000).abs_diff(100_000) < 5_000);
    }
}
