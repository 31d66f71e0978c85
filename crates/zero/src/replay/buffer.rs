//! Training positions in memory. They are kept as moves, and encoded when a batch is made.

use inarow_data::{GameRecord, Search};
use inarow_game::{Cell, Player, Position};

use crate::replay::own_targets::GameTargets;
use crate::replay::targets::wdl_targets;

/// What a memory budget counts for a position, and for each move of its policy. They decide how a
/// dataset is cut up and shuffled, so a stored training needs them to stay as they are.
const BUDGETED_POSITION_BYTES: usize = 32;
const BUDGETED_POLICY_BYTES: usize = 8;

/// The `value_mix` of a second value target, which so rests on the searches of the next few moves.
const NEAR_VALUE_MIX: f32 = 0.35;

/// Positions from games of one kind, with their targets.
#[derive(Default)]
pub struct ReplayBuffer {
    /// The games, back to back.
    moves: Vec<Cell>,
    is_in_winning_line: Vec<bool>,
    /// The search policies, back to back.
    policies: Vec<(Cell, f32)>,
    rows: Vec<Row>,
    /// The targets of a user's own, row after row, and any weights that came with them.
    own: Vec<f32>,
    pub(super) weights: Vec<f32>,
}

/// A position: where its game and its policy lie, and its other targets.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    game_start: u32,
    policy_start: u32,
    game_length: u16,
    policy_length: u16,
    /// So many moves of the game lead to it.
    pub ply: u16,
    /// Whether the move is forced, or this side's search had proven the result a move earlier.
    pub is_settled: bool,
    /// Those of its search.
    pub evaluations: u32,
    pub wdl: [f32; 3],
    pub near_value: f32,
    /// For the side to move. The search's value is NaN where there is none.
    pub result: f32,
    pub search_value: f32,
    pub game_number: u64,
}

pub(crate) struct Sample<'a> {
    pub row: Row,
    pub game: &'a [Cell],
    pub is_in_winning_line: &'a [bool],
    pub policy: &'a [(Cell, f32)],
    pub own: &'a [f32],
}

impl ReplayBuffer {
    /// The memory that `record` takes in a buffer, with its places in a shuffled order.
    #[doc(hidden)]
    pub fn bytes_for(record: &GameRecord) -> usize {
        let of_position = |(_, search): (_, &Search)| {
            BUDGETED_POSITION_BYTES + BUDGETED_POLICY_BYTES * search.policy.len()
        };
        size_of_val(&record.moves[..]) + record.positions().map(of_position).sum::<usize>()
    }

    /// The searched positions of one game, from its end to its start.
    pub(crate) fn of_game(record: &GameRecord, value_mix: f64) -> ReplayBuffer {
        let targets = wdl_targets(record, value_mix as f32);
        let near_targets = wdl_targets(record, NEAR_VALUE_MIX);
        let end = Position::from_moves(record.rules, &record.moves);
        let mut position = end.unwrap_or_else(|_| Position::new(record.rules));
        let winning_line = position.winning_line();
        let is_proven = |offset: usize| {
            let result = record.outcome.value_for(Player::at_ply(record.start() + offset));
            record.searches[offset].value == Some(result)
        };
        let mut policies = Vec::new();
        let mut rows = Vec::new();
        for (offset, search) in record.searches.iter().enumerate().rev() {
            if search.policy.is_empty() {
                continue;
            }
            let ply = record.start() + offset;
            position.rewind(ply);
            let is_forced = Player::BOTH.into_iter().any(|side| position.can_win_at_once(side));
            // Where a proof begins, the net has the most to learn.
            let was_proven_before = offset >= 2 && is_proven(offset - 2);
            let [near_win, _, near_loss] = near_targets[offset];
            rows.push(Row {
                game_start: 0,
                policy_start: policies.len() as u32,
                game_length: record.moves.len() as u16,
                policy_length: search.policy.len() as u16,
                ply: ply as u16,
                is_settled: is_forced || (is_proven(offset) && was_proven_before),
                evaluations: search.evaluations,
                wdl: targets[offset],
                near_value: near_win - near_loss,
                result: record.outcome.value_for(Player::at_ply(ply)),
                search_value: search.value.unwrap_or(f32::NAN),
                game_number: record.number,
            });
            policies.extend_from_slice(&search.policy);
        }
        let is_in_winning_line = record.moves.iter().map(|at| winning_line.contains(at)).collect();
        let moves = record.moves.clone();
        ReplayBuffer { moves, is_in_winning_line, policies, rows, ..ReplayBuffer::default() }
    }

    /// For the buffer of one game, which was searched from the ply `start` on.
    pub(super) fn add_own(&mut self, targets: &GameTargets, start: usize) {
        for row in &self.rows {
            let offset = usize::from(row.ply) - start;
            self.own.extend(targets.numbers.row(offset));
            self.weights.extend(targets.weights.as_ref().map(|weights| weights[offset]));
        }
    }

    /// Value targets run backwards from the result, taking `value_mix` of each search's value.
    pub fn add(&mut self, record: &GameRecord, value_mix: f64) {
        self.append(&ReplayBuffer::of_game(record, value_mix));
    }

    /// Adds the positions of `other` after its own.
    pub fn append(&mut self, other: &ReplayBuffer) {
        self.rows.extend(other.rows.iter().map(|row| Row {
            game_start: row.game_start + self.moves.len() as u32,
            policy_start: row.policy_start + self.policies.len() as u32,
            ..*row
        }));
        self.moves.extend(&other.moves);
        self.is_in_winning_line.extend(&other.is_in_winning_line);
        self.policies.extend(&other.policies);
        self.own.extend(&other.own);
        self.weights.extend(&other.weights);
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(crate) fn is_settled(&self, index: usize) -> bool {
        self.rows[index].is_settled
    }

    pub(crate) fn sample(&self, index: usize) -> Sample<'_> {
        let row = self.rows[index];
        let span = |start: u32, length: u16| start as usize..start as usize + usize::from(length);
        let own_columns = self.own.len() / self.rows.len();
        Sample {
            row,
            own: &self.own[index * own_columns..][..own_columns],
            game: &self.moves[span(row.game_start, row.game_length)],
            is_in_winning_line: &self.is_in_winning_line[span(row.game_start, row.game_length)],
            policy: &self.policies[span(row.policy_start, row.policy_length)],
        }
    }
}

#[cfg(test)]
mod tests {
    use inarow_game::{Outcome, Position, Rules};

    use super::*;

    #[test]
    fn value_targets_run_back_from_the_result() {
        let end = Position::from_notation(Rules::CONNECT4, "1212121").unwrap();
        let mut record = GameRecord::from_moves(&end, 4, Outcome::Draw, "");
        record.searches[1].value = Some(0.0);
        let buffer = ReplayBuffer::of_game(&record, 0.25);
        assert_eq!([0, 1, 2].map(|index| buffer.rows[index].ply), [6, 5, 4]);
        assert_eq!(
            [0, 1, 2].map(|index| buffer.rows[index].wdl),
            [[1.0, 0.0, 0.0], [0.125, 0.0, 0.875], [0.875, 0.0, 0.125]]
        );
    }

    #[test]
    fn forced_moves_and_the_rest_of_a_proof_are_settled() {
        // Black makes an open three at ply 4, and an open four at ply 6.
        let end = Position::from_notation(Rules::GOMOKU, "h8a1i8a15j8o1k8g8l8").unwrap();
        let mut record = GameRecord::from_moves(&end, 2, Outcome::Draw, "");
        let settled_plies = |record: &GameRecord| {
            let rows = ReplayBuffer::of_game(record, 0.25).rows;
            rows.iter().filter(|row| row.is_settled).map(|row| row.ply).collect::<Vec<_>>()
        };
        assert_eq!(settled_plies(&record), [8, 7]);
        record.searches[4].value = Some(1.0);
        assert_eq!(settled_plies(&record), [8, 7]);
        record.searches[2].value = Some(1.0);
        assert_eq!(settled_plies(&record), [8, 7, 6]);
    }
}
