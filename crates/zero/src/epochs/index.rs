//! A dataset cut into pieces, so that it can be shuffled and loaded within a memory budget.

use std::path::{Path, PathBuf};

use inarow_base::{Cancel, Error, Result, seed};
use inarow_data::store::read;
use inarow_data::{Dataset, GameRecord, ShardReader};
use inarow_game::Rules;
use rand::Rng;
use rand::seq::SliceRandom;

use super::config::Config;
use crate::replay::ReplayBuffer;

/// A piece ends at the first game past this size. Budgets are at least 1 MB.
const PIECE_BYTES: usize = 1 << 19;

/// Games in a row within one shard.
#[derive(Clone, Default)]
pub(super) struct Piece {
    shard: usize,
    first_game: usize,
    games: usize,
    bytes: usize,
    /// By their `Labels`.
    has_games: [bool; 2],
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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Training,
    HeldOut,
}

#[derive(Clone, Copy)]
pub(super) enum Labels {
    AsPlayed,
    New,
}

/// Decided by the moves, so that every copy or mirror image of a game falls on the same side.
fn side_of(record: &GameRecord, config: &Config) -> Side {
    let images = record.rules.symmetries().iter().map(|symmetry| {
        let cells =
            record.moves.iter().map(|&cell| symmetry.apply(record.rules, cell).index() as u64);
        cells.fold(0u64, |hash, cell| hash.wrapping_mul(1021).wrapping_add(cell + 1))
    });
    let mut rng = seed::stream("validation", &[images.min().unwrap_or(0)]);
    if rng.random_bool(config.validation) { Side::HeldOut } else { Side::Training }
}

/// The pieces of shard number `shard`, and its positions on each side.
fn cut_up(
    dataset: &Dataset,
    path: &Path,
    shard: usize,
    config: &Config,
) -> Result<(Vec<Piece>, [u64; 2])> {
    let mut pieces = Vec::new();
    let mut piece = Piece { shard, ..Piece::default() };
    let mut positions = [0; 2];
    dataset.read_shard(path, |record| {
        if piece.bytes > PIECE_BYTES {
            let next =
                Piece { shard, first_game: piece.first_game + piece.games, ..Piece::default() };
            pieces.push(std::mem::replace(&mut piece, next));
        }
        piece.games += 1;
        piece.has_games[usize::from(record.is_relabelled())] = true;
        piece.bytes += ReplayBuffer::bytes_for(&record);
        positions[side_of(&record, config) as usize] += record.positions().count() as u64;
        Ok(())
    })?;
    pieces.push(piece);
    Ok((pieces, positions))
}

impl Index {
    /// Reads and checks every shard. `on_damage` decides whether a bad one is skipped.
    pub fn build(
        dataset: &Dataset,
        config: &Config,
        on_damage: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<Index> {
        let mut shards = Vec::new();
        let mut pieces = Vec::new();
        let mut training_positions = 0;
        let mut validation_positions = 0;
        let mut fingerprint = String::new();
        for path in dataset.shards() {
            let (own_pieces, [training, held_out]) =
                match cut_up(dataset, path, shards.len(), config) {
                    Err(damage @ Error::Input { .. }) => {
                        on_damage(damage)?;
                        continue;
                    }
                    other => other?,
                };
            fingerprint += &read::fingerprint(path)?;
            fingerprint = inarow_base::fingerprint(fingerprint.as_bytes());
            shards.push(path.clone());
            pieces.extend(own_pieces);
            training_positions += training;
            validation_positions += held_out;
        }
        let rules = dataset.rules().filter(|_| training_positions > 0);
        let rules =
            rules.ok_or_else(|| Error::failed("the data holds no positions to train on"))?;
        Ok(Index { rules, training_positions, validation_positions, fingerprint, shards, pieces })
    }

    pub fn has_games(&self, labels: Labels) -> bool {
        self.pieces.iter().any(|piece| piece.has_games[labels as usize])
    }

    /// The pieces in this epoch's order, in loads of about equal size that each fit the budget.
    pub fn loads(&self, config: &Config, epoch: u64) -> Vec<Vec<Piece>> {
        let mut pieces = self.pieces.clone();
        pieces.shuffle(&mut seed::stream("pieces", &[config.seed, epoch]));
        let total: usize = pieces.iter().map(|piece| piece.bytes).sum();
        let budget = config.memory_mb << 20;
        let even_share = total.div_ceil(total.div_ceil(budget).max(1));
        let mut loads = Vec::<Vec<Piece>>::new();
        let mut bytes = 0;
        for piece in pieces {
            match loads.last_mut() {
                Some(load) if bytes < even_share && bytes + piece.bytes <= budget => {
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

    /// The games of `load` that are on one side.
    pub fn read(
        &self,
        load: &[Piece],
        side: Side,
        config: &Config,
        cancel: &Cancel,
    ) -> Result<ReplayBuffer> {
        let mut buffer = ReplayBuffer::default();
        for piece in load {
            cancel.check()?;
            let path = &self.shards[piece.shard];
            let mut reader = ShardReader::open(path)?;
            reader.skip_games(piece.first_game)?;
            for record in reader.take(piece.games) {
                let record = record?;
                if record.rules != self.rules {
                    return Err(Error::in_file(path, "changed during training"));
                }
                if side_of(&record, config) == side {
                    let is_new = record.is_relabelled();
                    let mix = if is_new { config.relabelled_mix } else { config.train.value_mix };
                    buffer.add(&record, mix);
                }
            }
        }
        Ok(buffer)
    }
}
