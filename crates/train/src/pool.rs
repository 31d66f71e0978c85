//! Training positions in memory. They are kept as moves, and encoded when a batch is made.

use inarow_data::GameRecord;
use inarow_game::{Cell, Outcome, Player};

#[derive(Clone, Copy)]
struct Entry {
    game_start: u32,
    policy_start: u32,
    ply: u16,
    policy_length: u16,
    value: f32,
    draw: f32,
    is_settled: bool,
}

pub(crate) struct Sample<'a> {
    pub moves: &'a [Cell],
    pub policy: &'a [(Cell, f32)],
    /// The chances of a win, a draw and a loss to learn.
    pub wdl: [f32; 3],
    /// Whether the search had proven the result.
    pub is_settled: bool,
}

/// Positions of one game, with their targets.
#[derive(Default)]
pub struct Pool {
    moves: Vec<Cell>,
    policies: Vec<(Cell, f32)>,
    entries: Vec<Entry>,
}

impl Pool {
    /// The memory that `record` takes in a pool, with its places in a shuffled order.
    pub(crate) fn bytes_for(record: &GameRecord) -> usize {
        let position = |(_, search): (_, &inarow_data::Search)| {
            size_of::<Entry>() + size_of::<usize>() + size_of_val(&search.policy[..])
        };
        size_of_val(&record.moves[..]) + record.positions().map(position).sum::<usize>()
    }

    /// Value targets run backwards from the result, taking `value_mix` of each search's value.
    pub fn add(&mut self, record: &GameRecord, value_mix: f64) {
        let game_start = self.moves.len() as u32;
        self.moves.extend_from_slice(&record.moves);
        let mut value = record.outcome.value_for(Player::at_ply(record.moves.len()));
        for (offset, search) in record.searches.iter().enumerate().rev() {
            value = search
                .value
                .map_or(-value, |searched| -value + value_mix as f32 * (searched + value));
            if !search.policy.is_empty() {
                self.entries.push(Entry {
                    game_start,
                    policy_start: self.policies.len() as u32,
                    ply: (record.start() + offset) as u16,
                    policy_length: search.policy.len() as u16,
                    value,
                    is_settled: search.value
                        == Some(record.outcome.value_for(Player::at_ply(record.start() + offset))),
                    draw: if record.outcome == Outcome::Draw { 1.0 - value.abs() } else { 0.0 },
                });
                self.policies.extend_from_slice(&search.policy);
            }
        }
    }

    /// Adds the positions of `other` after its own.
    pub fn append(&mut self, other: &Pool) {
        let (moves, policies) = (self.moves.len() as u32, self.policies.len() as u32);
        let moved = |entry: &Entry| Entry {
            game_start: entry.game_start + moves,
            policy_start: entry.policy_start + policies,
            ..*entry
        };
        self.entries.extend(other.entries.iter().map(moved));
        self.moves.extend_from_slice(&other.moves);
        self.policies.extend_from_slice(&other.policies);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Empties it, and keeps the memory for the next load.
    pub(crate) fn clear(&mut self) {
        self.moves.clear();
        self.policies.clear();
        self.entries.clear();
    }

    pub(crate) fn sample(&self, index: usize) -> Sample<'_> {
        let Entry { game_start, policy_start, ply, policy_length, value, draw, is_settled } =
            self.entries[index];
        Sample {
            moves: &self.moves[game_start as usize..][..ply.into()],
            policy: &self.policies[policy_start as usize..][..policy_length.into()],
            wdl: [(1.0 - draw + value) / 2.0, draw, (1.0 - draw - value) / 2.0],
            is_settled,
        }
    }
}

#[cfg(test)]
mod tests {
    use inarow_game::{Position, Rules};

    use super::*;

    #[test]
    fn value_targets_run_back_from_the_result() {
        let end = Position::from_notation(Rules::CONNECT4, "1212121").unwrap();
        let mut record = GameRecord::from_moves(&end, 4, Outcome::Draw, "");
        record.searches[1].value = Some(0.0);
        let mut pool = Pool::default();
        pool.add(&record, 0.25);
        let targets: Vec<_> =
            (0..pool.len()).map(|i| (pool.sample(i).moves.len(), pool.sample(i).wdl)).collect();
        assert_eq!(
            targets,
            [(6, [1.0, 0.0, 0.0]), (5, [0.125, 0.0, 0.875]), (4, [0.875, 0.0, 0.125])]
        );

        // Only a search that saw the true result has settled its position.
        (record.searches[0].value, record.searches[2].value) = (Some(-1.0), Some(1.0));
        pool.clear();
        pool.add(&record, 0.25);
        assert_eq!([0, 1, 2].map(|index| pool.sample(index).is_settled), [true, false, false]);
    }
}
