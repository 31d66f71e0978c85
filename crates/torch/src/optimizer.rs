//! AdamW, Muon and the running average of the weights. They are ours because tch cannot save an optimiser.

use inarow_base::Result;
use inarow_zero::train::{Optimizer, Settings, TrainerState};
use tch::{Kind, Tensor};

use crate::device::Device;
use crate::tensors::floats;
use crate::threads::side_by_side;

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.99;
const MUON_MOMENTUM: f64 = 0.9;

/// Some weights in a flat tensor, with what the optimiser remembers of them.
pub(crate) struct Parameters {
    pub weights: Tensor,
    pub momentum: Tensor,
    pub variance: Tensor,
    /// The running average of the weights, which is the model.
    pub average: Tensor,
}

impl Parameters {
    /// With the names that a saved state has for them.
    fn tensors(&self) -> [(&'static str, &Tensor); 4] {
        let Parameters { weights, momentum, variance, average } = self;
        [("weights", weights), ("momentum", momentum), ("variance", variance), ("average", average)]
    }

    fn map(&self, change: impl Fn(&Tensor) -> Tensor) -> Parameters {
        let [weights, momentum, variance, average] =
            self.tensors().map(|(_, tensor)| change(tensor));
        Parameters { weights, momentum, variance, average }
    }
}

/// Parameters that hold, in this order, hidden layers' weights, other weights, and biases.
pub(crate) struct Variable {
    /// Of its tensors' names in a saved state.
    pub prefix: String,
    pub parameters: Parameters,
    /// The hidden weights as stacks of equal matrices: how many, their rows and their columns.
    pub hidden_stacks: Vec<[i64; 3]>,
    pub first_bias: i64,
    /// Once the net has grown: for each weight, the steps that were made before it came.
    pub born: Option<Tensor>,
}

impl Variable {
    pub fn new(
        prefix: String,
        weights: Tensor,
        stacks: Vec<[i64; 3]>,
        first_bias: i64,
    ) -> Variable {
        let (momentum, variance) = (weights.zeros_like(), weights.zeros_like());
        let parameters = Parameters { momentum, variance, average: weights.copy(), weights };
        Variable { prefix, parameters, hidden_stacks: stacks, first_bias, born: None }
    }
}

/// All that the steps of training change.
pub struct Training {
    pub(crate) variables: Vec<Variable>,
    pub(crate) steps: u64,
    pub(crate) settings: Settings,
    pub(crate) device: Device,
}

impl Training {
    pub(crate) fn new(variables: Vec<Variable>, settings: &Settings, device: Device) -> Training {
        Training { variables, steps: 0, settings: settings.clone(), device }
    }

    pub(crate) fn move_to(&mut self, device: Device) {
        for variable in &mut self.variables {
            variable.parameters = variable.parameters.map(|tensor| tensor.to_device(device.0));
            variable.born = variable.born.as_ref().map(|born| born.to_device(device.0));
        }
        self.device = device;
    }

    /// How many ways a step is split.
    pub(crate) fn parts(&self) -> usize {
        self.device.parts(self.settings.threads)
    }

    /// `rate_factor` is the schedule's. The warm-up and the cooling are added here.
    pub(crate) fn step(&mut self, gradients: &[Option<Tensor>], rate_factor: f64) {
        self.steps += 1;
        let factor = self.settings.factor_at_step(self.steps, rate_factor);
        let share = self.settings.share_in_average(self.steps);
        for (variable, gradient) in self.variables.iter().zip(gradients) {
            if let Some(gradient) = gradient {
                let is_muon = self.settings.optimizer == Optimizer::Muon;
                let by_muon = if is_muon { self.muon(variable, gradient, factor) } else { 0 };
                self.adamw(variable, gradient, by_muon, factor);
            }
            let Parameters { weights, average, .. } = &variable.parameters;
            let _ = average.shallow_clone().lerp_(weights, share);
        }
    }

    /// Nesterov momentum with each matrix's step made orthogonal. Returns how many weights it moved.
    fn muon(&self, variable: &Variable, gradient: &Tensor, factor: f64) -> i64 {
        let stacks = &variable.hidden_stacks;
        let sizes: Vec<i64> = stacks.iter().map(|shape| shape.iter().product()).collect();
        let count = sizes.iter().sum();
        if count == 0 {
            return 0;
        }
        let mut hidden = variable.parameters.map(|flat| flat.narrow(0, 0, count));
        let gradient = gradient.narrow(0, 0, count);
        let _ = hidden.momentum.lerp_(&gradient, 1.0 - MUON_MOMENTUM);
        let look_ahead = gradient.lerp(&hidden.momentum, MUON_MOMENTUM);

        let mut shares = Vec::new();
        for (stack, &shape) in look_ahead.split_with_sizes(&sizes, 0).iter().zip(stacks) {
            shares.extend(stack.view(shape).chunk(self.parts() as i64, 0));
        }
        let step = match &shares[..] {
            // A single matrix is left to libtorch's own threads.
            [matrix] => orthogonalise(matrix).view([-1]),
            _ => Tensor::cat(&side_by_side(shares, |share| orthogonalise(&share).view([-1])), 0),
        };
        let rate = factor * self.settings.muon_rate;
        hidden.weights *= 1.0 - rate * self.settings.weight_decay;
        hidden.weights -= step * rate;
        count
    }

    /// For the weights from `first` on. Biases do without the weight decay.
    fn adamw(&self, variable: &Variable, gradient: &Tensor, first: i64, factor: f64) {
        let rate = factor * self.settings.learning_rate;
        let rest = |flat: &Tensor| flat.slice(0, first, None, 1);
        let (mut own, gradient) = (variable.parameters.map(rest), rest(gradient));
        let mut decayed = own.weights.narrow(0, 0, variable.first_bias - first);
        decayed *= 1.0 - rate * self.settings.weight_decay;

        let _ = own.momentum.lerp_(&gradient, 1.0 - BETA_1);
        let _ = own.variance.lerp_(&gradient.square(), 1.0 - BETA_2);
        // Both averages start from zero, and have come only a share of the way: the bias correction.
        own.weights -= match &variable.born {
            None => {
                let share = |beta: f64| 1.0 - beta.powi(self.steps.min(100_000) as i32);
                let deviation = (&own.variance / share(BETA_2)).sqrt() + 1e-8;
                &own.momentum / deviation * (rate / share(BETA_1))
            }
            Some(born) => {
                let age = (self.steps as f64 - rest(born)).clamp_min(1.0);
                let share = |beta: f64| -(&age * beta.ln()).expm1();
                let deviation = (&own.variance / share(BETA_2)).sqrt() + 1e-8;
                &own.momentum / share(BETA_1) / deviation * rate
            }
        };
    }

    pub(crate) fn is_finite(&self) -> bool {
        let is_finite = |weights: &Tensor| weights.isfinite().all().int64_value(&[]) == 1;
        self.variables.iter().all(|variable| is_finite(&variable.parameters.weights))
    }

    pub(crate) fn save(&self) -> TrainerState {
        let mut tensors = Vec::new();
        for Variable { prefix, parameters, born, .. } in &self.variables {
            let born = born.as_ref().map(|born| ("born", born));
            for (name, tensor) in parameters.tensors().into_iter().chain(born) {
                tensors.push((format!("{prefix}{name}"), floats(tensor)));
            }
        }
        TrainerState::new(self.steps, tensors)
    }

    pub(crate) fn restore(&mut self, state: &TrainerState) -> Result<()> {
        for Variable { prefix, parameters, born, .. } in &mut self.variables {
            let saved = |name| state.tensor(&format!("{prefix}{name}"), parameters.weights.numel());
            for (name, tensor) in parameters.tensors() {
                tensor.shallow_clone().copy_(&Tensor::from_slice(saved(name)?));
            }
            *born = saved("born").ok().map(|steps| self.device.tensor(steps));
        }
        self.steps = state.steps;
        Ok(())
    }
}

/// Brings every singular value of each matrix near 1, by the five Newton-Schulz steps and
/// coefficients of Jordan and others' Muon.
fn orthogonalise(matrices: &Tensor) -> Tensor {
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
        crate::weights::random(&Layout::new(Architecture::default(), false), seed)
    }

    #[test]
    fn adamw_matches_libtorchs_own() {
        let mut settings = Settings::default();
        settings.cooling_steps = 10;
        settings.optimizer = Optimizer::AdamW;
        let weights = random(1);
        let all = weights.numel() as i64;
        let variable = Variable::new(String::new(), weights.shallow_clone(), Vec::new(), all);
        let mut ours = Training::new(vec![variable], &settings, Device::CPU);
        let store = nn::VarStore::new(tch::Device::Cpu);
        let theirs = store.root().var_copy("weights", &weights);
        let config = nn::AdamW {
            beta1: BETA_1,
            beta2: BETA_2,
            wd: settings.weight_decay,
            ..Default::default()
        };
        let mut optimizer = config.build(&store, 0.0).unwrap();
        for step in 1..=30 {
            let gradient = random(100 + step);
            ours.step(&[Some(gradient.copy())], 1.0);
            optimizer.set_lr(
                settings.learning_rate / (1.0 + step as f64 / 10.0).sqrt()
                    * (step as f64 / 20.0).min(1.0),
            );
            optimizer.backward_step(&(&theirs * gradient).sum(Kind::Float));
        }
        assert!((weights - theirs).abs().max().double_value(&[]) < 1e-5);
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
