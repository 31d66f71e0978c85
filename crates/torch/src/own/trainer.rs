//! A net of your own in training.

use std::collections::HashMap;

use inarow_base::text::grouped;
use inarow_base::{Error, Result};
use inarow_net::Cost;
use inarow_zero::replay::Batch;
use inarow_zero::train::{Notes, Settings};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use tch::{Kind, Tensor};

use super::builder::{Builder, Built, with_generator};
use super::models::{CHECKPOINT_KEY, CHECKPOINT_VERSION};
use crate::device::Device;
use crate::learner::Learner;
use crate::loss::{LossSums, Targets};
use crate::optimizer::{Training, Variable};
use crate::outputs::policy_and_value;
use crate::tensors::{floats, planes};
use crate::threads::use_threads;
use crate::trainee::Trainee;

/// A narrower matrix is taken for a head's last layer, which is AdamW's and not Muon's.
const NARROWEST_HIDDEN_LAYER: i64 = 16;

/// The variable's weights share the memory of the net's own tensor.
fn variable_of((name, tensor): (&String, &Tensor)) -> Variable {
    tensor.shallow_clone().set_data(&tensor.detach().contiguous());
    let size = tensor.numel() as i64;
    let (stacks, first_bias) = match tensor.size()[..] {
        [] | [_] => (Vec::new(), 0),
        [rows, ..] if rows < NARROWEST_HIDDEN_LAYER || size / rows < NARROWEST_HIDDEN_LAYER => {
            (Vec::new(), size)
        }
        [rows, ..] => (vec![[1, rows, size / rows]], size),
    };
    Variable::new(format!("{name}/"), tensor.detach().view([-1]), stacks, first_bias)
}

pub(super) fn learner(builder: &Builder, settings: &Settings, device: Device) -> Learner<Built> {
    let built = builder.build(device);
    let variables = built.variables.iter().map(variable_of).collect();
    Learner::of(built, Training::new(variables, settings, device))
}

impl Built {
    fn backpropagate(&self, batch: &Batch, device: Device) -> Result<LossSums> {
        let array = batch.planes().ok_or_else(|| Error::failed("this net reads planes"))?;
        let outputs = self.net.forward(&planes(array, 0, Kind::Float, device), true);
        let [policy, value] = policy_and_value(&outputs, batch.len(), batch.policy.ncols())?;
        let targets = Targets::new(batch, device);
        let loss = self.net.loss(&outputs, &targets);
        if loss.numel() != 1 || !loss.requires_grad() {
            let shape = loss.size();
            let cause = format!(
                "the loss has shape {shape:?}, and must be one number that depends on the net"
            );
            return Err(Error::failed(cause));
        }
        loss.backward();
        Ok(targets.loss_sums(&policy.detach(), &value.detach()).with_own(&loss))
    }
}

impl Trainee for Built {
    fn describe(&self) -> String {
        let trained = self.variables.values().filter(|tensor| tensor.requires_grad());
        let count: usize = trained.map(Tensor::numel).sum();
        format!("Your own net of {} parameters", grouped(count as u64))
    }

    fn cost(&self) -> Cost {
        self.cost
    }

    fn gradients(
        &self,
        training: &Training,
        parts: &[Batch],
    ) -> Result<(Vec<Option<Tensor>>, LossSums)> {
        // Batch norm needs the batch whole, so here libtorch shares out the work.
        use_threads(training.settings.threads);
        self.variables.values().for_each(|tensor| tensor.shallow_clone().zero_grad());
        let losses: Result<Vec<_>> = with_generator(&[self.seed, training.steps + 1], || {
            parts.iter().map(|batch| self.backpropagate(batch, training.device)).collect()
        });
        // Batch norm's running statistics have no gradient.
        let gradients = self.variables.values().map(Tensor::grad);
        let gradients = gradients.map(|it| it.defined().then(|| it.reshape([-1])));
        Ok((gradients.collect(), LossSums::total(losses?)))
    }

    fn checkpoint(&self, training: &Training, notes: &Notes) -> Result<Vec<u8>> {
        let bytes_of = |variable: &Variable| -> Vec<u8> {
            floats(&variable.parameters.average).into_iter().flat_map(f32::to_le_bytes).collect()
        };
        let data: Vec<_> = training.variables.iter().map(bytes_of).collect();
        let mut views = Vec::new();
        for ((name, tensor), bytes) in self.variables.iter().zip(&data) {
            let shape = tensor.size().iter().map(|&size| size as usize).collect();
            views.push((name, TensorView::new(Dtype::F32, shape, bytes).map_err(Error::failed)?));
        }
        let about = serde_json::json!({ "version": CHECKPOINT_VERSION, "notes": notes });
        let metadata = HashMap::from([(CHECKPOINT_KEY.to_owned(), about.to_string())]);
        safetensors::serialize(views, Some(metadata)).map_err(Error::failed)
    }
}
