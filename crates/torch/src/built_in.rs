//! The line net and the plain net in training.

use inarow_base::{Error, Result};
use inarow_game::Rules;
use inarow_net::design::Layer;
use inarow_net::{Architecture, Cost, Model};
use inarow_zero::replay::{Batch, Encoding, Form};
use inarow_zero::train::{Notes, Settings, TrainerState, diverged};
use tch::{Kind, Tensor};

use crate::device::Device;
use crate::layout::Layout;
use crate::loss::{LossSums, Targets};
use crate::optimizer::{Parameters, Training, Variable};
use crate::stepwise::{self, StepwiseNet, encoding_for};
use crate::tensors::Input;
use crate::threads::{side_by_side, sum_in_order, use_one_thread};
use crate::trainee::Trainee;
use crate::{growth, line_step, weights};

/// In the saved state of a net that has grown: its blocks and channels.
const GROWN_SHAPE: &str = "grown_shape";

/// All its numbers are one variable.
pub struct BuiltInNet {
    pub(crate) rules: Rules,
    /// Before any growth.
    pub(crate) first_shape: Architecture,
    pub(crate) layout: Layout,
    /// They turn the trained numbers into the model's weights.
    pub(crate) factors: Tensor,
}

pub(crate) fn layout_for(net: Architecture, settings: &Settings) -> Result<Layout> {
    net.check().and(settings.check()).map_err(Error::Usage)?;
    use_one_thread();
    Ok(Layout::new(net, settings.auxiliary_weight > 0.0))
}

fn variable_of(layout: &Layout, numbers: Tensor) -> Variable {
    Variable::new(String::new(), numbers, layout.hidden_stacks.clone(), layout.first_bias)
}

pub(crate) fn parameters(training: &Training) -> &Parameters {
    &training.variables[0].parameters
}

impl BuiltInNet {
    /// On the CPU.
    pub(crate) fn starting_at(
        numbers: Tensor,
        layout: Layout,
        rules: Rules,
        settings: &Settings,
    ) -> (BuiltInNet, Training) {
        let training = Training::new(vec![variable_of(&layout, numbers)], settings, Device::CPU);
        let factors = weights::factors(&layout);
        (BuiltInNet { rules, first_shape: layout.architecture, layout, factors }, training)
    }

    fn kind(&self, training: &Training) -> Kind {
        training.device.training_kind(self.layout.architecture, training.settings.precision)
    }

    pub(crate) fn model(&self, training: &Training) -> Result<Model> {
        let weights = &parameters(training).average * &self.factors;
        weights::to_model(&self.layout, &weights, self.rules).map_err(|_| diverged(training.steps))
    }

    fn reshape(&mut self, training: &mut Training, layout: Layout, variable: Variable) {
        training.variables = vec![variable];
        training.move_to(training.device);
        self.factors = weights::factors(&layout).to_device(training.device.0);
        self.layout = layout;
    }

    /// Gives each part a thread, with its input, its targets and the weights of these `numbers`.
    fn for_each_part<R: Send>(
        &self,
        training: &Training,
        parts: &[Batch],
        numbers: &Tensor,
        work: impl Fn(&Input, &Targets, &Tensor) -> R + Sync,
    ) -> Vec<R> {
        use_one_thread();
        let weights = numbers * &self.factors;
        let (kind, device) = (self.kind(training), training.device);
        let parts = parts.iter().map(|batch| (batch, weights.shallow_clone())).collect();
        side_by_side(parts, |(batch, weights)| {
            work(&Input::new(&batch.input, 0, kind, device), &Targets::new(batch, device), &weights)
        })
    }

    /// Those of the averaged weights, on each part.
    pub(crate) fn losses(&self, training: &Training, parts: &[Batch]) -> Vec<LossSums> {
        let (layout, kind) = (&self.layout, self.kind(training));
        let average = &parameters(training).average;
        self.for_each_part(training, parts, average, |input, targets, weights| {
            let outputs = StepwiseNet::new(layout, weights, kind).forward(input);
            targets.loss_sums(&outputs[0], &outputs[1])
        })
    }

    /// `Trainee::gradients`, and what `keep` makes of each part's targets and outputs.
    pub(crate) fn gradients_keeping<R: Send>(
        &self,
        training: &Training,
        parts: &[Batch],
        keep: impl Fn(&Targets, &[Tensor]) -> R + Sync,
    ) -> (Vec<Option<Tensor>>, LossSums, Vec<R>) {
        let (layout, kind, settings) = (&self.layout, self.kind(training), &training.settings);
        let of_part = |input: &Input, targets: &Targets, weights: &Tensor| {
            let at_outputs = |outputs: &[Tensor]| targets.gradient(layout, outputs, settings);
            let (outputs, gradient) = match input {
                Input::Lines(lines) => {
                    line_step::backpropagate(layout, weights, kind, lines, at_outputs)
                }
                _ => stepwise::backpropagate(layout, weights, kind, input, at_outputs),
            };
            (gradient, targets.loss_sums(&outputs[0], &outputs[1]), keep(targets, &outputs))
        };
        let of_parts = self.for_each_part(training, parts, &parameters(training).weights, of_part);
        let (gradients, losses, kept): (Vec<_>, Vec<_>, Vec<_>) = of_parts.into_iter().collect();
        let losses = LossSums::total(losses);
        let mut gradient = sum_in_order(&gradients);
        gradient *= &self.factors;
        gradient /= losses.samples as f64;
        (vec![Some(gradient)], losses, kept)
    }

    /// Brings back the units of `layer` that have stopped firing.
    fn revive(&self, parameters: &Parameters, layer: &Layer) {
        let momentum = self.layout.dense(&parameters.momentum, &layer.name).weight;
        let activity = momentum.abs().sum_dim_intlist(1, false, Kind::Float);
        let is_idle = activity.lt_tensor(&(activity.mean(Kind::Float) * Layer::IDLE_SHARE));
        let mut units = self.layout.dense(&parameters.weights, &layer.name);
        let _ = units.weight.masked_fill_(&is_idle.unsqueeze(1), 0.0);
        let _ = units.bias.masked_fill_(&is_idle, Layer::FRESH_BIAS);
    }
}

impl Trainee for BuiltInNet {
    fn describe(&self) -> String {
        format!("A net of {}", self.layout.architecture)
    }

    fn form(&self, training: &Training) -> Form {
        let encoding = match encoding_for(self.layout.architecture.kind) {
            Encoding::Lines if self.kind(training) == Kind::BFloat16 => Encoding::PaddedLines,
            usual => usual,
        };
        Form::new(encoding, training.parts())
    }

    fn gradients(
        &self,
        training: &Training,
        parts: &[Batch],
    ) -> Result<(Vec<Option<Tensor>>, LossSums)> {
        let (gradients, losses, _) = self.gradients_keeping(training, parts, |_, _| ());
        Ok((gradients, losses))
    }

    fn cost(&self) -> Cost {
        self.layout.architecture.cost(self.rules)
    }

    fn held_out_losses(&self, training: &Training, parts: &[Batch]) -> Option<Vec<LossSums>> {
        Some(self.losses(training, parts))
    }

    fn after_step(&self, training: &Training) {
        if training.steps.checked_rem(training.settings.revive_steps) == Some(0) {
            for layer in self.layout.design.layers().into_iter().filter(|layer| layer.revives) {
                self.revive(parameters(training), layer);
            }
        }
    }

    fn checkpoint(&self, training: &Training, notes: &Notes) -> Result<Vec<u8>> {
        let mut model = self.model(training)?;
        notes.iter().for_each(|(key, text)| model.set_note(key, text));
        Ok(model.to_bytes())
    }

    fn grow(&mut self, training: &mut Training, least: Architecture) -> Result<()> {
        let mut net = self.layout.architecture;
        net.blocks = net.blocks.max(least.blocks);
        net.channels = net.channels.max(least.channels);
        if net != self.layout.architecture {
            let large = layout_for(net, &training.settings)?;
            let grown = growth::grown(&self.layout, &training.variables[0], &large, training.steps);
            self.reshape(training, large, grown);
        }
        Ok(())
    }

    fn save_shape(&self) -> Option<(String, Vec<f32>)> {
        let net = self.layout.architecture;
        let shape = vec![net.blocks as f32, net.channels as f32];
        (net != self.first_shape).then(|| (GROWN_SHAPE.to_owned(), shape))
    }

    fn restore_shape(&mut self, training: &mut Training, state: &TrainerState) -> Result<()> {
        let mut net = self.first_shape;
        if let Ok(&[blocks, channels]) = state.tensor(GROWN_SHAPE, 2) {
            net.blocks = blocks as usize;
            net.channels = channels as usize;
        }
        let layout = layout_for(net, &training.settings)?;
        let variable = variable_of(&layout, Tensor::zeros([layout.size], tch::kind::FLOAT_CPU));
        self.reshape(training, layout, variable);
        Ok(())
    }
}
