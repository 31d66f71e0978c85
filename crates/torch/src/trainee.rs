//! What the trainer needs of a net.

use inarow_base::Result;
use inarow_net::{Architecture, Cost};
use inarow_zero::replay::{Batch, Encoding, Form};
use inarow_zero::train::{Notes, TrainerState};
use tch::Tensor;

use crate::loss::LossSums;
use crate::optimizer::Training;

/// Its weights are the variables of a [`Training`].
pub trait Trainee: Send {
    fn describe(&self) -> String;

    fn form(&self, _: &Training) -> Form {
        Form::new(Encoding::Planes, 1)
    }

    /// The gradient of the mean loss for each variable that has one, and the losses.
    fn gradients(&self, _: &Training, parts: &[Batch]) -> Result<(Vec<Option<Tensor>>, LossSums)>;

    /// Of a forward pass.
    fn cost(&self) -> Cost;

    /// Those of the averaged weights, on each part, if it can tell them.
    fn held_out_losses(&self, _: &Training, _parts: &[Batch]) -> Option<Vec<LossSums>> {
        None
    }

    fn after_step(&self, _: &Training) {}

    /// A file of the averaged weights.
    fn checkpoint(&self, _: &Training, notes: &Notes) -> Result<Vec<u8>>;

    fn grow(&mut self, _: &mut Training, _least: Architecture) -> Result<()> {
        Ok(())
    }

    /// What a saved state must say of a net that has grown.
    fn save_shape(&self) -> Option<(String, Vec<f32>)> {
        None
    }

    fn restore_shape(&mut self, _: &mut Training, _: &TrainerState) -> Result<()> {
        Ok(())
    }
}
