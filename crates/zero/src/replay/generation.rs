//! One generation's games, read back from their shards.

use std::iter::Sum;
use std::path::Path;

use inarow_base::{Error, Result};
use inarow_data::parallel;
use inarow_data::{Dataset, GameRecord};
use inarow_game::{Outcome, Player, Rules};
use serde::{Deserialize, Serialize};

use crate::method::Method;
use crate::replay::buffer::ReplayBuffer;
use crate::selfplay::resignation_was_false;

/// Few enough for a buffer's 32-bit offsets on the largest board.
const GAMES_PER_BUFFER: usize = 16_384;

/// Totals of some games.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Played {
    pub games: u64,
    pub positions: u64,
    pub moves: u64,
    pub evaluations: u64,
    pub first_wins: u64,
    pub draws: u64,
    /// The games that were played out although a side would have resigned, and those of them that
    /// it did not lose.
    #[serde(default)]
    pub tested_resignations: u64,
    #[serde(default)]
    pub false_resignations: u64,
    /// Of their evaluations; 0 where the net's cost is not known.
    #[serde(default)]
    pub multiply_adds: f64,
    /// What they count for in a budget, with the training that they earn. That is known before
    /// the training is done, as self-play may run ahead of it.
    #[serde(default)]
    pub planned_flops: f64,
}

impl Played {
    fn of(record: &GameRecord, resign: f64) -> Played {
        let was_false = resignation_was_false(record, resign);
        Played {
            games: 1,
            positions: record.positions().count() as u64,
            moves: record.moves.len() as u64,
            evaluations: record.evaluations,
            first_wins: (record.outcome == Outcome::Win(Player::First)).into(),
            draws: (record.outcome == Outcome::Draw).into(),
            tested_resignations: was_false.is_some().into(),
            false_resignations: (was_false == Some(true)).into(),
            ..Played::default()
        }
    }

    pub fn total(all: &[Played]) -> Played {
        all.iter().copied().sum()
    }
}

impl Sum for Played {
    fn sum<I: Iterator<Item = Played>>(all: I) -> Played {
        all.fold(Played::default(), |sum, one| Played {
            games: sum.games + one.games,
            positions: sum.positions + one.positions,
            moves: sum.moves + one.moves,
            evaluations: sum.evaluations + one.evaluations,
            first_wins: sum.first_wins + one.first_wins,
            draws: sum.draws + one.draws,
            tested_resignations: sum.tested_resignations + one.tested_resignations,
            false_resignations: sum.false_resignations + one.false_resignations,
            multiply_adds: sum.multiply_adds + one.multiply_adds,
            planned_flops: sum.planned_flops + one.planned_flops,
        })
    }
}

/// What `keep` makes of each game, in the order of the games' numbers.
fn read_games<T: Send>(
    folder: &Path,
    rules: Rules,
    keep: impl Fn(GameRecord) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let dataset = Dataset::open(&[folder.to_owned()])?;
    let read_shard = |_: &mut (), shard: usize| {
        let path = &dataset.shards()[shard];
        let mut games = Vec::new();
        dataset.read_shard(path, |record| {
            if record.rules != rules {
                let cause = format!("holds {}, and the run plays {rules}", record.rules);
                return Err(Error::in_file(path, cause));
            }
            games.push((record.number, keep(record)?));
            Ok(())
        })?;
        Ok(games)
    };
    let shards = parallel::collect(dataset.shards().len(), || (), read_shard)?;
    let mut games: Vec<_> = shards.into_iter().flatten().collect();
    // What training draws must not depend on how the games were split into shards.
    games.sort_by_key(|&(number, _)| number);
    Ok(games.into_iter().map(|(_, game)| game).collect())
}

/// A dataset in memory, ready to be drawn from.
pub struct Games {
    pub played: Played,
    pub(crate) buffers: Vec<ReplayBuffer>,
}

impl Games {
    /// Reads on the current rayon pool. The games are numbered on from the `games_before` them.
    pub fn load(folder: &Path, method: &Method, games_before: u64) -> Result<Games> {
        let keep = |mut record: GameRecord| {
            let played = Played::of(&record, method.selfplay.resign);
            record.number += games_before;
            let mut buffer = ReplayBuffer::of_game(&record, method.train.value_mix);
            if let Some(targets) = method.given.targets.as_ref().filter(|_| !buffer.is_empty()) {
                buffer.add_own(&targets.of_game(&record)?, record.start());
            }
            Ok((played, buffer))
        };
        let games = read_games(folder, method.game, keep)?;
        let join = |games: &[(Played, ReplayBuffer)]| {
            let mut joined = ReplayBuffer::default();
            games.iter().for_each(|(_, buffer)| joined.append(buffer));
            joined
        };
        Ok(Games {
            played: games.iter().map(|&(played, _)| played).sum(),
            buffers: games.chunks(GAMES_PER_BUFFER).map(join).collect(),
        })
    }
}
