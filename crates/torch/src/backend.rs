//! The built-in nets in a run: libtorch trains them, and the int8 kernel plays them.

use std::sync::Arc;

use inarow_base::settings::Unused;
use inarow_base::{Error, Result};
use inarow_engines::evaluators_of;
use inarow_game::Rules;
use inarow_net::{Cost, Int8Net, Model, NetKind};
use inarow_search::Evaluators;
use inarow_zero::train::student::{cost_of_teacher, settings_of_student};
use inarow_zero::train::{Backend, BatchNet, ModelSource, Precision, Settings, Start, Trainer};

use crate::device::Device;
use crate::distillation::Distillation;
use crate::inference::TorchNet;
use crate::learner::Learner;

/// The line net and the plain net. They train on this device, and play there if `selfplay.batch` is named.
#[derive(Debug, Clone, Copy)]
pub struct BuiltIn(pub Device);

impl Backend for BuiltIn {
    fn trainer(&self, start: &Start) -> Result<Box<dyn Trainer>> {
        let learner = |model: Option<&Model>, settings: &Settings| -> Result<Learner> {
            let mut learner = match model {
                Some(model) => Learner::from_model(start.rules, model, settings)?,
                None => Learner::new(start.rules, start.net, settings, start.seed)?,
            };
            learner.move_to(self.0);
            Ok(learner)
        };
        let Some(share) = start.teacher_share else {
            return Ok(Box::new(learner(start.init, start.settings)?));
        };
        let teacher = learner(start.teacher.or(start.init), start.settings)?;
        let student = learner(start.init, &settings_of_student(start.settings))?;
        Ok(Box::new(Distillation::new(teacher, student, share)))
    }

    fn models(&self, start: &Start) -> Result<Arc<dyn ModelSource>> {
        let precision = start.settings.precision;
        Ok(Arc::new(Models { rules: start.rules, device: self.0, precision }))
    }

    fn unused_settings(&self, start: &Start) -> Vec<Unused> {
        let net = start.init.map_or(start.net, Model::architecture);
        let of_line_nets = ["train.auxiliary_weight", "train.revive_steps"];
        [
            Unused::unless(net.kind == NetKind::Lines, &of_line_nets, "it needs net.kind=lines"),
            self.0.unused_settings(),
        ]
        .concat()
    }

    fn trains_on_gpu(&self) -> bool {
        self.0.is_gpu()
    }
}

struct Models {
    rules: Rules,
    device: Device,
    precision: Precision,
}

impl Models {
    fn read(&self, checkpoint: &[u8]) -> Result<Model> {
        let model = Model::from_bytes(checkpoint).map_err(Error::failed)?;
        model.check_plays(self.rules).map_err(Error::failed)?;
        Ok(model)
    }
}

impl ModelSource for Models {
    fn evaluators(&self, checkpoint: &[u8]) -> Result<Evaluators> {
        Ok(evaluators_of(Int8Net::new(&self.read(checkpoint)?)))
    }

    fn cost(&self, checkpoint: &[u8]) -> Result<Option<Cost>> {
        Ok(Some(self.read(checkpoint)?.architecture().cost(self.rules)))
    }

    fn cost_of_teacher(&self, checkpoint: &[u8]) -> Result<Cost> {
        Ok(cost_of_teacher(&self.read(checkpoint)?))
    }

    fn batch_nets(
        &self,
        checkpoint: &[u8],
        batch: usize,
        threads: usize,
    ) -> Result<Vec<Box<dyn BatchNet>>> {
        Ok(TorchNet::shared(&self.read(checkpoint)?, self.device, batch, self.precision, threads))
    }
}
