//! AdamW and Muon. They are ours because tch cannot save an optimiser.

use inarow_base::Result;
use inarow_zero::train::{Settings, TrainerState};
use tch::{Kind, Tensor};

use crate::tensors::floats;

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.99;
const MUON_MOMENTUM: f64 = 0.9;

/// Some weights, with what the optimiser remembers of them.
pub(crate) struct Parameters {
    pub weights: Tensor,
    pub momentum: Tensor,
    pub variance: Tensor,
    /// The running average of the weights, which is the model.
    pub average: Tensor,
}

impl Parameters {
    pub fn new(weights: Tensor) -> Parameters {
        let average = weights.copy();
        Parameters {
            momentum: weights.zeros_like(),
            variance: weights.zeros_like(),
            average,
            weights,
        }
    }

    /// With the names that a saved state has for them.
    pub fn tensors(&self) -> [(&'static str, &Tensor); 4] {
        let Parameters { weights, momentum, variance, average } = self;
        [("weights", weights), ("momentum", momentum), ("variance", variance), ("average", average)]
    }

    pub fn map(&self, change: impl Fn(&Tensor) -> Tensor) -> Parameters {
        let [weights, momentum, variance, average] =
            self.tensors().map(|(_, tensor)| change(tensor));
        Parameters { weights, momentum, variance, average }
    }

    /// Each tensor's name in a saved state is `prefix` and its own.
    pub fn save(&self, prefix: &str) -> [(String, Vec<f32>); 4] {
        self.tensors().map(|(name, tensor)| (format!("{prefix}{name}"), floats(tensor)))
    }

    pub fn restore(&mut self, prefix: &str, state: &TrainerState) -> Result<()> {
        for (name, tensor) in self.tensors() {
            let saved = state.tensor(&format!("{prefix}{name}"), tensor.numel())?;
            tensor.shallow_clone().copy_(&Tensor::from_slice(saved).view_as(tensor));
        }
        Ok(())
    }

    pub fn are_finite(&self) -> bool {
        self.weights.isfinite().all().int64_value(&[]) == 1
    }
}

/// One step of the optimisers.
pub(crate) struct Update<'a> {
    settings: &'a Settings,
    /// From 1.
    step: u64,
    /// On both learning rates.
    factor: f64,
}

impl Update<'_> {
    /// `rate_factor` is the schedule's. The warm-up and the cooling are added here.
    pub fn new(settings: &Settings, step: u64, rate_factor: f64) -> Update<'_> {
        Update { settings, step, factor: settings.factor_at_step(step, rate_factor) }
    }

    /// Nesterov momentum, whose step `orthogonalise` replaces with orthogonal matrices.
    pub fn muon(
        &self,
        parameters: &mut Parameters,
        gradient: &Tensor,
        orthogonalise: impl FnOnce(&Tensor) -> Tensor,
    ) {
        let rate = self.factor * self.settings.muon_rate;
        let _ = parameters.momentum.lerp_(gradient, 1.0 - MUON_MOMENTUM);
        let look_ahead = gradient.lerp(&parameters.momentum, MUON_MOMENTUM);
        parameters.weights *= 1.0 - rate * self.settings.weight_decay;
        parameters.weights -= orthogonalise(&look_ahead) * rate;
    }

    /// AdamW's weight decay, which goes before its step, and which biases do without.
    pub fn decay(&self, mut weights: Tensor) {
        weights *= 1.0 - self.factor * self.settings.learning_rate * self.settings.weight_decay;
    }

    pub fn adam(&self, parameters: &mut Parameters, gradient: &Tensor) {
        let rate = self.factor * self.settings.learning_rate;
        let _ = parameters.momentum.lerp_(gradient, 1.0 - BETA_1);
        let _ = parameters.variance.lerp_(&gradient.square(), 1.0 - BETA_2);
        // Both averages start from zero, and have come only this share of the way.
        let grown = |beta: f64| 1.0 - beta.powi(self.step.min(100_000) as i32);
        let deviation = (&parameters.variance / grown(BETA_2)).sqrt() + 1e-8;
        parameters.weights -= &parameters.momentum / deviation * (rate / grown(BETA_1));
    }

    pub fn average(&self, parameters: &mut Parameters) {
        let share = self.settings.share_in_average(self.step);
        let _ = parameters.average.lerp_(&parameters.weights, share);
    }
}

/// Brings every singular value of each matrix near 1, by the five Newton-Schulz steps and
/// coefficients of Jordan and others' Muon.
pub(crate) fn orthogonalise(matrices: &Tensor) -> Tensor {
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
    use crate::layout::Layout;

    fn random(seed: u64) -> Tensor {
        crate::init::random(&Layout::new(Architecture::default()), seed)
    }

    #[test]
    fn adamw_matches_libtorchs_own() {
        let mut settings = Settings::default();
        settings.cooling_steps = 10;
        let mut ours = Parameters::new(random(1));
        let store = nn::VarStore::new(tch::Device::Cpu);
        let theirs = store.root().var_copy("weights", &ours.weights);
        let config = nn::AdamW {
            beta1: BETA_1,
            beta2: BETA_2,
            wd: settings.weight_decay,
            ..Default::default()
        };
        let mut optimizer = config.build(&store, 0.0).unwrap();
        for step in 1..=30 {
            let gradient = random(100 + step);
            let update = Update::new(&settings, step, 1.0);
            update.decay(ours.weights.shallow_clone());
            update.adam(&mut ours, &gradient);
            optimizer.set_lr(
                settings.learning_rate / (1.0 + step as f64 / 10.0).sqrt()
                    * (step as f64 / 20.0).min(1.0),
            );
            optimizer.backward_step(&(&theirs * gradient).sum(Kind::Float));
        }
        assert!((ours.weights - theirs).abs().max().double_value(&[]) < 1e-5);
    }

    #[test]
    fn orthogonalised_rows_are_nearly_orthonormal() {
        let values = random(2).narrow(0, 0, 2 * 32 * 288);
        let skew =
            Tensor::linspace(1.0, 20.0, 32, (Kind::Float, tch::Device::Cpu)).view([1, 32, 1]);
        let singular = orthogonalise(&(values.view([2, 32, 288]) * skew)).svd(true, false).1;
        assert!(singular.min().double_value(&[]) > 0.6 && singular.max().double_value(&[]) < 1.25);
    }
}
