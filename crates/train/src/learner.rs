use std::borrow::Borrow;

use inarow_game::{Rules, Symmetry};
use inarow_net::{Architecture, Model};
use inarow_support::seed::Stream;
use inarow_support::{Error, Result};
use rand::Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use tch::Kind;

use crate::batch::{Batch, Pick};
use crate::input::Form;
use crate::layout::Layout;
use crate::net::{self, Net, use_one_thread};
use crate::optimizer::State;
use crate::revive::revive;
use crate::{Device, Losses, Pool, Settings, loss};

/// A net in training, with its optimiser.
pub struct Learner {
    pub(crate) rules: Rules,
    pub(crate) layout: Layout,
    pub(crate) settings: Settings,
    pub(crate) state: State,
    pub(crate) form: Form,
}

impl Learner {
    /// Starts from random weights.
    pub fn new(
        rules: Rules,
        architecture: Architecture,
        settings: &Settings,
        seed: u64,
    ) -> Result<Learner> {
        architecture.check().and(settings.check()).map_err(Error::Usage)?;
        use_one_thread();
        let layout = Layout::new(architecture);
        let (state, kind) = (
            State::new(layout.random(seed)),
            Device::CPU.kind(architecture.kind, settings.precision),
        );
        let form = Form { net: architecture.kind, kind, device: Device::CPU };
        Ok(Learner { rules, layout, settings: settings.clone(), state, form })
    }

    /// Starts from `model`, which may be for another board size.
    pub fn from_model(rules: Rules, model: &Model, settings: &Settings) -> Result<Learner> {
        model.check_plays(rules).map_err(Error::failed)?;
        let learner = Learner::new(rules, model.architecture(), settings, 0)?;
        Ok(Learner { state: State::new(learner.layout.flatten(model)), ..learner })
    }

    /// A learner starts on the CPU.
    pub fn move_to(&mut self, device: Device) {
        self.state
            .tensors_mut()
            .into_iter()
            .for_each(|tensor| *tensor = tensor.to_device(device.0));
        (self.form.device, self.form.kind) =
            (device, device.kind(self.form.net, self.settings.precision));
    }

    pub fn model(&self) -> Result<Model> {
        self.layout.to_model(&self.state.average, self.rules).map_err(|_| self.diverged())
    }

    pub fn steps(&self) -> u64 {
        self.state.steps
    }

    pub(crate) fn diverged(&self) -> Error {
        Error::failed(format!(
            "the loss stopped being finite at step {}; the last good model is kept. Try lower learning rates",
            self.state.steps
        ))
    }

    /// One step on a batch drawn from all positions of `pools`, which must hold some.
    /// `progress`, from 0 to 1, is the place in the schedule.
    pub fn step_on_sample(
        &mut self,
        pools: &[&Pool],
        progress: f64,
        rng: &mut Stream,
    ) -> Result<Losses> {
        let ends: Vec<u64> = pools
            .iter()
            .scan(0, |end, pool| {
                *end += pool.len() as u64;
                Some(*end)
            })
            .collect();
        let total = ends.last().copied().filter(|&total| total > 0);
        let total = total.ok_or_else(|| Error::failed("there are no positions to train on"))?;
        let positions: Vec<_> = (0..self.settings.batch)
            .map(|_| {
                loop {
                    let drawn = rng.random_range(0..total);
                    let which = ends.partition_point(|&end| end <= drawn);
                    let (pool, index) = (pools[which], (ends[which] - 1 - drawn) as usize);
                    if !pool.sample(index).is_settled || rng.random_bool(self.settings.settled) {
                        break (pool, index);
                    }
                }
            })
            .collect();
        self.step(&positions, progress, rng)
    }

    /// One step on these positions, each turned by a random symmetry.
    pub(crate) fn step(
        &mut self,
        positions: &[(&Pool, usize)],
        progress: f64,
        rng: &mut Stream,
    ) -> Result<Losses> {
        let mut turn =
            || self.rules.symmetries().choose(rng).copied().unwrap_or(Symmetry::IDENTITY);
        let picks: Vec<Pick> =
            positions.iter().map(|&(pool, index)| (pool, index, turn())).collect();
        let (rules, form) = (self.rules, self.form);
        self.step_on_lanes(self.lanes(&picks), progress, |lane| Batch::new(rules, lane, form))
    }

    pub(crate) fn lanes<'a, 'b>(&self, picks: &'a [Pick<'b>]) -> Vec<&'a [Pick<'b>]> {
        let lanes = if self.form.device.is_gpu() { 1 } else { self.settings.threads };
        picks.chunks(picks.len().div_ceil(lanes).max(1)).collect()
    }

    pub(crate) fn step_on_lanes<Lane: Send, B: Borrow<Batch>>(
        &mut self,
        lanes: Vec<Lane>,
        progress: f64,
        batch: impl Fn(Lane) -> B + Sync,
    ) -> Result<Losses> {
        use_one_thread();
        let work: Vec<_> =
            lanes.into_iter().map(|lane| (lane, self.state.weights.detach())).collect();
        let (layout, kind, value_weight) =
            (&self.layout, self.form.kind, self.settings.value_weight);
        let results = work.into_par_iter().map(|(lane, weights)| {
            use_one_thread();
            let batch = batch(lane);
            let batch = batch.borrow();
            let slopes = |outputs: &_| loss::slopes(outputs, batch, value_weight);
            let (outputs, gradient) = net::gradient(layout, &weights, kind, &batch.input, slopes);
            (gradient, Losses::of(&outputs, batch))
        });
        let (mut gradient, mut total) = (self.state.weights.zeros_like(), Losses::default());
        for (part, losses) in results.collect::<Vec<_>>() {
            gradient += part;
            total += losses;
        }
        gradient /= total.samples() as f64;
        if !(total.policy() + total.value() + gradient.sum(Kind::Float).double_value(&[]))
            .is_finite()
        {
            return Err(self.diverged());
        }
        self.state.step(
            &gradient,
            &self.layout,
            &self.settings,
            self.settings.rate_factor(progress),
        );
        if self.state.steps.checked_rem(self.settings.revive_steps) == Some(0) {
            revive(&mut self.state, &self.layout);
        }
        Ok(total)
    }

    /// The model's losses on every position of `pool`, as played.
    pub fn validate(&self, pool: &Pool) -> Losses {
        let (rules, layout, form) = (self.rules, &self.layout, self.form);
        let mut total = Losses::default();
        for first in (0..pool.len()).step_by(self.settings.batch) {
            let indices = first..pool.len().min(first + self.settings.batch);
            let picks: Vec<Pick> = indices.map(|index| (pool, index, Symmetry::IDENTITY)).collect();
            let work: Vec<_> = self
                .lanes(&picks)
                .into_iter()
                .map(|lane| (lane, self.state.average.detach()))
                .collect();
            let parts = work.into_par_iter().map(|(lane, weights)| {
                use_one_thread();
                let batch = Batch::new(rules, lane, form);
                Losses::of(&Net::new(layout, &weights, form.kind).forward(&batch.input), &batch)
            });
            parts.collect::<Vec<_>>().into_iter().for_each(|losses| total += losses);
        }
        total
    }
}
