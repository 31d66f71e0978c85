//! Training positions with their targets, as arrays.

use inarow_game::{Player, Position, Rules};
use ndarray::{Array1, Array2, ArrayView4, aview1};

use crate::replay::auxiliary::{self, Auxiliary, Future};
use crate::replay::input::{Encoder, Encoding, Input, LineInput};
use crate::replay::sampler::Pick;

/// How a trainer wants the positions of a step.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Form {
    pub encoding: Encoding,
    /// They come in this many batches, to be worked on side by side.
    pub parts: usize,
    /// For a line net that reads planes: its lines and its auxiliary targets come beside them.
    #[doc(hidden)]
    pub with_lines: bool,
}

impl Form {
    pub fn new(encoding: Encoding, parts: usize) -> Form {
        Form { encoding, parts, with_lines: false }
    }
}

/// Each array has a row for each position. A cell's column is `y * width + x`, and everything is
/// from the view of the side to move.
#[derive(Clone)]
#[non_exhaustive]
pub struct Batch {
    pub input: Input,
    /// By cell.
    pub legal: Array2<bool>,
    /// The search's probabilities, by cell.
    pub policy: Array2<f32>,
    /// The chances of a win, a draw and a loss.
    pub wdl: Array2<f32>,
    /// By cell, when the game ended: 1 for an own stone, -1 for an opposing one, and else 0.
    pub final_board: Array2<i8>,
    /// The moves of both sides until the game ended.
    pub plies_left: Array1<i32>,
    /// The cell of the opponent's next move, or -1 where the game ended before it.
    pub reply: Array1<i64>,
    /// The game's result: 1, 0 or -1.
    pub result: Array1<f32>,
    /// The search's value, or NaN where it gave none.
    pub search_value: Array1<f32>,
    /// The game's number in its run or its dataset.
    pub game: Array1<i64>,
    /// The moves that led to the position.
    pub ply: Array1<i32>,
    /// For the built-in line net.
    #[doc(hidden)]
    pub auxiliary: Vec<Auxiliary>,
    #[doc(hidden)]
    pub lines: Option<Box<LineInput>>,
    /// A user's targets, as the game was played. With them comes, for each cell of the turned
    /// board, the cell that it was.
    #[doc(hidden)]
    pub own: Option<(Array2<f32>, Array2<u16>)>,
}

fn own_targets(rules: Rules, picks: &[Pick]) -> Option<(Array2<f32>, Array2<u16>)> {
    let of_row = |row: usize| picks[row].buffer.sample(picks[row].index).own;
    if picks.is_empty() || of_row(0).is_empty() {
        return None;
    }
    let mut numbers = Array2::zeros((picks.len(), of_row(0).len()));
    let mut sources = Array2::zeros((picks.len(), rules.cell_count()));
    for (row, pick) in picks.iter().enumerate() {
        numbers.row_mut(row).assign(&aview1(of_row(row)));
        for cell in rules.cells() {
            sources[(row, pick.symmetry.apply(rules, cell).index())] = cell.index() as u16;
        }
    }
    Some((numbers, sources))
}

impl Batch {
    #[doc(hidden)]
    pub fn new(rules: Rules, picks: &[Pick], encoding: Encoding) -> Batch {
        Batch::in_form(rules, picks, Form::new(encoding, 1))
    }

    fn in_form(rules: Rules, picks: &[Pick], form: Form) -> Batch {
        let rows = picks.len();
        let by_cell = (rows, rules.cell_count());
        let mut encoder = Encoder::new(rules, form.encoding);
        let mut lines = form.with_lines.then(|| Encoder::new(rules, Encoding::Lines));
        let mut legal = Array2::from_elem(by_cell, false);
        let mut policy = Array2::zeros(by_cell);
        let mut wdl = Array2::zeros((rows, 3));
        let mut final_board = Array2::zeros(by_cell);
        let mut plies_left = Array1::zeros(rows);
        let mut reply = Array1::from_elem(rows, -1);
        let mut futures = Vec::with_capacity(rows);
        let empty_board = Position::new(rules);
        for (row, pick) in picks.iter().enumerate() {
            let sample = pick.buffer.sample(pick.index);
            let ply = usize::from(sample.row.ply);
            let turned = |&cell| pick.symmetry.apply(rules, cell);
            let game: Vec<_> = sample.game.iter().map(turned).collect();

            let mut position = empty_board.clone();
            game[..ply].iter().for_each(|&cell| position.play_unchecked(cell));
            encoder.push(&position);
            lines.iter_mut().for_each(|lines| lines.push(&position));
            position.legal_moves().for_each(|cell| legal[(row, cell.index())] = true);

            for (cell, weight) in sample.policy {
                policy[(row, turned(cell).index())] = *weight;
            }
            wdl.row_mut(row).assign(&aview1(&sample.row.wdl));
            for (ply, cell) in game.iter().enumerate() {
                let is_own = Player::at_ply(ply) == position.mover();
                final_board[(row, cell.index())] = if is_own { 1 } else { -1 };
            }
            plies_left[row] = (game.len() - ply) as i32;
            if let Some(cell) = game.get(ply + 1) {
                reply[row] = cell.index() as i64;
            }
            futures.push(Future {
                game,
                ply,
                is_in_winning_line: sample.is_in_winning_line,
                near_value: sample.row.near_value,
            });
        }
        let input = encoder.finish();
        let lines = lines.map(Encoder::into_lines);
        let auxiliary = match (&input, &lines) {
            (Input::Lines(lines), _) | (_, Some(lines)) => {
                auxiliary::targets(rules, &futures, lines.places.view())
            }
            _ => Vec::new(),
        };
        let facts = || picks.iter().map(|pick| pick.buffer.sample(pick.index).row);
        Batch {
            input,
            legal,
            policy,
            wdl,
            final_board,
            plies_left,
            reply,
            result: facts().map(|row| row.result).collect(),
            search_value: facts().map(|row| row.search_value).collect(),
            game: facts().map(|row| row.game_number as i64).collect(),
            ply: facts().map(|row| i32::from(row.ply)).collect(),
            auxiliary,
            lines,
            own: own_targets(rules, picks),
        }
    }

    /// The picks in order, shared among the form's parts.
    #[doc(hidden)]
    pub fn parts(rules: Rules, picks: &[Pick], form: Form) -> Vec<Batch> {
        let each = picks.len().div_ceil(form.parts.max(1)).max(1);
        picks.chunks(each).map(|picks| Batch::in_form(rules, picks, form)).collect()
    }

    pub fn len(&self) -> usize {
        self.wdl.nrows()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// By position, plane, row and column, unless the encoding is a line net's.
    pub fn planes(&self) -> Option<ArrayView4<'_, u8>> {
        self.input.planes()
    }
}

#[cfg(test)]
mod tests {
    use inarow_base::seed;
    use inarow_data::GameRecord;
    use inarow_game::Outcome;
    use inarow_net::planes;
    use ndarray::Axis;

    use super::*;
    use crate::replay::{ReplayBuffer, Sampler};

    #[test]
    fn every_target_is_turned_with_its_position() {
        let rules = Rules::GOMOKU;
        let end = Position::from_notation(rules, "c2a9d3a11e4b7f5a5g6").unwrap();
        let record = GameRecord::from_moves(&end, 0, Outcome::Draw, "");
        let buffer = ReplayBuffer::of_game(&record, 0.0);
        let sampler = Sampler::new(vec![&buffer], 1.0).unwrap();
        let picks = sampler.draw(rules, 60, &mut seed::stream("test", &[]));
        let batch = Batch::new(rules, &picks, Encoding::Planes);
        let channels_last = Batch::new(rules, &picks, Encoding::PlanesChannelsLast);
        assert_eq!(batch.planes(), channels_last.planes());
        for (row, pick) in picks.iter().enumerate() {
            let game: Vec<_> =
                end.moves().iter().map(|&cell| pick.symmetry.apply(rules, cell)).collect();
            let ply = game.len() - batch.plies_left[row] as usize;
            let position = Position::from_moves(rules, &game[..ply]).unwrap();
            let own_planes = batch.planes().unwrap().index_axis_move(Axis(0), row);
            assert_eq!(own_planes.as_slice().unwrap(), planes::encode_planar(&position));
            assert_eq!(batch.policy[(row, game[ply].index())], 1.0);
            assert_eq!(batch.final_board[(row, game[ply].index())], 1);
            assert_eq!(batch.legal.row(row).iter().filter(|&&legal| legal).count(), 225 - ply);
            match usize::try_from(batch.reply[row]) {
                Ok(cell) => {
                    assert_eq!((cell, batch.final_board[(row, cell)]), (game[ply + 1].index(), -1))
                }
                Err(_) => assert_eq!(ply + 1, game.len()),
            }
        }
    }
}
