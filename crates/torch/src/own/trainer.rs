use std::collections::HashMap;

use inarow_base::text::grouped;
use inarow_base::{Error, Result};
use inarow_zero::replay::Batch;
use inarow_zero::train::{Losses, Notes, Optimizer, Settings, Trainer, TrainerState, diverged};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use tch::{Kind, Tensor};

use super::builder::{Builder, Built, Net, with_generator};
use super::models::{CHECKPOINT_KEY, CHECKPOINT_VERSION};
use crate::device::Device;
use crate::loss::{LossSums, Targets};
use crate::optimizer::{Parameters, Update, orthogonalise};
use crate::outputs::policy_and_value;
use crate::tensors::{floats, planes};
use crate::threads::use_threads;

/// A narrower matrix is taken for a head's last layer, which is AdamW's and not Muon's.
const NARROWEST_HIDDEN_LAYER: i64 = 16;

struct Variable {
    name: String,
    /// The net's own tensor, which gets the gradient. The parameters' weights share its memory.
    tracked: Tensor,
    parameters: Parameters,
}

impl Variable {
    fn is_hidden_matrix(&self) -> bool {
        let shape = self.tracked.size();
        shape.len() >= 2 && shape[0].min(shape[1..].iter().product()) >= NARROWEST_HIDDEN_LAYER
    }

    fn update(&mut self, update: &Update, optimizer: Optimizer) {
        // Batch norm's running statistics have no gradient.
        let gradient = self.tracked.grad();
        if gradient.defined() {
            if optimizer == Optimizer::Muon && self.is_hidden_matrix() {
                update.muon(&mut self.parameters, &gradient, orthogonalise_by_output);
            } else {
                if self.tracked.dim() >= 2 {
                    update.decay(self.parameters.weights.shallow_clone());
                }
                update.adam(&mut self.parameters, &gradient);
            }
            self.tracked.zero_grad();
        }
        update.average(&mut self.parameters);
    }
}

fn orthogonalise_by_output(step: &Tensor) -> Tensor {
    orthogonalise(&step.reshape([1, step.size()[0], -1])).reshape_as(step)
}

pub(super) struct OwnTrainer {
    net: Box<dyn Net>,
    variables: Vec<Variable>,
    settings: Settings,
    device: Device,
    seed: u64,
    steps: u64,
    unread_losses: LossSums,
    unread_own_loss: Tensor,
}

impl OwnTrainer {
    pub fn new(builder: &Builder, settings: &Settings, device: Device) -> OwnTrainer {
        let Built { net, variables } = builder.build(device);
        let variable = |(name, tracked): (String, Tensor)| {
            let parameters = Parameters::new(tracked.detach());
            Variable { name, tracked, parameters }
        };
        OwnTrainer {
            net,
            variables: variables.into_iter().map(variable).collect(),
            settings: settings.clone(),
            device,
            seed: builder.seed,
            steps: 0,
            unread_losses: LossSums::default(),
            unread_own_loss: Tensor::zeros([], (Kind::Double, device.0)),
        }
    }

    fn backpropagate(&mut self, batch: &Batch) -> Result<()> {
        let array = batch.planes().ok_or_else(|| Error::failed("this net reads planes"))?;
        let outputs = self.net.forward(&planes(array, 0, Kind::Float, self.device), true);
        let [policy, value] = policy_and_value(&outputs, batch.len(), batch.policy.ncols())?;
        let targets = Targets::new(batch, self.device);
        let loss = self.net.loss(&outputs, &targets);
        if loss.numel() != 1 || !loss.requires_grad() {
            let shape = loss.size();
            let cause = format!(
                "the loss has shape {shape:?}, and must be one number that depends on the net"
            );
            return Err(Error::failed(cause));
        }
        loss.backward();
        self.unread_losses.add(targets.loss_sums(&policy.detach(), &value.detach()));
        self.unread_own_loss += loss.detach().sum(Kind::Double) * batch.len() as f64;
        Ok(())
    }
}

impl Trainer for OwnTrainer {
    fn describe(&self) -> String {
        let trained = self.variables.iter().filter(|variable| variable.tracked.requires_grad());
        let count: usize = trained.map(|variable| variable.tracked.numel()).sum();
        format!("Your own net of {} parameters", grouped(count as u64))
    }

    fn step(&mut self, parts: &[Batch], rate_factor: f64) -> Result<()> {
        // Batch norm needs the batch whole, so here libtorch shares out the work.
        use_threads(self.settings.threads);
        self.steps += 1;
        with_generator(&[self.seed, self.steps], || {
            parts.iter().try_for_each(|batch| self.backpropagate(batch))
        })?;
        let update = Update::new(&self.settings, self.steps, rate_factor);
        for variable in &mut self.variables {
            variable.update(&update, self.settings.optimizer);
        }
        Ok(())
    }

    fn take_losses(&mut self) -> Result<Losses> {
        let own = self.unread_own_loss.double_value(&[]);
        let _ = self.unread_own_loss.zero_();
        let losses = std::mem::take(&mut self.unread_losses).read().with_own(own);
        let weights_are_finite = self.variables.iter().all(|known| known.parameters.are_finite());
        if losses.are_finite() && weights_are_finite {
            Ok(losses)
        } else {
            Err(diverged(self.steps))
        }
    }

    fn checkpoint(&self, notes: &Notes) -> Result<Vec<u8>> {
        let bytes_of = |variable: &Variable| -> Vec<u8> {
            floats(&variable.parameters.average).into_iter().flat_map(f32::to_le_bytes).collect()
        };
        let data: Vec<_> = self.variables.iter().map(bytes_of).collect();
        let mut views = Vec::new();
        for (variable, bytes) in self.variables.iter().zip(&data) {
            let shape = variable.tracked.size().iter().map(|&size| size as usize).collect();
            let view = TensorView::new(Dtype::F32, shape, bytes).map_err(Error::failed)?;
            views.push((&variable.name, view));
        }
        let about = serde_json::json!({ "version": CHECKPOINT_VERSION, "notes": notes });
        let metadata = HashMap::from([(CHECKPOINT_KEY.to_owned(), about.to_string())]);
        safetensors::serialize(views, Some(metadata)).map_err(Error::failed)
    }

    fn save(&self) -> Result<TrainerState> {
        let save = |variable: &Variable| variable.parameters.save(&format!("{}/", variable.name));
        Ok(TrainerState::new(self.steps, self.variables.iter().flat_map(save).collect()))
    }

    fn restore(&mut self, state: &TrainerState) -> Result<()> {
        for variable in &mut self.variables {
            variable.parameters.restore(&format!("{}/", variable.name), state)?;
            variable.tracked.zero_grad();
        }
        if state.tensors.len() != self.save()?.tensors.len() {
            return Err(Error::failed("the saved state is of another net, which has more layers"));
        }
        self.steps = state.steps;
        self.unread_losses = LossSums::default();
        let _ = self.unread_own_loss.zero_();
        Ok(())
    }
}
