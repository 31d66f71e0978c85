//! A net of your own, written with tch, as a trainer and a model source.

mod builder;
mod models;
mod trainer;

use std::sync::Arc;

use inarow_base::settings::Unused;
use inarow_base::{Error, Result};
use inarow_game::Rules;
use inarow_zero::train::{Backend, ModelSource, Start, Trainer};
use tch::nn;

pub use builder::Net;
use builder::{Build, Builder};
use models::OwnModels;

use crate::device::Device;

/// Puts a [`Net`] into a run. The run's `train` settings apply, but for `revive_steps`,
/// `auxiliary_weight`, `value_weight` and `precision`, which are refused. Its checkpoints are
/// safetensors files of the net's variables.
#[derive(Clone)]
pub struct OwnNet {
    build: Arc<Build>,
    device: Device,
}

impl OwnNet {
    /// `build` makes the net for a game, with all its variables under the path that it is given.
    pub fn new<N: Net>(build: impl Fn(&nn::Path, Rules) -> N + Send + Sync + 'static) -> OwnNet {
        let build = Arc::new(move |path: &nn::Path, rules| Box::new(build(path, rules)) as _);
        OwnNet { build, device: Device::CPU }
    }

    /// For training and for batched self-play. Rating is always on the CPU.
    pub fn on(self, device: Device) -> OwnNet {
        OwnNet { device, ..self }
    }

    fn builder(&self, start: &Start) -> Builder {
        Builder { build: self.build.clone(), rules: start.rules, seed: start.seed }
    }
}

impl Backend for OwnNet {
    fn trainer(&self, start: &Start) -> Result<Box<dyn Trainer>> {
        if start.init.is_some() {
            return Err(Error::usage(
                "init is for the built-in nets; load your own as you build it",
            ));
        }
        Ok(Box::new(trainer::learner(&self.builder(start), start.settings, self.device)))
    }

    fn models(&self, start: &Start) -> Result<Arc<dyn ModelSource>> {
        let builder = self.builder(start);
        let cost = builder.build(Device::CPU).cost;
        Ok(Arc::new(OwnModels { builder, device: self.device, cost }))
    }

    fn unused_settings(&self, _: &Start) -> Vec<Unused> {
        let of_shape = ["net", "init", "init_teacher", "grow.blocks", "grow.channels"];
        let of_loss = ["train.value_weight", "train.auxiliary_weight"];
        [
            Unused::all(&of_shape, "a net of your own has the shape and weights that you build"),
            Unused::all(&of_loss, "a net of your own has its own loss"),
            Unused::all(&["train.revive_steps", "train.precision"], "it is for the built-in nets"),
            self.device.unused_settings(),
        ]
        .concat()
    }

    fn trains_on_gpu(&self) -> bool {
        self.device.is_gpu()
    }

    fn selfplay_batch(&self) -> usize {
        self.device.selfplay_batch()
    }
}
