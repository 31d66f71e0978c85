//! From a checkpoint to what a search asks.

use crate::replay::{Encoder, Encoding, Input};
use inarow_base::{Error, Result};
use inarow_game::{Cell, Position};
use inarow_search::{Batching, EvalError, Evaluator, Evaluators};
use ndarray::{Array1, Array2};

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

    /// What `net` answers to the positions of `encoder`, checked for its shape.
    #[doc(hidden)]
    pub fn ask(net: &mut dyn BatchNet, encoder: Encoder) -> Result<Answers> {
        let wanted = (encoder.count(), encoder.rules().cell_count());
        let answers = net.forward(&encoder.finish())?;
        if answers.logits.dim() != wanted || answers.values.len() != wanted.0 {
            return Err(Error::failed(format!(
                "the net gave {:?} logits and {} values, for {} positions of {} cells",
                answers.logits.shape(),
                answers.values.len(),
                wanted.0,
                wanted.1
            )));
        }
        Ok(answers)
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
