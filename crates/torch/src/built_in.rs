//! The line net and the plain net in training.

use inarow_base::seed::Stream;
use inarow_base::{Error, Result};
use inarow_game::Rules;
use inarow_net::design::Layer;
use inarow_net::{Architecture, Model};
use inarow_zero::replay::{Batch, Encoding, Form, Pick, ReplayBuffer, Sampler};
use inarow_zero::train::{Losses, Notes, Settings, Trainer, TrainerState, diverged};
use rayon::prelude::*;
use tch::{Kind, Tensor};

use crate::device::Device;
use crate::layout::Layout;
use crate::learner::{self, Trainee};
use crate::loss::{LossSums, Targets};
use crate::optimizer::{Parameters, Training, Variable};
use crate::stepwise::{self, StepwiseNet, encoding_for};
use crate::tensors::Input;
use crate::threads::{side_by_side, sum_in_order, use_one_thread};
use crate::{growth, line_step, weights};

/// In the saved state of a net that has grown: its blocks and channels.
const GROWN_SHAPE: &str = "grown_shape";

/// A built-in net in training, with its optimiser.
pub type Learner = learner::Learner<BuiltInNet>;

/// All its numbers are one variable.
pub struct BuiltInNet {
    rules: Rules,
    /// Before any growth.
    first_shape: Architecture,
    layout: Layout,
    /// They turn the trained numbers into the model's weights.
    factors: Tensor,
}

fn layout_for(net: Architecture, settings: &Settings) -> Result<Layout> {
    net.check().and(settings.check()).map_err(Error::Usage)?;
    use_one_thread();
    Ok(Layout::new(net, settings.auxiliary_weight > 0.0))
}

fn variable_of(layout: &Layout, numbers: Tensor) -> Variable {
    Variable::new(String::new(), numbers, layout.hidden_stacks.clone(), layout.first_bias)
}

fn parameters(training: &Training) -> &Parameters {
    &training.variables[0].parameters
}

impl BuiltInNet {
    fn kind(&self, training: &Training) -> Kind {
        training.device.training_kind(self.layout.architecture, training.settings.precision)
    }

    fn model(&self, training: &Training) -> Result<Model> {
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
        let (layout, kind, settings) = (&self.layout, self.kind(training), &training.settings);
        let of_part = |input: &Input, targets: &Targets, weights: &Tensor| {
            let at_outputs = |outputs: &[Tensor]| targets.gradient(layout, outputs, settings);
            let (outputs, gradient) = match input {
                Input::Lines(lines) => {
                    line_step::backpropagate(layout, weights, kind, lines, at_outputs)
                }
                _ => stepwise::backpropagate(layout, weights, kind, input, at_outputs),
            };
            (gradient, targets.loss_sums(&outputs[0], &outputs[1]))
        };
        let of_parts = self.for_each_part(training, parts, &parameters(training).weights, of_part);
        let (gradients, losses): (Vec<_>, Vec<_>) = of_parts.into_iter().unzip();
        let losses = LossSums::total(losses);
        let mut gradient = sum_in_order(&gradients);
        gradient *= &self.factors;
        gradient /= losses.samples as f64;
        Ok((vec![Some(gradient)], losses))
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

impl Learner {
    /// Starts from random weights.
    pub fn new(
        rules: Rules,
        architecture: Architecture,
        settings: &Settings,
        seed: u64,
    ) -> Result<Learner> {
        let layout = layout_for(architecture, settings)?;
        Ok(Learner::starting_at(weights::random(&layout, seed), layout, rules, settings))
    }

    /// Starts from `model`, which may be for another board size.
    pub fn from_model(rules: Rules, model: &Model, settings: &Settings) -> Result<Learner> {
        model.check_plays(rules).map_err(Error::failed)?;
        let layout = layout_for(model.architecture(), settings)?;
        let numbers = weights::to_numbers(&layout, &weights::of_model(&layout, model));
        Ok(Learner::starting_at(numbers, layout, rules, settings))
    }

    fn starting_at(numbers: Tensor, layout: Layout, rules: Rules, settings: &Settings) -> Learner {
        let training = Training::new(vec![variable_of(&layout, numbers)], settings, Device::CPU);
        let factors = weights::factors(&layout);
        let net = BuiltInNet { rules, first_shape: layout.architecture, layout, factors };
        Learner::of(net, training)
    }

    /// A learner starts on the CPU.
    pub fn move_to(&mut self, device: Device) {
        self.training.move_to(device);
        self.net.factors = self.net.factors.to_device(device.0);
    }

    pub fn model(&self) -> Result<Model> {
        self.net.model(&self.training)
    }

    /// One step on a batch drawn from all positions of `buffers`, which must hold some.
    /// `progress`, from 0 to 1, is the place in the schedule.
    pub fn step_on_sample(
        &mut self,
        buffers: &[&ReplayBuffer],
        progress: f64,
        rng: &mut Stream,
    ) -> Result<Losses> {
        let settings = &self.training.settings;
        let sampler = Sampler::new(buffers.to_vec(), settings.settled)?;
        let picks = sampler.draw(self.net.rules, settings.batch, rng);
        let (gradients, losses) = self.net.gradients(&self.training, &self.batches(&picks))?;
        let losses = losses.read();
        let is_finite = |gradient: &Tensor| gradient.sum(Kind::Float).double_value(&[]).is_finite();
        if !(losses.are_finite() && gradients.iter().flatten().all(is_finite)) {
            return Err(diverged(self.steps()));
        }
        self.update(&gradients, settings.rate_factor(progress));
        Ok(losses)
    }

    /// The parts of a step, built side by side.
    pub(crate) fn batches(&self, picks: &[Pick]) -> Vec<Batch> {
        let Form { encoding, parts, .. } = self.form();
        let rules = self.net.rules;
        let each = picks.len().div_ceil(parts).max(1);
        picks.par_chunks(each).map(|picks| Batch::new(rules, picks, encoding)).collect()
    }

    /// The model's losses on every position of `buffer`, as played.
    pub fn validate(&self, buffer: &ReplayBuffer) -> Losses {
        let (net, training) = (&self.net, &self.training);
        let (layout, kind) = (&net.layout, net.kind(training));
        let of_part = |input: &Input, targets: &Targets, weights: &Tensor| {
            let outputs = StepwiseNet::new(layout, weights, kind).forward(input);
            targets.loss_sums(&outputs[0], &outputs[1])
        };
        let picks: Vec<_> = (0..buffer.len()).map(|at| Pick::as_played(buffer, at)).collect();
        let of_batches = picks.chunks(training.settings.batch).flat_map(|picks| {
            net.for_each_part(
                training,
                &self.batches(picks),
                &parameters(training).average,
                of_part,
            )
        });
        LossSums::total(of_batches).read()
    }
}

#[cfg(test)]
mod tests {
    use inarow_base::seed;
    use inarow_data::GameRecord;
    use inarow_game::{Outcome, Position};
    use inarow_net::NetKind;

    use super::*;

    fn train(learner: &mut Learner, steps: usize) -> ReplayBuffer {
        let end = Position::from_notation(Rules::CONNECT4, "4444536712").unwrap();
        let mut buffer = ReplayBuffer::default();
        buffer.add(&GameRecord::from_moves(&end, 0, Outcome::Draw, ""), 0.3);
        for _ in 0..steps {
            let rng = &mut seed::stream("test", &[learner.steps()]);
            learner.step_on_sample(&[&buffer], 0.0, rng).unwrap();
        }
        buffer
    }

    fn small_learner(kind: NetKind, change: impl Fn(&mut Settings)) -> Learner {
        let mut settings = Settings::default();
        (settings.batch, settings.precision) = (8, inarow_zero::train::Precision::F32);
        change(&mut settings);
        let mut net = Architecture::default();
        (net.kind, net.channels) = (kind, 16);
        Learner::new(Rules::CONNECT4, net, &settings, 1).unwrap()
    }

    fn grow(learner: &mut Learner) {
        let mut larger = learner.net.layout.architecture;
        (larger.blocks, larger.channels) = (5, 32);
        learner.grow(larger).unwrap();
    }

    #[test]
    fn a_unit_that_never_fires_learns_again_only_when_revived() {
        let activity_after = |steps| {
            let mut learner = small_learner(NetKind::Lines, |it| it.revive_steps = steps);
            let Parameters { weights, momentum, .. } = parameters(&learner.training);
            let layer = |flat| learner.net.layout.dense(flat, "blocks.1.lines.2");
            let (bias, momentum) = (layer(weights).bias, layer(momentum).weight);
            let _ = bias.get(5).fill_(-1000.0);
            train(&mut learner, 4);
            momentum.get(5).abs().max().double_value(&[])
        };
        assert_eq!(activity_after(0), 0.0);
        assert!(activity_after(3) > 0.0);
    }

    #[test]
    fn a_grown_net_keeps_its_answers_and_all_that_the_optimiser_remembers() {
        for kind in [NetKind::Lines, NetKind::Plain] {
            let adamw = inarow_zero::train::Optimizer::AdamW;
            let mut learner = small_learner(kind, |it| it.optimizer = adamw);
            let buffer = train(&mut learner, 5);
            let picks: Vec<_> = (0..8).map(|at| Pick::as_played(&buffer, at)).collect();
            let input = Input::new(&learner.batches(&picks)[0].input, 0, Kind::Float, Device::CPU);
            // The outputs of all heads, and the moments in the terms of the model's weights.
            let observe = |Learner { net, training, .. }: &Learner| {
                let Parameters { weights, momentum, variance, average } = parameters(training);
                let outputs = |numbers| {
                    let weights = numbers * &net.factors;
                    StepwiseNet::new(&net.layout, &weights, Kind::Float).forward(&input)
                };
                let moments = [momentum / &net.factors, variance / net.factors.square()];
                let sums = moments.map(|moment| moment.abs().sum(Kind::Double));
                outputs(weights).into_iter().chain(outputs(average)).chain(sums).collect::<Vec<_>>()
            };
            let before = observe(&learner);
            grow(&mut learner);
            assert_eq!(before.len(), if kind == NetKind::Lines { 10 } else { 6 });
            for (before, after) in before.iter().zip(observe(&learner)) {
                assert!(before.allclose(&after, 1e-4, 1e-6, false), "{kind:?}");
            }

            let mut resumed = small_learner(kind, |it| it.optimizer = adamw);
            resumed.restore(&learner.save().unwrap()).unwrap();
            train(&mut learner, 2);
            train(&mut resumed, 2);
            assert!(resumed.model().unwrap() == learner.model().unwrap());
        }
    }

    /// Under a steady gradient, each step of Adam moves a weight by the learning rate.
    #[test]
    fn a_new_weight_takes_steps_of_the_usual_size() {
        let mut learner = small_learner(NetKind::Lines, |it| it.cooling_steps = 0);
        learner.training.steps = 1000;
        grow(&mut learner);
        let weights = parameters(&learner.training).weights.shallow_clone();
        let new_bias = learner.net.layout.dense(&weights, "stem").bias.get(31);
        for step in 1..=15 {
            learner.update(&[Some(weights.ones_like())], 1.0);
            let rates = -new_bias.double_value(&[]) / learner.training.settings.learning_rate;
            assert!((rates - f64::from(step)).abs() < 0.01, "{rates} after {step} steps");
        }
    }
}
