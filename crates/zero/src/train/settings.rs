use inarow_base::settings::{Any, Section, Unused, settings};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Optimizer {
    /// Orthogonalised momentum for the hidden layers' weights, and AdamW for the rest.
    Muon,
    AdamW,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// For a plain net, bf16 where the device has instructions for it, else f32.
    Auto,
    Bf16,
    F32,
}

settings! {
    /// How weights are updated.
    #[non_exhaustive]
    pub struct Settings {
        /// `muon` for the hidden layers' weights with AdamW for the rest, or `adamw` for all.
        pub optimizer: Optimizer = Optimizer::Muon, Any;
        /// AdamW's rate.
        pub learning_rate: f64 = 0.006, 0.0..=1e6;
        /// Muon's rate.
        pub muon_rate: f64 = 0.03, 0.0..=1e6;
        /// Decoupled from the gradient, and not on biases.
        pub weight_decay: f64 = 0.05, 0.0..=10.0;
        /// From this share of the schedule, the rates fall linearly to 3%.
        pub decay_from: f64 = 0.3, 0.0..=1.0;
        /// The rates are also divided by √(1 + steps / this), so that long runs do not lose units
        /// to large steps; 0 turns that off.
        pub cooling_steps: u64 = 2000, Any;
        /// After each this many steps, a line net's units that no longer fire start afresh; 0 is never.
        pub revive_steps: u64 = 50, Any;
        /// Positions a step, each with a random symmetry.
        pub batch: usize = 256, 1..=16_384;
        /// The weight of the value loss beside the policy loss.
        pub value_weight: f64 = 1.5, 0.0..=100.0;
        /// The weight of a line net's auxiliary targets, such as who fills each cell; 0 turns them off.
        pub auxiliary_weight: f64 = 1.0, 0.0..=100.0;
        /// The value target runs back from the result, and takes this share of the search's value
        /// at each move.
        pub value_mix: f64 = 0.07, 0.0..=1.0;
        /// How often a run draws a position whose move is forced, or whose result was proven a move
        /// earlier, against any other.
        pub settled: f64 = 0.25, 0.01..=1.0;
        /// The model is an average of the weights over about this many steps; 1 turns that off.
        pub average_steps: u64 = 30, 1..=1_000_000;
        /// A step is split this many ways. The result depends on this, and not on `--threads`.
        pub threads: usize = 2, 1..=256;
        /// `bf16`, `f32`, or `auto`: bf16 where the device has instructions for it and the net gains by it, which a line net does on a CPU from 48 channels on.
        pub precision: Precision = Precision::Auto, Any;
    }
}

const FINAL_RATE: f64 = 0.03;
const WARM_UP_STEPS: f64 = 20.0;

impl Settings {
    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        Section::check(self)
    }

    /// The keys that its other settings turn off.
    pub fn unused(&self) -> Vec<Unused> {
        Unused::unless(self.optimizer == Optimizer::Muon, &["muon_rate"], "it needs optimizer=muon")
    }

    /// The factor on the rates when `progress`, from 0 to 1, of the schedule has passed.
    pub fn rate_factor(&self, progress: f64) -> f64 {
        let fallen =
            ((progress - self.decay_from) / (1.0 - self.decay_from).max(1e-9)).clamp(0.0, 1.0);
        1.0 - fallen * (1.0 - FINAL_RATE)
    }

    /// The schedule's `rate_factor`, with the warm-up and the cooling at `step`, from 1.
    #[doc(hidden)]
    pub fn factor_at_step(&self, step: u64, rate_factor: f64) -> f64 {
        let cooled = match self.cooling_steps {
            0 => 0.0,
            cooling_steps => step as f64 / cooling_steps as f64,
        };
        let warm_up = (step as f64 / WARM_UP_STEPS).min(1.0);
        rate_factor / (1.0 + cooled).sqrt() * warm_up
    }

    /// The share of the weights after `step` in their running average.
    #[doc(hidden)]
    pub fn share_in_average(&self, step: u64) -> f64 {
        // Early on the weights change too fast for a long average.
        1.0 / (self.average_steps as f64).min(1.0 + step as f64 / 10.0)
    }
}
