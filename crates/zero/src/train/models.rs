//! From a checkpoint to what a search asks.

use crate::replay::{Encoder, Encoding, Input};
use inarow_base::{Error, Result};
use inarow_game::{Cell, Position};
use inarow_net::{Cost, Wdl};
use inarow_search::{Batching, EvalError, Evaluation, Evaluator, Evaluators};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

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

    /// Of an evaluation. Without it, a run counts no flops.
    fn cost(&self, _checkpoint: &[u8]) -> Result<Option<Cost>> {
        Ok(None)
    }

    /// The same of the net that trains beside it as its teacher, if there is one.
    #[doc(hidden)]
    fn cost_of_teacher(&self, _checkpoint: &[u8]) -> Result<Cost> {
        Ok(Cost::default())
    }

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
    /// The chances of a draw, where the net gives them.
    pub draws: Array1<Option<f32>>,
}

impl Answers {
    pub fn new(logits: Array2<f32>, values: Array1<f32>) -> Answers {
        Answers { logits, draws: values.mapv(|_| None), values }
    }

    /// From a net's `outputs` for the value, in rows of one value or of three logits.
    #[doc(hidden)]
    pub fn from_outputs(logits: Array2<f32>, outputs: ArrayView2<f32>) -> Answers {
        let read = |row: ArrayView1<f32>| match row.len() {
            3 => {
                let wdl @ Wdl([_, draw, _]) = Wdl::from_logits([row[0], row[1], row[2]]);
                (wdl.value(), Some(draw))
            }
            _ => (row[0], None),
        };
        let (values, draws): (Vec<_>, Vec<_>) = outputs.outer_iter().map(read).unzip();
        Answers { logits, values: values.into(), draws: draws.into() }
    }

    pub(super) fn select(&self, rows: &[usize]) -> Answers {
        let Answers { logits, values, draws } = self;
        let axis = Axis(0);
        Answers {
            logits: logits.select(axis, rows),
            values: values.select(axis, rows),
            draws: draws.select(axis, rows),
        }
    }

    pub(super) fn none(cells: usize) -> Answers {
        Answers::new(Array2::zeros((0, cells)), Array1::zeros(0))
    }

    pub(super) fn append(&mut self, more: &Answers) {
        self.logits.append(Axis(0), more.logits.view()).expect("their shape has been checked");
        self.values.append(Axis(0), more.values.view()).expect("there is one axis");
        self.draws.append(Axis(0), more.draws.view()).expect("there is one axis");
    }

    pub(super) fn check_shape(&self, positions: usize, cells: usize) -> Result<()> {
        if self.logits.dim() == (positions, cells)
            && [self.values.len(), self.draws.len()] == [positions; 2]
        {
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
    pub fn for_leaves(&self, first_row: usize, leaves: &[(&Position, &[Cell])]) -> Vec<Evaluation> {
        let of_row = |(row, (_, moves)): (usize, &(_, &[Cell]))| Evaluation {
            value: self.values[row],
            draw: self.draws[row],
            logits: self.logits_of(row, moves),
        };
        (first_row..).zip(leaves).map(of_row).collect()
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
        Ok(self.evaluate_with_draw(position, moves, logits)?.0)
    }

    fn evaluate_with_draw(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<(f32, Option<f32>), EvalError> {
        let mut encoder = Encoder::new(position.rules(), self.0.encoding());
        encoder.push(position);
        let answers = Answers::ask(&mut self.0, encoder)?;
        logits.copy_from_slice(&answers.logits_of(0, moves));
        Ok((answers.values[0], answers.draws[0]))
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
