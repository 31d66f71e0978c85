//! From a checkpoint to what a search asks.

use crate::replay::{Encoder, Encoding, Input};
use inarow_base::{Error, Result};
use inarow_game::{Cell, Position};
use inarow_search::{Batching, EvalError, Evaluator, Evaluators};
use ndarray::{Array1, Array2, Axis};

/// How far rounding may take a value past -1 or 1.
const ROUNDING: f32 = 1e-4;

/// Reads the checkpoints that a [`Trainer`](crate::train::Trainer) writes.
pub trait ModelSource: Send + Sync {
    /// The ending of the checkpoints' file names.
    fn extension(&self) -> &str {
        "safetensors"
    }

    /// For rating, and for self-play with one game on each thread. An answer must depend on its
    /// position alone.
    fn evaluators(&self, checkpoint: &[u8]) -> Result<Evaluators>;

    /// For rating a net that is slow on one position at a time.
    fn batching(&self, _checkpoint: &[u8]) -> Result<Option<Batching>> {
        Ok(None)
    }

    /// For self-play with `batch` games in flight on each of `threads`. The threads share these
    /// nets: a GPU needs one, which then gets the positions of several threads together, and a CPU
    /// one for each thread.
    fn batch_nets(
        &self,
        _checkpoint: &[u8],
        _batch: usize,
        _threads: usize,
    ) -> Result<Vec<Box<dyn BatchNet>>> {
        Err(Error::usage("this net cannot play in batches; set selfplay.batch=0"))
    }
}

/// A net that judges many positions at once.
pub trait BatchNet: Send {
    fn encoding(&self) -> Encoding {
        Encoding::Planes
    }

    fn forward(&mut self, input: &Input) -> Result<Answers>;
}

/// A net's outputs, with a row for each position.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answers {
    /// The policy's logits, by cell.
    pub logits: Array2<f32>,
    /// From -1 to 1, for the side to move.
    pub values: Array1<f32>,
}

impl Answers {
    pub fn new(logits: Array2<f32>, values: Array1<f32>) -> Answers {
        Answers { logits, values }
    }

    pub(super) fn none(cells: usize) -> Answers {
        Answers::new(Array2::zeros((0, cells)), Array1::zeros(0))
    }

    pub(super) fn append(&mut self, more: &Answers) {
        self.logits.append(Axis(0), more.logits.view()).expect("their shape has been checked");
        self.values.append(Axis(0), more.values.view()).expect("there is one axis");
    }

    pub(super) fn check_shape(&self, positions: usize, cells: usize) -> Result<()> {
        if self.logits.dim() == (positions, cells) && self.values.len() == positions {
            return Ok(());
        }
        Err(Error::failed(format!(
            "the net gave {:?} logits and {} values, for {positions} positions of {cells} cells",
            self.logits.shape(),
            self.values.len(),
        )))
    }

    /// What `net` answers to the positions of `encoder`, checked for its shape and its values.
    #[doc(hidden)]
    pub fn ask(net: &mut dyn BatchNet, encoder: Encoder) -> Result<Answers> {
        let (positions, cells) = (encoder.count(), encoder.rules().cell_count());
        let answers = net.forward(&encoder.finish())?;
        answers.check_shape(positions, cells)?;
        match answers.values.iter().find(|value| value.is_nan() || value.abs() > 1.0 + ROUNDING) {
            None => Ok(answers),
            Some(value) => Err(Error::usage(format!(
                "the net gave a value of {value}, which must be from -1 to 1; end it with tanh, or give three logits for a win, a draw and a loss"
            ))),
        }
    }

    fn logits_of(&self, row: usize, moves: &[Cell]) -> Vec<f32> {
        moves.iter().map(|cell| self.logits[(row, cell.index())]).collect()
    }

    /// What a `BatchEvaluator` gives for `leaves`, whose answers begin at `first_row`.
    #[doc(hidden)]
    pub fn for_leaves(
        &self,
        first_row: usize,
        leaves: &[(&Position, &[Cell])],
    ) -> Vec<(f32, Vec<f32>)> {
        let rows = (first_row..).zip(leaves);
        rows.map(|(row, (_, moves))| (self.values[row], self.logits_of(row, moves))).collect()
    }
}

/// A [`BatchNet`] as an `Evaluator`.
pub struct OneAtATime<N>(pub N);

impl<N: BatchNet> Evaluator for OneAtATime<N> {
    fn evaluate(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        let mut encoder = Encoder::new(position.rules(), self.0.encoding());
        encoder.push(position);
        let answers = Answers::ask(&mut self.0, encoder)?;
        logits.copy_from_slice(&answers.logits_of(0, moves));
        Ok(answers.values[0])
    }
}

#[cfg(test)]
mod tests {
    use inarow_game::Rules;

    use super::*;

    struct Says(f32);

    impl BatchNet for Says {
        fn forward(&mut self, _: &Input) -> Result<Answers> {
            Ok(Answers::new(Array2::zeros((1, 9)), ndarray::array![self.0]))
        }
    }

    #[test]
    fn a_value_out_of_range_is_an_error() {
        let board = Position::new(Rules::TICTACTOE);
        let ask = |value| OneAtATime(Says(value)).evaluate(&board, &[], &mut []).ok();
        assert_eq!([-1.0, 1.0].map(ask), [-1.0, 1.0].map(Some));
        assert_eq!([7.0, -1.01, f32::NAN, f32::INFINITY].map(ask), [None; 4]);
    }
}
