//! Training positions in memory. They are kept as moves, and encoded when a batch is made.

use inarow_data::{GameRecord, Search};
use inarow_game::{Cell, Player, Position};
use ndarray::{Array, Array1, Array2, ArrayView1, Axis, RemoveAxis, s};

use crate::replay::targets::wdl_targets;

/// What a memory budget counts for a position, and for each move of its policy. They decide how a
/// dataset is cut up and shuffled, so a stored training needs them to stay as they are.
const BUDGETED_POSITION_BYTES: usize = 32;
const BUDGETED_POLICY_BYTES: usize = 8;

/// The `value_mix` of a second value target, which so rests on the searches of the next few moves.
const NEAR_VALUE_MIX: f32 = 0.35;

/// Positions from games of one kind, with their targets.
pub struct ReplayBuffer {
    /// The games, back to back.
    moves: Array1<Cell>,
    is_in_winning_line: Array1<bool>,
    /// The search policies, back to back.
    policy_cells: Array1<Cell>,
    policy_weights: Array1<f32>,
    // The rest have a row for each position.
    spans: Array1<Spans>,
    wdl: Array2<f32>,
    near_value: Array1<f32>,
    is_settled: Array1<bool>,
}

/// Where a position's game and policy lie.
#[derive(Clone, Copy)]
struct Spans {
    game_start: u32,
    policy_start: u32,
    game_length: u16,
    policy_length: u16,
    ply: u16,
}

pub(crate) struct Sample<'a> {
    /// The whole game, of which `ply` moves lead to this position.
    pub game: ArrayView1<'a, Cell>,
    pub is_in_winning_line: ArrayView1<'a, bool>,
    pub ply: usize,
    pub policy_cells: ArrayView1<'a, Cell>,
    pub policy_weights: ArrayView1<'a, f32>,
    pub wdl: ArrayView1<'a, f32>,
    pub near_value: f32,
}

impl Default for ReplayBuffer {
    fn default() -> ReplayBuffer {
        ReplayBuffer {
            moves: Array1::from(Vec::new()),
            is_in_winning_line: Array1::from(Vec::new()),
            policy_cells: Array1::from(Vec::new()),
            policy_weights: Array1::zeros(0),
            spans: Array1::from(Vec::new()),
            wdl: Array2::zeros((0, 3)),
            near_value: Array1::zeros(0),
            is_settled: Array1::from(Vec::new()),
        }
    }
}

fn append_rows<T: Clone, D: RemoveAxis>(array: &mut Array<T, D>, rows: &Array<T, D>) {
    array.append(Axis(0), rows.view()).expect("the rows of a column have one shape");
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
        let winning_line = end.map(|end| end.winning_line()).unwrap_or_default();
        let mut policies = Vec::<(Cell, f32)>::new();
        let mut spans = Vec::new();
        let mut wdl = Vec::new();
        let mut near_value = Vec::new();
        let mut is_settled = Vec::new();
        for (offset, search) in record.searches.iter().enumerate().rev() {
            if search.policy.is_empty() {
                continue;
            }
            let ply = record.start() + offset;
            spans.push(Spans {
                game_start: 0,
                policy_start: policies.len() as u32,
                game_length: record.moves.len() as u16,
                policy_length: search.policy.len() as u16,
                ply: ply as u16,
            });
            policies.extend_from_slice(&search.policy);
            wdl.push(targets[offset]);
            let [win, _, loss] = near_targets[offset];
            near_value.push(win - loss);
            let result = record.outcome.value_for(Player::at_ply(ply));
            is_settled.push(search.value == Some(result));
        }
        ReplayBuffer {
            moves: record.moves.clone().into(),
            is_in_winning_line: record.moves.iter().map(|at| winning_line.contains(at)).collect(),
            policy_cells: policies.iter().map(|&(cell, _)| cell).collect(),
            policy_weights: policies.iter().map(|&(_, weight)| weight).collect(),
            spans: spans.into(),
            wdl: wdl.into(),
            near_value: near_value.into(),
            is_settled: is_settled.into(),
        }
    }

    /// Value targets run backwards from the result, taking `value_mix` of each search's value.
    pub fn add(&mut self, record: &GameRecord, value_mix: f64) {
        self.append(&ReplayBuffer::of_game(record, value_mix));
    }

    /// Adds the positions of `other` after its own.
    pub fn append(&mut self, other: &ReplayBuffer) {
        let moved = other.spans.mapv(|spans| Spans {
            game_start: spans.game_start + self.moves.len() as u32,
            policy_start: spans.policy_start + self.policy_cells.len() as u32,
            ..spans
        });
        append_rows(&mut self.spans, &moved);
        append_rows(&mut self.moves, &other.moves);
        append_rows(&mut self.is_in_winning_line, &other.is_in_winning_line);
        append_rows(&mut self.policy_cells, &other.policy_cells);
        append_rows(&mut self.policy_weights, &other.policy_weights);
        append_rows(&mut self.wdl, &other.wdl);
        append_rows(&mut self.near_value, &other.near_value);
        append_rows(&mut self.is_settled, &other.is_settled);
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Whether the search had proven the result.
    pub(crate) fn is_settled(&self, index: usize) -> bool {
        self.is_settled[index]
    }

    pub(crate) fn sample(&self, index: usize) -> Sample<'_> {
        let spans = self.spans[index];
        let span = |start: u32, length: u16| start as usize..start as usize + usize::from(length);
        let game = span(spans.game_start, spans.game_length);
        let policy = span(spans.policy_start, spans.policy_length);
        Sample {
            game: self.moves.slice(s![game.clone()]),
            is_in_winning_line: self.is_in_winning_line.slice(s![game]),
            ply: spans.ply.into(),
            policy_cells: self.policy_cells.slice(s![policy.clone()]),
            policy_weights: self.policy_weights.slice(s![policy]),
            wdl: self.wdl.row(index),
            near_value: self.near_value[index],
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
        assert_eq!([0, 1, 2].map(|index| buffer.sample(index).ply), [6, 5, 4]);
        assert_eq!(
            buffer.wdl,
            ndarray::array![[1.0, 0.0, 0.0], [0.125, 0.0, 0.875], [0.875, 0.0, 0.125]]
        );

        // Only a search that saw the true result has settled its position.
        record.searches[0].value = Some(-1.0);
        record.searches[2].value = Some(1.0);
        let buffer = ReplayBuffer::of_game(&record, 0.25);
        assert_eq!(buffer.is_settled.to_vec(), [true, false, false]);
    }
}
