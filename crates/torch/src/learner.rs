//! The trainer of the built-in nets.

use inarow_base::seed::Stream;
use inarow_base::{Error, Result};
use inarow_game::Rules;
use inarow_net::{Architecture, Model};
use inarow_zero::replay::{Batch, Encoding, Form, Pick, ReplayBuffer, Sampler};
use inarow_zero::train::{Losses, Notes, Optimizer, Settings, Trainer, TrainerState, diverged};
use rayon::prelude::*;
use tch::{Kind, Tensor};

use crate::device::Device;
use crate::layout::{Layout, Section};
use crate::loss::{LossSums, Targets};
use crate::net::{BuiltInNet, backpropagate, encoding_for};
use crate::optimizer::{Parameters, Update, orthogonalise};
use crate::revive::revive;
use crate::tensors::Input;
use crate::threads::use_one_thread;
use crate::{init, scaling};

/// In the saved state of a net that has grown: its blocks and channels.
const GROWN_SHAPE: &str = "grown_shape";

/// A net in training, with its optimiser.
pub struct Learner {
    rules: Rules,
    /// Before any growth.
    first_net: Architecture,
    layout: Layout,
    settings: Settings,
    device: Device,
    parameters: Parameters,
    /// They turn the parameters' numbers into the model's weights.
    factors: Tensor,
    steps: u64,
    unread_losses: LossSums,
}

/// `work` for each of `items` on the current rayon pool, in their order.
fn side_by_side<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let on_one_thread = |item| {
        use_one_thread();
        work(item)
    };
    items.into_par_iter().map(on_one_thread).collect()
}

/// Each thread adds up one stretch of all `gradients`, always in their order, so that the rounding
/// does not depend on the threads.
fn sum_in_order(gradients: &[Tensor]) -> Tensor {
    let total = gradients[0].zeros_like();
    let stretches = gradients.len().div_ceil(2) as i64;
    let mut work: Vec<_> = total.chunk(stretches, 0).into_iter().map(|sum| (sum, vec![])).collect();
    for gradient in gradients {
        for ((_, terms), term) in work.iter_mut().zip(gradient.chunk(stretches, 0)) {
            terms.push(term);
        }
    }
    side_by_side(work, |(mut sum, terms)| terms.into_iter().for_each(|term| sum += term));
    total
}

impl Learner {
    /// Starts from random weights.
    pub fn new(
        rules: Rules,
        architecture: Architecture,
        settings: &Settings,
        seed: u64,
    ) -> Result<Learner> {
        Learner::starting_at(rules, architecture, settings, |layout| init::random(layout, seed))
    }

    /// Starts from `model`, which may be for another board size.
    pub fn from_model(rules: Rules, model: &Model, settings: &Settings) -> Result<Learner> {
        model.check_plays(rules).map_err(Error::failed)?;
        let weights = |layout: &Layout| scaling::from_model(layout, model);
        Learner::starting_at(rules, model.architecture(), settings, weights)
    }

    fn starting_at(
        rules: Rules,
        architecture: Architecture,
        settings: &Settings,
        weights: impl FnOnce(&Layout) -> Tensor,
    ) -> Result<Learner> {
        architecture.check().and(settings.check()).map_err(Error::Usage)?;
        use_one_thread();
        let layout = Layout::for_training(architecture, settings);
        Ok(Learner {
            rules,
            first_net: architecture,
            settings: settings.clone(),
            device: Device::CPU,
            parameters: Parameters::new(weights(&layout)),
            factors: scaling::factors(&layout),
            layout,
            steps: 0,
            unread_losses: LossSums::default(),
        })
    }

    /// A learner starts on the CPU.
    pub fn move_to(&mut self, device: Device) {
        self.parameters = self.parameters.map(|tensor| tensor.to_device(device.0));
        self.factors = self.factors.to_device(device.0);
        self.device = device;
    }

    /// Takes up another shape, with these trained numbers and an optimiser that starts afresh.
    fn reshape(&mut self, layout: Layout, numbers: Tensor) {
        self.parameters = Parameters::new(numbers);
        self.factors = scaling::factors(&layout);
        self.layout = layout;
        self.move_to(self.device);
    }

    pub fn model(&self) -> Result<Model> {
        let weights = &self.parameters.average * &self.factors;
        scaling::to_model(&self.layout, &weights, self.rules).map_err(|_| diverged(self.steps))
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub(crate) fn architecture(&self) -> Architecture {
        self.layout.architecture
    }

    fn kind(&self) -> Kind {
        self.device.training_kind(self.architecture(), self.settings.precision)
    }

    /// One step on a batch drawn from all positions of `buffers`, which must hold some.
    /// `progress`, from 0 to 1, is the place in the schedule.
    pub fn step_on_sample(
        &mut self,
        buffers: &[&ReplayBuffer],
        progress: f64,
        rng: &mut Stream,
    ) -> Result<Losses> {
        let sampler = Sampler::new(buffers.to_vec(), self.settings.settled)?;
        let picks = sampler.draw(self.rules, self.settings.batch, rng);
        let (gradient, losses) = self.gradient(&self.batches(&picks));
        let losses = losses.read();
        if !(losses.are_finite() && gradient.sum(Kind::Float).double_value(&[]).is_finite()) {
            return Err(diverged(self.steps));
        }
        self.update(&gradient, self.settings.rate_factor(progress));
        Ok(losses)
    }

    /// The parts of a step, built side by side.
    pub(crate) fn batches(&self, picks: &[Pick]) -> Vec<Batch> {
        let Form { encoding, parts, .. } = self.form();
        let rules = self.rules;
        let each = picks.len().div_ceil(parts).max(1);
        picks.par_chunks(each).map(|picks| Batch::new(rules, picks, encoding)).collect()
    }

    /// Gives each part a thread, with its input, its targets and the weights of these `numbers`.
    fn for_each_part<R: Send>(
        &self,
        parts: &[Batch],
        numbers: &Tensor,
        work: impl Fn(&Input, &Targets, &Tensor) -> R + Sync,
    ) -> Vec<R> {
        use_one_thread();
        let weights = numbers * &self.factors;
        let kind = self.kind();
        let device = self.device;
        let parts = parts.iter().map(|batch| (batch, weights.shallow_clone())).collect();
        side_by_side(parts, |(batch, weights)| {
            work(&Input::new(&batch.input, 0, kind, device), &Targets::new(batch, device), &weights)
        })
    }

    /// Of the mean loss.
    fn gradient(&self, parts: &[Batch]) -> (Tensor, LossSums) {
        let layout = &self.layout;
        let kind = self.kind();
        let settings = &self.settings;
        let results =
            self.for_each_part(parts, &self.parameters.weights, |input, targets, weights| {
                let at_outputs = |outputs: &_| targets.gradient(outputs, settings);
                let (outputs, gradient) = backpropagate(layout, weights, kind, input, at_outputs);
                (gradient, targets.loss_sums(&outputs.policy, &outputs.wdl))
            });
        let mut gradients = Vec::new();
        let mut losses = LossSums::default();
        for (gradient, of_part) in results {
            gradients.push(gradient);
            losses.add(of_part);
        }
        let mut gradient = sum_in_order(&gradients);
        gradient *= &self.factors;
        gradient /= losses.samples as f64;
        (gradient, losses)
    }

    fn update(&mut self, gradient: &Tensor, rate_factor: f64) {
        self.steps += 1;
        let update = Update::new(&self.settings, self.steps, rate_factor);
        let by_muon = match self.settings.optimizer {
            Optimizer::Muon => self.layout.size_of(Section::HiddenWeights),
            _ => 0,
        };
        if by_muon > 0 {
            let hidden = |flat: &Tensor| flat.narrow(0, 0, by_muon);
            let orthogonalise = |step: &Tensor| self.orthogonalise_hidden(step);
            update.muon(&mut self.parameters.map(hidden), &hidden(gradient), orthogonalise);
        }

        let by_adam = gradient.numel() as i64 - by_muon;
        let rest = |flat: &Tensor| flat.narrow(0, by_muon, by_adam);
        let decayed = by_adam - self.layout.size_of(Section::Biases);
        update.decay(self.parameters.weights.narrow(0, by_muon, decayed));
        update.adam(&mut self.parameters.map(rest), &rest(gradient));

        update.average(&mut self.parameters);
        if self.steps.checked_rem(self.settings.revive_steps) == Some(0) {
            revive(&mut self.parameters, &self.layout);
        }
    }

    /// Each hidden layer's matrix by itself. Stacks of equal ones are shared among the threads.
    fn orthogonalise_hidden(&self, flat: &Tensor) -> Tensor {
        let threads = self.device.parts(self.settings.threads) as i64;
        let mut offset = 0;
        let mut shares = Vec::new();
        for shape in self.layout.hidden_stacks() {
            let size = shape.iter().product();
            shares.extend(flat.narrow(0, offset, size).view(shape).chunk(threads, 0));
            offset += size;
        }
        Tensor::cat(&side_by_side(shares, |matrices| orthogonalise(&matrices).view([-1])), 0)
    }

    /// The model's losses on every position of `buffer`, as played.
    pub fn validate(&self, buffer: &ReplayBuffer) -> Losses {
        let layout = &self.layout;
        let kind = self.kind();
        let mut total = LossSums::default();
        for first in (0..buffer.len()).step_by(self.settings.batch) {
            let indices = first..buffer.len().min(first + self.settings.batch);
            let picks: Vec<_> = indices.map(|index| Pick::as_played(buffer, index)).collect();
            let parts = self.batches(&picks);
            let sums =
                self.for_each_part(&parts, &self.parameters.average, |input, targets, weights| {
                    let outputs = BuiltInNet::new(layout, weights, kind).forward(input);
                    targets.loss_sums(&outputs.policy, &outputs.wdl)
                });
            sums.into_iter().for_each(|of_part| total.add(of_part));
        }
        total.read()
    }
}

impl Trainer for Learner {
    fn describe(&self) -> String {
        format!("A net of {}", self.architecture())
    }

    fn form(&self) -> Form {
        let encoding = match encoding_for(self.architecture().kind) {
            Encoding::Lines if self.kind() == Kind::BFloat16 => Encoding::PaddedLines,
            usual => usual,
        };
        Form::new(encoding, self.device.parts(self.settings.threads))
    }

    fn step(&mut self, parts: &[Batch], rate_factor: f64) -> Result<()> {
        if parts.is_empty() {
            return Err(Error::usage("a step needs a batch"));
        }
        let (gradient, losses) = self.gradient(parts);
        self.unread_losses.add(losses);
        self.update(&gradient, rate_factor);
        Ok(())
    }

    fn grow(&mut self, least: Architecture) -> Result<()> {
        let mut net = self.architecture();
        net.blocks = net.blocks.max(least.blocks);
        net.channels = net.channels.max(least.channels);
        if net == self.architecture() {
            return Ok(());
        }
        let fresh = Learner::new(self.rules, net, &self.settings, self.steps)?;
        let grown = self.model()?.grown_into(&fresh.model()?).map_err(Error::failed)?;
        let numbers = scaling::from_model(&fresh.layout, &grown);
        self.reshape(fresh.layout, numbers);
        Ok(())
    }

    fn take_losses(&mut self) -> Result<Losses> {
        let losses = std::mem::take(&mut self.unread_losses).read();
        let is_sound = losses.are_finite() && self.parameters.are_finite();
        if is_sound { Ok(losses) } else { Err(diverged(self.steps)) }
    }

    fn checkpoint(&self, notes: &Notes) -> Result<Vec<u8>> {
        let mut model = self.model()?;
        notes.iter().for_each(|(key, text)| model.set_note(key, text));
        Ok(model.to_bytes())
    }

    fn save(&self) -> Result<TrainerState> {
        let mut tensors = Vec::from(self.parameters.save(""));
        let net = self.architecture();
        if net != self.first_net {
            tensors.push((GROWN_SHAPE.to_owned(), vec![net.blocks as f32, net.channels as f32]));
        }
        Ok(TrainerState::new(self.steps, tensors))
    }

    fn restore(&mut self, state: &TrainerState) -> Result<()> {
        let mut net = self.first_net;
        if let Ok(&[blocks, channels]) = state.tensor(GROWN_SHAPE, 2) {
            net.blocks = blocks as usize;
            net.channels = channels as usize;
        }
        if net != self.architecture() {
            let fresh = Learner::new(self.rules, net, &self.settings, 0)?;
            self.reshape(fresh.layout, fresh.parameters.weights);
        }
        self.steps = state.steps;
        self.unread_losses = LossSums::default();
        self.parameters.restore("", state)
    }
}

#[cfg(test)]
mod tests {
    use inarow_base::seed;
    use inarow_data::GameRecord;
    use inarow_game::{Outcome, Position};

    use super::*;

    #[test]
    fn a_unit_that_never_fires_learns_again_only_when_revived() {
        let end = Position::from_notation(Rules::CONNECT4, "4444536712").unwrap();
        let mut buffer = ReplayBuffer::default();
        buffer.add(&GameRecord::from_moves(&end, 0, Outcome::Draw, ""), 0.3);
        let activity_after = |revive_steps| {
            let mut settings = Settings::default();
            settings.revive_steps = revive_steps;
            settings.batch = 8;
            let mut learner =
                Learner::new(Rules::CONNECT4, Architecture::default(), &settings, 1).unwrap();
            let (_, bias) = learner.layout.layer(&learner.parameters.weights, "blocks.1.lines.2");
            let _ = bias.get(5).fill_(-1000.0);
            let mut rng = seed::stream("test", &[]);
            for _ in 0..4 {
                learner.step_on_sample(&[&buffer], 0.0, &mut rng).unwrap();
            }
            let (momentum, _) =
                learner.layout.layer(&learner.parameters.momentum, "blocks.1.lines.2");
            momentum.select(1, 5).abs().max().double_value(&[])
        };
        assert_eq!(activity_after(0), 0.0);
        assert!(activity_after(3) > 0.0);
    }
}
