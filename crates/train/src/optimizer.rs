//! AdamW and Muon over the flat weights. They are ours because tch cannot save an optimiser.

use rayon::prelude::*;
use tch::{Kind, Tensor};

use crate::layout::Layout;
use crate::net::use_one_thread;
use crate::{Optimizer, Settings};

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.99;
const MUON_MOMENTUM: f64 = 0.9;
const WARM_UP_STEPS: f64 = 20.0;

/// Everything that a training step changes.
pub(crate) struct State {
    pub weights: Tensor,
    pub momentum: Tensor,
    pub variance: Tensor,
    /// The running average of the weights, which is the model.
    pub average: Tensor,
    pub steps: u64,
}

impl State {
    pub fn new(weights: Tensor) -> State {
        let (momentum, variance) = (weights.zeros_like(), weights.zeros_like());
        State { average: weights.copy(), weights, momentum, variance, steps: 0 }
    }

    pub fn tensors_mut(&mut self) -> [&mut Tensor; 4] {
        [&mut self.weights, &mut self.momentum, &mut self.variance, &mut self.average]
    }

    pub fn step(
        &mut self,
        gradient: &Tensor,
        layout: &Layout,
        settings: &Settings,
        rate_factor: f64,
    ) {
        self.steps += 1;
        let cooled = if settings.cooling_steps > 0 {
            self.steps as f64 / settings.cooling_steps as f64
        } else {
            0.0
        };
        let factor =
            rate_factor / (1.0 + cooled).sqrt() * (self.steps as f64 / WARM_UP_STEPS).min(1.0);
        let [hidden, outputs, biases] = layout.sections();
        let by_muon = if settings.optimizer == Optimizer::Muon { hidden } else { 0 };
        if by_muon > 0 {
            let [mut weights, mut momentum, gradient] =
                [&self.weights, &self.momentum, gradient].map(|flat| flat.narrow(0, 0, by_muon));
            let _ = momentum.lerp_(&gradient, 1.0 - MUON_MOMENTUM);
            let (ahead, stacks) = (gradient.lerp(&momentum, MUON_MOMENTUM), layout.stacks());
            let sizes: Vec<i64> = stacks.iter().map(|shape| shape.iter().product()).collect();
            let lanes = if ahead.device().is_cuda() { 1 } else { settings.threads as i64 };
            let stacks = ahead.split_with_sizes(&sizes, 0).into_iter().zip(stacks);
            let parts: Vec<_> =
                stacks.flat_map(|(flat, shape)| flat.view(shape).chunk(lanes, 0)).collect();
            let parts = parts.into_par_iter().map(|part| orthogonalise(&part).view([-1]));
            let rate = factor * settings.muon_rate;
            weights *= 1.0 - rate * settings.weight_decay;
            weights -= Tensor::cat(&parts.collect::<Vec<_>>(), 0) * rate;
        }
        let rest = hidden + outputs + biases - by_muon;
        let [mut weights, mut momentum, mut variance, gradient] =
            [&self.weights, &self.momentum, &self.variance, gradient]
                .map(|flat| flat.narrow(0, by_muon, rest));
        let _ = momentum.lerp_(&gradient, 1.0 - BETA_1);
        let _ = variance.lerp_(&gradient.square(), 1.0 - BETA_2);
        let unbias = |beta: f64| 1.0 - beta.powi(self.steps.min(100_000) as i32);
        let rate = factor * settings.learning_rate;
        let mut decayed = weights.narrow(0, 0, rest - biases);
        decayed *= 1.0 - rate * settings.weight_decay;
        weights -= momentum / ((variance / unbias(BETA_2)).sqrt() + 1e-8) * (rate / unbias(BETA_1));

        // Early on the weights change too fast for a long average.
        let horizon = (settings.average_steps as f64).min(1.0 + self.steps as f64 / 10.0);
        let _ = self.average.lerp_(&self.weights, 1.0 / horizon);
    }
}

/// Brings every singular value of each matrix near 1, by the five Newton-Schulz steps and
/// coefficients of Jordan and others' Muon.
fn orthogonalise(matrices: &Tensor) -> Tensor {
    use_one_thread();
    let norms = matrices.square().sum_dim_intlist(&[1, 2][..], true, Kind::Float).sqrt();
    let mut x = matrices / (norms + 1e-12);
    for _ in 0..5 {
        let gram = x.bmm(&x.transpose(1, 2));
        let mixed = gram.baddbmm(&gram, &gram, -4.775, 2.0315);
        x = x.baddbmm(&mixed, &x, 3.4445, 1.0);
    }
    x
}

#[cfg(test)]
mod tests {
    use inarow_net::Architecture;
    use tch::nn::{self, OptimizerConfig};

    use super::*;

    #[test]
    fn adamw_matches_libtorchs_own() {
        let layout = Layout::new(Architecture::default());
        let settings =
            Settings { optimizer: Optimizer::AdamW, cooling_steps: 10, ..Settings::default() };
        let decayed = layout.sections()[..2].iter().sum();
        let mut ours = State::new(layout.random(1));
        let store = nn::VarStore::new(tch::Device::Cpu);
        let theirs = store.root().var_copy("weights", &ours.weights.narrow(0, 0, decayed));
        let config = nn::AdamW {
            beta1: BETA_1,
            beta2: BETA_2,
            wd: settings.weight_decay,
            ..Default::default()
        };
        let mut optimizer = config.build(&store, 0.0).unwrap();
        for step in 1..=30 {
            let gradient = layout.random(100 + step);
            ours.step(&gradient, &layout, &settings, 1.0);
            optimizer.set_lr(
                settings.learning_rate / (1.0 + step as f64 / 10.0).sqrt()
                    * (step as f64 / WARM_UP_STEPS).min(1.0),
            );
            optimizer.backward_step(&(&theirs * gradient.narrow(0, 0, decayed)).sum(Kind::Float));
        }
        assert!((ours.weights.narrow(0, 0, decayed) - theirs).abs().max().double_value(&[]) < 1e-5);
    }

    #[test]
    fn orthogonalised_rows_are_nearly_orthonormal() {
        let values = Layout::new(Architecture::default()).random(2).narrow(0, 0, 2 * 32 * 288);
        let skew =
            Tensor::linspace(1.0, 20.0, 32, (Kind::Float, tch::Device::Cpu)).view([1, 32, 1]);
        let singular = orthogonalise(&(values.view([2, 32, 288]) * skew)).svd(true, false).1;
        assert!(singular.min().double_value(&[]) > 0.6 && singular.max().double_value(&[]) < 1.25);
    }
}
