use inarow_game::{Rules, Symmetry};
use inarow_net::{Architecture, Model};
use inarow_support::seed::Stream;
use inarow_support::{Error, Result};
use rand::Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use crate::batch::{Batch, Pick};
use crate::net::{Layout, floats, use_one_thread};
use crate::optimizer::State;
use crate::{Device, Pool, Settings};

/// Sums over samples.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    samples: u64,
    policy: f64,
    value: f64,
    agreements: f64,
}

impl Losses {
    pub fn samples(&self) -> u64 {
        self.samples
    }

    fn mean(&self, sum: f64) -> f64 {
        sum / self.samples.max(1) as f64
    }

    /// The mean cross-entropy of the policy, in nats.
    pub fn policy(&self) -> f64 {
        self.mean(self.policy)
    }

    /// The mean cross-entropy of win, draw and loss, in nats.
    pub fn value(&self) -> f64 {
        self.mean(self.value)
    }

    /// How often the net's top move is a top move of the target.
    pub fn agreement(&self) -> f64 {
        self.mean(self.agreements)
    }
}

impl std::ops::AddAssign for Losses {
    fn add_assign(&mut self, other: Losses) {
        self.samples += other.samples;
        self.policy += other.policy;
        self.value += other.value;
        self.agreements += other.agreements;
    }
}

/// A net in training, with its optimiser.
pub struct Learner {
    pub(crate) rules: Rules,
    pub(crate) layout: Layout,
    pub(crate) settings: Settings,
    pub(crate) state: State,
    pub(crate) kind: Kind,
    pub(crate) device: Device,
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
        let (state, kind) = (State::new(layout.random(seed)), Device::CPU.kind(settings.precision));
        Ok(Learner { rules, layout, settings: settings.clone(), state, kind, device: Device::CPU })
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
        (self.device, self.kind) = (device, device.kind(self.settings.precision));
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

    /// One step on a batch drawn evenly from all positions of `pools`, which must hold some.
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
                let drawn = rng.random_range(0..total);
                let which = ends.partition_point(|&end| end <= drawn);
                (pools[which], (ends[which] - 1 - drawn) as usize)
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
        let (rules, kind, device) = (self.rules, self.kind, self.device);
        self.step_on_lanes(self.lanes(&picks), progress, |lane| {
            Batch::new(rules, lane, kind, device)
        })
    }

    pub(crate) fn lanes<'a, 'b>(&self, picks: &'a [Pick<'b>]) -> Vec<&'a [Pick<'b>]> {
        let lanes = if self.device.is_gpu() { 1 } else { self.settings.threads };
        picks.chunks(picks.len().div_ceil(lanes).max(1)).collect()
    }

    pub(crate) fn step_on_lanes<Lane: Send>(
        &mut self,
        lanes: Vec<Lane>,
        progress: f64,
        batch: impl Fn(Lane) -> Batch + Sync,
    ) -> Result<Losses> {
        use_one_thread();
        let work: Vec<_> =
            lanes.into_iter().map(|lane| (lane, self.state.weights.detach())).collect();
        let (layout, kind, value_weight) = (&self.layout, self.kind, self.settings.value_weight);
        let results = work.into_par_iter().map(|(lane, weights)| {
            use_one_thread();
            let weights = weights.set_requires_grad(true);
            let (policy, value, losses) = measure(layout, &weights, kind, &batch(lane));
            (
                Tensor::run_backward(&[policy + value * value_weight], &[weights], false, false)
                    .remove(0),
                losses,
            )
        });
        let (mut gradient, mut total) = (self.state.weights.zeros_like(), Losses::default());
        for (part, losses) in results.collect::<Vec<_>>() {
            gradient += part;
            total += losses;
        }
        gradient /= total.samples as f64;
        if !(total.policy + total.value + gradient.sum(Kind::Float).double_value(&[])).is_finite() {
            return Err(self.diverged());
        }
        self.state.step(
            &gradient,
            &self.layout,
            &self.settings,
            self.settings.rate_factor(progress),
        );
        Ok(total)
    }

    /// The model's losses on every position of `pool`, as played.
    pub fn validate(&self, pool: &Pool) -> Losses {
        let (rules, layout, kind, device) = (self.rules, &self.layout, self.kind, self.device);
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
                measure(layout, &weights, kind, &Batch::new(rules, lane, kind, device)).2
            });
            parts.collect::<Vec<_>>().into_iter().for_each(|losses| total += losses);
        }
        total
    }
}

/// The summed policy and value losses, as tensors and as numbers.
fn measure(
    layout: &Layout,
    weights: &Tensor,
    kind: Kind,
    batch: &Batch,
) -> (Tensor, Tensor, Losses) {
    let (logits, wdl) = layout.unpack(weights, kind).forward(&batch.planes);
    let logits = logits + &batch.mask;
    let entropy = |logits: &Tensor, target: &Tensor| {
        -(logits.log_softmax(1, Kind::Float) * target).sum(Kind::Float)
    };
    let (policy, value) = (entropy(&logits, &batch.policy), entropy(&wdl, &batch.wdl));
    let (guessed, wanted, cells) =
        (floats(&logits), floats(&batch.policy), logits.size()[1] as usize);
    let agreeing = guessed.chunks(cells).zip(wanted.chunks(cells)).filter(|(guessed, wanted)| {
        let top = guessed.iter().zip(*wanted).max_by(|a, b| a.0.total_cmp(b.0));
        top.is_some_and(|(_, weight)| wanted.iter().all(|other| other <= weight))
    });
    let losses = Losses {
        samples: (wanted.len() / cells) as u64,
        policy: policy.double_value(&[]),
        value: value.double_value(&[]),
        agreements: agreeing.count() as f64,
    };
    (policy, value, losses)
}
