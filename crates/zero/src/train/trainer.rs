use std::collections::BTreeMap;

use crate::replay::{Batch, Encoding, Form};
use inarow_base::{Error, Result};
use inarow_net::{Architecture, Cost};

use crate::train::losses::Losses;

/// Free text about a checkpoint's origin, such as its `command` and `generation`.
pub type Notes = BTreeMap<String, String>;

/// A net in training, with its optimiser.
///
/// A run repeats exactly, and survives a kill, if the state that `save` gives and the batches that
/// follow decide everything that the trainer does.
pub trait Trainer: Send {
    /// For the report, such as `A net of 4 line blocks of 32 channels`.
    fn describe(&self) -> String;

    /// How it wants the positions of a step. The default is one batch of planes.
    fn form(&self) -> Form {
        Form::new(Encoding::Planes, 1)
    }

    /// Of a forward pass in training. Without it, a run counts no flops.
    fn cost(&self) -> Option<Cost> {
        None
    }

    /// One step of the optimiser. The learning rates should be multiplied by `rate_factor`, which
    /// falls from 1 as the run's budget is spent.
    fn step(&mut self, parts: &[Batch], rate_factor: f64) -> Result<()>;

    /// Gives the net at least the blocks and channels of `net`, and keeps its answers as they are.
    /// A run offers this before a generation's steps. The default leaves the net alone.
    fn grow(&mut self, _net: Architecture) -> Result<()> {
        Ok(())
    }

    /// The losses of the steps since the last call. A run asks once a generation, so that a device
    /// need not be waited for in between.
    fn take_losses(&mut self) -> Result<Losses>;

    /// The losses of the model as it should play now, on positions that it does not learn from.
    /// Only training on a dataset asks for them.
    fn held_out_losses(&mut self, _parts: &[Batch]) -> Result<Losses> {
        Err(Error::usage("this trainer cannot measure held-out games; set validation=0"))
    }

    /// The model as it should play now, as the bytes of a file that the model source reads.
    fn checkpoint(&self, notes: &Notes) -> Result<Vec<u8>>;

    /// The same for a larger net that teaches that model, if there is one.
    fn teacher(&self, _notes: &Notes) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn save(&self) -> Result<TrainerState>;

    /// Refuses the state of another net.
    fn restore(&mut self, state: &TrainerState) -> Result<()>;
}

/// Everything that training changes: the weights, and what the optimiser remembers.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TrainerState {
    pub steps: u64,
    /// Each with its name.
    pub tensors: Vec<(String, Vec<f32>)>,
    /// Whatever else there is, in a form of the trainer's own.
    pub bytes: Vec<u8>,
}

impl TrainerState {
    pub fn new(steps: u64, tensors: Vec<(String, Vec<f32>)>) -> TrainerState {
        TrainerState { steps, tensors, bytes: Vec::new() }
    }

    /// The tensor of this name, which must have `length` numbers.
    pub fn tensor(&self, name: &str, length: usize) -> Result<&[f32]> {
        let cause = match self.tensors.iter().find(|(known, _)| known == name) {
            Some((_, values)) if values.len() == length => return Ok(values),
            Some((_, values)) => format!("{name} has {} numbers, not {length}", values.len()),
            None if !self.bytes.is_empty() => "another trainer, such as Python's, wrote it".into(),
            None => format!("it has no tensor {name}"),
        };
        Err(Error::failed(format!("the saved state is of another net: {cause}")))
    }
}

/// The error for a loss or a weight that is not finite.
pub fn diverged(steps: u64) -> Error {
    Error::failed(format!(
        "the loss stopped being finite by step {steps}; the last good model is kept. Try lower learning rates"
    ))
}

/// How many threads build batches beside a trainer on the current rayon pool.
pub fn batch_threads() -> usize {
    (rayon::current_num_threads() / 2).min(8)
}
