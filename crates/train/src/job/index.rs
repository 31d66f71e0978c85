//! A dataset cut into pieces, so that it can be shuffled and loaded within a memory budget.

use std::path::PathBuf;

use inarow_data::{Dataset, GameRecord, ShardReader};
use inarow_game::Rules;
use inarow_support::{Error, Result, files, seed, stop};
use rand::Rng;
use rand::seq::SliceRandom;

use super::Config;
use crate::Pool;

/// A piece ends at the first game past this size. Budgets are at least 1 MB.
const PIECE_BYTES: usize = 1 << 19;

/// Games in a row within one shard.
#[derive(Clone, Default)]
pub(super) struct Piece {
    shard: usize,
    first_game: usize,
    games: usize,
    bytes: usize,
}

pub(super) struct Index {
    pub rules: Rules,
    pub training_positions: u64,
    pub validation_positions: u64,
    /// Of the shards' contents, in order.
    pub fingerprint: String,
    shards: Vec<PathBuf>,
    pieces: Vec<Piece>,
}

/// Decided by the moves, so that every copy or mirror image of a game falls on the same side.
fn is_held_out(record: &GameRecord, config: &Config) -> bool {
    let images = record.rules.symmetries().iter().map(|symmetry| {
        let cells =
            record.moves.iter().map(|&cell| symmetry.apply(record.rules, cell).index() as u64);
        cells.fold(0u64, |hash, cell| hash.wrapping_mul(1021).wrapping_add(cell + 1))
    });
    seed::stream("validation", &[images.min().unwrap_or(0)]).random_bool(config.validation)
}

impl Index {
    /// Reads and checks every shard. `on_damage` decides whether a bad one is skipped.
    pub fn build(
        dataset: &Dataset,
        config: &Config,
        on_damage: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<Index> {
        let (mut shards, mut pieces, mut positions) = (Vec::new(), Vec::new(), [0; 2]);
        let mut fingerprint = String::new();
        for path in dataset.shards() {
            let (mut own, mut counted) =
                (vec![Piece { shard: shards.len(), ..Piece::default() }], [0; 2]);
            let read = dataset.read_shard(path, |record| {
                if let Some(full) = own.last().filter(|piece| piece.bytes > PIECE_BYTES) {
                    own.push(Piece {
                        shard: full.shard,
                        first_game: full.first_game + full.games,
                        games: 0,
                        bytes: 0,
                    });
                }
                if let Some(piece) = own.last_mut() {
                    piece.games += 1;
                    piece.bytes += Pool::bytes_for(&record);
                }
                counted[usize::from(is_held_out(&record, config))] +=
                    record.positions().count() as u64;
                Ok(())
            });
            match read {
                Err(damage @ Error::Input { .. }) => on_damage(damage)?,
                Err(other) => return Err(other),
                Ok(()) => {
                    fingerprint = files::fingerprint(
                        (fingerprint + &files::fingerprint_file(path)?).as_bytes(),
                    );
                    shards.push(path.clone());
                    pieces.append(&mut own);
                    positions = [positions[0] + counted[0], positions[1] + counted[1]];
                }
            }
        }
        let rules = dataset.rules().filter(|_| positions[0] > 0);
        let rules =
            rules.ok_or_else(|| Error::failed("the data holds no positions to train on"))?;
        Ok(Index {
            rules,
            training_positions: positions[0],
            validation_positions: positions[1],
            fingerprint,
            shards,
            pieces,
        })
    }

    /// The pieces in this epoch's order, in loads of about equal size that each fit the budget.
    pub fn loads(&self, config: &Config, epoch: u64) -> Vec<Vec<Piece>> {
        let mut pieces = self.pieces.clone();
        pieces.shuffle(&mut seed::stream("pieces", &[config.seed, epoch]));
        let (total, budget) =
            (pieces.iter().map(|piece| piece.bytes).sum::<usize>(), config.memory_mb << 20);
        let aim = total.div_ceil(total.div_ceil(budget).max(1));
        let (mut loads, mut bytes) = (Vec::<Vec<Piece>>::new(), 0);
        for piece in pieces {
            match loads.last_mut() {
                Some(load) if bytes < aim && bytes + piece.bytes <= budget => {
                    bytes += piece.bytes;
                    load.push(piece);
                }
                _ => {
                    bytes = piece.bytes;
                    loads.push(vec![piece]);
                }
            }
        }
        loads
    }

    /// Fills `pool` with the held-out games of `load`, or with the others.
    pub fn fill(
        &self,
        pool: &mut Pool,
        load: &[Piece],
        held_out: bool,
        config: &Config,
    ) -> Result<()> {
        pool.clear();
        for piece in load {
            stop::check()?;
            let mut reader = ShardReader::open(&self.shards[piece.shard])?;
            reader.skip_games(piece.first_game)?;
            for record in reader.take(piece.games) {
                let record = record?;
                if record.rules != self.rules {
                    return Err(Error::in_file(
                        &self.shards[piece.shard],
                        "changed during training",
                    ));
                } else if is_held_out(&record, config) == held_out {
                    pool.add(&record, config.train.value_mix);
                }
            }
        }
        Ok(())
    }
}
