//! The one trainer of every net in libtorch: the built-in ones, and yours.

use inarow_base::{Error, Result};
use inarow_net::Architecture;
use inarow_zero::replay::{Batch, Encoding, Form};
use inarow_zero::train::{Losses, Notes, Trainer, TrainerState, diverged};
use tch::Tensor;

use crate::loss::LossSums;
use crate::optimizer::Training;

/// What a trainer needs of a net. Its weights are the variables of a [`Training`].
pub trait Trainee: Send {
    fn describe(&self) -> String;

    fn form(&self, _: &Training) -> Form {
        Form::new(Encoding::Planes, 1)
    }

    /// The gradient of the mean loss for each variable that has one, and the losses.
    fn gradients(&self, _: &Training, parts: &[Batch]) -> Result<(Vec<Option<Tensor>>, LossSums)>;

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

/// A net in training, with its optimiser.
pub struct Learner<N> {
    pub(crate) net: N,
    pub(crate) training: Training,
    unread_losses: LossSums,
}

impl<N: Trainee> Learner<N> {
    pub(crate) fn of(net: N, training: Training) -> Learner<N> {
        Learner { net, training, unread_losses: LossSums::default() }
    }

    pub fn steps(&self) -> u64 {
        self.training.steps
    }

    pub(crate) fn update(&mut self, gradients: &[Option<Tensor>], rate_factor: f64) {
        self.training.step(gradients, rate_factor);
        self.net.after_step(&self.training);
    }
}

impl<N: Trainee> Trainer for Learner<N> {
    fn describe(&self) -> String {
        self.net.describe()
    }

    fn form(&self) -> Form {
        self.net.form(&self.training)
    }

    fn step(&mut self, parts: &[Batch], rate_factor: f64) -> Result<()> {
        if parts.is_empty() {
            return Err(Error::usage("a step needs a batch"));
        }
        let (gradients, losses) = self.net.gradients(&self.training, parts)?;
        self.unread_losses.add(losses);
        self.update(&gradients, rate_factor);
        Ok(())
    }

    fn grow(&mut self, least: Architecture) -> Result<()> {
        self.net.grow(&mut self.training, least)
    }

    fn take_losses(&mut self) -> Result<Losses> {
        let losses = std::mem::take(&mut self.unread_losses).read();
        let is_sound = losses.are_finite() && self.training.is_finite();
        if is_sound { Ok(losses) } else { Err(diverged(self.steps())) }
    }

    fn checkpoint(&self, notes: &Notes) -> Result<Vec<u8>> {
        self.net.checkpoint(&self.training, notes)
    }

    fn save(&self) -> Result<TrainerState> {
        let mut state = self.training.save();
        state.tensors.extend(self.net.save_shape());
        Ok(state)
    }

    fn restore(&mut self, state: &TrainerState) -> Result<()> {
        self.net.restore_shape(&mut self.training, state)?;
        self.training.restore(state)?;
        self.unread_losses = LossSums::default();
        if state.tensors.len() != self.save()?.tensors.len() {
            return Err(Error::failed("the saved state is of another net, which has more layers"));
        }
        Ok(())
    }
}
