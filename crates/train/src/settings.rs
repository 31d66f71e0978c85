use inarow_support::config::within;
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
    /// For a plain net, bf16 on a GPU and where the CPU has instructions for it, else f32.
    Auto,
    Bf16,
    F32,
}

/// How weights are updated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    pub optimizer: Optimizer,
    /// AdamW's rate.
    pub learning_rate: f64,
    pub muon_rate: f64,
    pub weight_decay: f64,
    /// The share of the schedule after which the rates fall linearly.
    pub decay_from: f64,
    /// The rates are also divided by the root of 1 + steps / this, so that long runs do not lose
    /// units to large steps; 0 turns that off.
    pub cooling_steps: u64,
    /// After each this many steps, a line net's units that no longer fire start afresh; 0 is never.
    pub revive_steps: u64,
    pub batch: usize,
    pub value_weight: f64,
    /// The share of the search's value in the value target, at each step back from the result.
    pub value_mix: f64,
    /// In a run, how often a position whose result the search had proven is drawn, against others.
    pub settled: f64,
    /// The model is an average of the weights over about this many steps; 1 turns that off.
    pub average_steps: u64,
    /// A batch is split this many ways, to run side by side. The result depends on this number
    /// and not on how many cores there are.
    pub threads: usize,
    pub precision: Precision,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            optimizer: Optimizer::Muon,
            learning_rate: 0.006,
            muon_rate: 0.03,
            weight_decay: 0.05,
            decay_from: 0.3,
            cooling_steps: 2000,
            revive_steps: 0,
            batch: 256,
            value_weight: 1.5,
            value_mix: 0.07,
            settled: 0.25,
            average_steps: 30,
            threads: 2,
            precision: Precision::Auto,
        }
    }
}

const FINAL_RATE: f64 = 0.03;

impl Settings {
    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        within("learning_rate", self.learning_rate, 0.0..=1e6)?;
        within("muon_rate", self.muon_rate, 0.0..=1e6)?;
        within("weight_decay", self.weight_decay, 0.0..=10.0)?;
        within("decay_from", self.decay_from, 0.0..=1.0)?;
        within("batch", self.batch, 1..=16_384)?;
        within("value_weight", self.value_weight, 0.0..=100.0)?;
        within("value_mix", self.value_mix, 0.0..=1.0)?;
        within("settled", self.settled, 0.01..=1.0)?;
        within("average_steps", self.average_steps, 1..=1_000_000)?;
        within("threads", self.threads, 1..=256)
    }

    /// The factor on the rates when `progress`, from 0 to 1, of the schedule has passed.
    pub fn rate_factor(&self, progress: f64) -> f64 {
        let fallen =
            ((progress - self.decay_from) / (1.0 - self.decay_from).max(1e-9)).clamp(0.0, 1.0);
        1.0 - fallen * (1.0 - FINAL_RATE)
    }
}
