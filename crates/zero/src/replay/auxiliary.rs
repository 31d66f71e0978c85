//! Auxiliary targets: more to learn from a game than one policy and one value for each position.
//! Every target is a chance, from 0 to 1. Only the trainer has outputs for them.

use inarow_game::{Cell, Player, Rules};
use ndarray::{Array2, ArrayView1};

/// How fast "soon" fades with each ply, for a stone and for the end of the game.
const STONE_FADING: f32 = 0.85;
const END_FADING: f32 = 0.95;

const OF_A_CELL: usize = 2 * OfCell::ALL.len();

/// The columns of the head `cells`. Each comes twice: for the side to move, then for the other.
#[derive(Clone, Copy)]
enum OfCell {
    /// The side has a stone here when the game ends.
    Filled,
    FilledSoon,
    InWinningLine,
    /// The side's first move after the one that the policy is about.
    NextMove,
}

impl OfCell {
    const ALL: [OfCell; 4] =
        [OfCell::Filled, OfCell::FilledSoon, OfCell::InWinningLine, OfCell::NextMove];

    fn column(self, rules: Rules) -> Column {
        let (weight, usual_logit) = match self {
            // Without gravity most cells stay empty, and which ones do is mostly chance.
            OfCell::Filled => (if rules.gravity() { 0.15 } else { 0.0 }, -1.5),
            OfCell::FilledSoon => (0.35, -3.0),
            OfCell::InWinningLine => (0.15, -3.5),
            OfCell::NextMove => (0.3, -4.0),
        };
        Column { weight, usual_logit }
    }
}

/// How a trainer should treat one target.
#[derive(Clone, Copy)]
pub struct Column {
    /// Of its loss, beside the policy's.
    pub weight: f32,
    /// Added to the net's output, so that an output of 0 is already a fair guess.
    pub usual_logit: f32,
}

const WINS_SOON: Column = Column { weight: 0.5, usual_logit: -1.5 };
const NEAR_VALUE: Column = Column { weight: 1.0, usual_logit: 0.0 };

/// What one head should learn.
#[derive(Clone)]
pub struct Auxiliary {
    /// Its name in `Architecture::auxiliary_heads`.
    pub head: &'static str,
    /// A row for each cell in focus, or for each position.
    pub chances: Array2<f32>,
    pub columns: Vec<Column>,
}

/// A position within its game, as the batch has turned it.
pub(crate) struct Future<'a> {
    pub game: Vec<Cell>,
    pub ply: usize,
    /// For each move of the game.
    pub is_in_winning_line: &'a [bool],
    /// From -1 to 1, for the side to move.
    pub near_value: f32,
}

impl Future<'_> {
    /// 0 for the side to move, and 1 for the other.
    fn side_at(&self, ply: usize) -> usize {
        usize::from(Player::at_ply(ply) != Player::at_ply(self.ply))
    }

    /// For the cell that was filled at `ply`.
    fn of_cell(&self, ply: usize) -> [f32; OF_A_CELL] {
        let plies_ahead = ply.checked_sub(self.ply);
        let mut row = [0.0; OF_A_CELL];
        for target in OfCell::ALL {
            row[2 * target as usize + self.side_at(ply)] = match target {
                OfCell::Filled => 1.0,
                OfCell::FilledSoon => plies_ahead.map_or(0.0, |n| STONE_FADING.powi(n as i32)),
                OfCell::InWinningLine => f32::from(self.is_in_winning_line[ply]),
                OfCell::NextMove => f32::from(matches!(plies_ahead, Some(1 | 2))),
            };
        }
        row
    }

    /// Whether each side wins soon, and its share of the points as the next few searches saw it.
    fn of_position(&self) -> [f32; 4] {
        let last_ply = self.game.len() - 1;
        let mut wins_soon = [0.0; 2];
        if self.is_in_winning_line[last_ply] {
            let plies_left = self.game.len() - self.ply;
            wins_soon[self.side_at(last_ply)] = END_FADING.powi(plies_left as i32);
        }
        let own_points = (1.0 + self.near_value) / 2.0;
        [wins_soon[0], wins_soon[1], own_points, 1.0 - own_points]
    }
}

/// `places` has each cell in focus, as an index into one whole board after another.
pub(crate) fn targets(rules: Rules, futures: &[Future], places: ArrayView1<i64>) -> Vec<Auxiliary> {
    let cells = rules.cell_count();
    let mut filled_at = vec![None; futures.len() * cells];
    for (board, future) in filled_at.chunks_exact_mut(cells).zip(futures) {
        for (ply, cell) in (0_u16..).zip(&future.game) {
            board[cell.index()] = Some(ply);
        }
    }
    let of_place = |&place: &i64| match filled_at[place as usize] {
        Some(ply) => futures[place as usize / cells].of_cell(ply.into()),
        None => [0.0; OF_A_CELL],
    };
    vec![
        Auxiliary {
            head: "cells",
            chances: places.iter().map(of_place).collect::<Vec<_>>().into(),
            columns: OfCell::ALL.iter().flat_map(|target| [target.column(rules); 2]).collect(),
        },
        Auxiliary {
            head: "positions",
            chances: futures.iter().map(Future::of_position).collect::<Vec<_>>().into(),
            columns: vec![WINS_SOON, WINS_SOON, NEAR_VALUE, NEAR_VALUE],
        },
    ]
}

#[cfg(test)]
mod tests {
    use inarow_data::GameRecord;
    use inarow_game::{Outcome, Position};

    use super::*;
    use crate::replay::{Batch, Encoding, Input, Pick, ReplayBuffer};

    #[test]
    fn the_targets_tell_how_the_game_went_on() {
        let rules = Rules::GOMOKU;
        let end = Position::from_notation(rules, "h8h9i8i9j8j9k8g8l8").unwrap();
        let mut buffer = ReplayBuffer::default();
        buffer.add(&GameRecord::from_moves(&end, 5, Outcome::Draw, ""), 0.0);
        // A buffer runs from a game's end, so in this position White is about to play j9.
        let batch = Batch::new(rules, &[Pick::as_played(&buffer, 3)], Encoding::Lines);
        let (Input::Lines(input), [of_cells, of_positions]) = (&batch.input, &batch.auxiliary[..])
        else {
            panic!("a line net's batch has auxiliary targets");
        };
        let of_move = |ply: usize| {
            let place = end.moves()[ply].index() as i64;
            let row = input.places.iter().position(|&other| other == place).unwrap();
            of_cells.chances.row(row).to_vec()
        };
        assert_eq!(of_move(5), [1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(of_move(6), [0.0, 1.0, 0.0, 0.85, 0.0, 1.0, 0.0, 1.0]);
        assert_eq!(of_move(7), [1.0, 0.0, 0.85 * 0.85, 0.0, 0.0, 0.0, 1.0, 0.0]);
        let rounded = of_positions.chances.row(0).mapv(|chance| (chance * 1000.0).round());
        assert_eq!(rounded.to_vec(), [0.0, 815.0, 0.0, 1000.0]);
    }
}
