//! The one trainer of every net in libtorch: the built-in ones, and yours.

use inarow_base::seed::Stream;
use inarow_base::{Error, Result};
use inarow_game::Rules;
use inarow_net::{Architecture, Cost, Model};
use inarow_zero::replay::{Batch, Form, Pick, ReplayBuffer, Sampler};
use inarow_zero::train::{Losses, Notes, Settings, Trainer, TrainerState, diverged};
use rayon::prelude::*;
use tch::{Kind, Tensor};

use crate::built_in::{BuiltInNet, layout_for};
use crate::device::Device;
use crate::loss::{LossSums, Targets};
use crate::optimizer::Training;
use crate::trainee::Trainee;
use crate::weights;

/// A net in training, with its optimiser.
pub struct Learner<N = BuiltInNet> {
    net: N,
    training: Training,
    unread_losses: LossSums,
}

impl<N: Trainee> Learner<N> {
    pub(crate) fn of(net: N, training: Training) -> Learner<N> {
        Learner { net, training, unread_losses: LossSums::default() }
    }

    pub fn steps(&self) -> u64 {
        self.training.steps
    }

    fn update(&mut self, gradients: &[Option<Tensor>], rate_factor: f64) {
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

    fn cost(&self) -> Option<Cost> {
        Some(self.net.cost())
    }

    fn held_out_losses(&mut self, parts: &[Batch]) -> Result<Losses> {
        let losses = self.net.held_out_losses(&self.training, parts);
        let losses = losses.ok_or_else(|| Error::usage("this net has no held-out losses"))?;
        Ok(LossSums::total(losses).read())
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

impl Learner {
    /// Starts from random weights.
    pub fn new(
        rules: Rules,
        architecture: Architecture,
        settings: &Settings,
        seed: u64,
    ) -> Result<Learner> {
        let layout = layout_for(architecture, settings)?;
        let numbers = weights::random(&layout, seed);
        let (net, training) = BuiltInNet::starting_at(numbers, layout, rules, settings);
        Ok(Learner::of(net, training))
    }

    /// Starts from `model`, which may be for another board size.
    pub fn from_model(rules: Rules, model: &Model, settings: &Settings) -> Result<Learner> {
        model.check_plays(rules).map_err(Error::failed)?;
        let layout = layout_for(model.architecture(), settings)?;
        let numbers = weights::to_numbers(&layout, &weights::of_model(&layout, model));
        let (net, training) = BuiltInNet::starting_at(numbers, layout, rules, settings);
        Ok(Learner::of(net, training))
    }

    /// A learner starts on the CPU.
    pub fn move_to(&mut self, device: Device) {
        self.training.move_to(device);
        self.net.factors = self.net.factors.to_device(device.0);
    }

    pub fn model(&self) -> Result<Model> {
        self.net.model(&self.training)
    }

    pub(crate) fn architecture(&self) -> Architecture {
        self.net.layout.architecture
    }

    /// Its saved state can then be restored into a net of the `first` shape.
    pub(crate) fn count_as_grown_from(&mut self, first: Architecture) {
        self.net.first_shape = first;
    }

    /// One step. Returns the `parts` with this `share` of its own answers in their targets.
    pub(crate) fn step_and_teach(
        &mut self,
        parts: &[Batch],
        rate_factor: f64,
        share: f64,
    ) -> Vec<Batch> {
        let teach =
            |targets: &Targets, logits: &[Tensor]| targets.taught(&logits[0], &logits[1], share);
        let (gradients, losses, lessons) = self.net.gradients_keeping(&self.training, parts, teach);
        self.unread_losses.add(losses);
        self.update(&gradients, rate_factor);
        lessons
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
        let picks: Vec<_> = (0..buffer.len()).map(|at| Pick::as_played(buffer, at)).collect();
        let batches = picks.chunks(self.training.settings.batch).map(|picks| self.batches(picks));
        let of_batches = batches.flat_map(|parts| self.net.losses(&self.training, &parts));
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
    use crate::built_in::parameters;
    use crate::optimizer::Parameters;
    use crate::stepwise::StepwiseNet;
    use crate::tensors::Input;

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
