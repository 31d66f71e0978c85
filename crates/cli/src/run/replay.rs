//! The positions that training draws from: the newest generations, read back from their shards.

use std::collections::BTreeMap;
use std::path::Path;

use inarow_data::{Dataset, GameRecord};
use inarow_game::{Outcome, Player};
use inarow_support::{Error, Result, parallel};
use inarow_train::Pool;

use super::history::Played;
use super::{Config, shard_folder};

/// Few enough for a pool's 32-bit offsets on the largest board.
const GAMES_PER_POOL: usize = 16_384;

#[derive(Default)]
pub(super) struct Window(BTreeMap<u64, Vec<Pool>>);

impl Played {
    fn of(record: &GameRecord) -> Played {
        Played {
            games: 1,
            positions: record.positions().count() as u64,
            moves: record.moves.len() as u64,
            evaluations: record.evaluations,
            first_wins: (record.outcome == Outcome::Win(Player::First)).into(),
            draws: (record.outcome == Outcome::Draw).into(),
        }
    }

    fn plus(self, other: Played) -> Played {
        Played {
            games: self.games + other.games,
            positions: self.positions + other.positions,
            moves: self.moves + other.moves,
            evaluations: self.evaluations + other.evaluations,
            first_wins: self.first_wins + other.first_wins,
            draws: self.draws + other.draws,
        }
    }
}

/// The oldest generation in the window, given the positions of generations 0, 1, 2 and so on.
/// It never moves back, so a shard that has left the window is never needed again.
pub(super) fn oldest(config: &Config, positions: &[u64]) -> u64 {
    (1..=positions.len()).map(|count| reach(config, &positions[..count])).max().unwrap_or(0)
}

fn reach(config: &Config, positions: &[u64]) -> u64 {
    let recent: u64 = positions.iter().rev().take(config.replay.generations).sum();
    let wanted = (recent + (config.replay.share * positions.iter().sum::<u64>() as f64) as u64)
        .min(config.replay.most_positions);
    let (mut oldest, mut held) = (positions.len() - 1, positions[positions.len() - 1]);
    while oldest > 1 && held + positions[oldest - 1] / 2 <= wanted {
        oldest -= 1;
        held += positions[oldest];
    }
    oldest as u64
}

impl Window {
    pub fn load(&mut self, folder: &Path, config: &Config, generation: u64) -> Result<Played> {
        let dataset = Dataset::open(&[shard_folder(folder, generation)])?;
        let read = |_: &mut (), shard: usize| {
            let (mut games, path) = (Vec::new(), &dataset.shards()[shard]);
            dataset.read_shard(path, |record| {
                if record.rules != config.game {
                    return Err(Error::in_file(
                        path,
                        format!("holds {}, and the run plays {}", record.rules, config.game),
                    ));
                }
                let mut pool = Pool::default();
                pool.add(&record, config.train.value_mix);
                games.push((record.number, pool, Played::of(&record)));
                Ok(())
            })?;
            Ok(games)
        };
        let mut games: Vec<_> =
            parallel::collect(dataset.shards().len(), || (), read)?.into_iter().flatten().collect();
        // What training draws must not depend on how the games were split into shards.
        games.sort_by_key(|game| game.0);
        let pools = games.chunks(GAMES_PER_POOL).map(|games| {
            let mut pool = Pool::default();
            games.iter().for_each(|game| pool.append(&game.1));
            pool
        });
        self.0.insert(generation, pools.collect());
        Ok(games.iter().map(|game| game.2).fold(Played::default(), Played::plus))
    }

    /// Holds exactly the generations that the rule names, after these `positions`.
    pub fn slide(
        &mut self,
        folder: &Path,
        config: &Config,
        positions: &[u64],
    ) -> Result<Vec<&Pool>> {
        let wanted = oldest(config, positions)..positions.len() as u64;
        self.0.retain(|generation, _| wanted.contains(generation));
        for generation in wanted {
            if !self.0.contains_key(&generation) {
                self.load(folder, config, generation)?;
            }
        }
        Ok(self.0.values().flatten().collect())
    }
}
