//! How far a training has come.

use inarow_base::text::table::Figure;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::config::Config;
use crate::train::{Losses, Progress};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Epoch {
    pub number: u64,
    pub steps: u64,
    /// Since training began.
    pub seconds: f64,
    pub samples_per_second: f64,
    pub training: Losses,
    pub validation: Losses,
    /// Whether this epoch's model was the best so far, and so was written.
    pub kept: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct JobProgress {
    /// The version that began it.
    pub program: String,
    /// Every setting, as it was resolved.
    pub config: Config,
    /// The fingerprints of the shards, and of any model that it began with.
    pub data: String,
    pub init: String,
    /// That model's losses on the held-out games.
    pub init_validation: Option<Losses>,
    /// Each schedule's first and last epoch, the first possibly a fraction.
    pub schedules: Vec<(f64, u64)>,
    pub epochs: Vec<Epoch>,
    /// The place within the epoch under way.
    pub load: usize,
    pub batch: usize,
    pub losses: Losses,
    pub seconds: f64,
    pub epoch_seconds: f64,
}

impl JobProgress {
    pub fn new(config: Config, data: String, init: String) -> JobProgress {
        JobProgress {
            program: inarow_base::VERSION.to_owned(),
            config,
            data,
            init,
            init_validation: None,
            schedules: Vec::new(),
            epochs: Vec::new(),
            load: 0,
            batch: 0,
            losses: Losses::default(),
            seconds: 0.0,
            epoch_seconds: 0.0,
        }
    }
}

impl Progress for JobProgress {
    const FOLDER_KIND: &str = "a training folder";
    const FORMAT: &str = "inarow-training";
    const FORMAT_VERSION: u64 = 3;

    fn identity(&self) -> impl Serialize {
        let mut identity = json!(Config { epochs: 1, patience: 0, ..self.config.clone() });
        identity["data"] = json!(self.data);
        identity["init"] = json!(self.init);
        identity
    }
}

impl std::fmt::Display for Epoch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "epoch {:2}  {}", self.number, self.training)?;
        if self.validation.samples() > 0 {
            write!(f, "  held out: {}", self.validation)?;
        }
        Ok(())
    }
}

impl Epoch {
    fn held_out(&self, figure: fn(&Losses) -> f64) -> f64 {
        if self.validation.samples() > 0 { figure(&self.validation) } else { f64::NAN }
    }

    /// The columns of `metrics.csv`.
    pub(super) const FIGURES: [Figure<Epoch>; 11] = [
        Figure::new("epoch", 0, |epoch| epoch.number as f64),
        Figure::new("steps", 0, |epoch| epoch.steps as f64),
        Figure::new("seconds", 2, |epoch| epoch.seconds),
        Figure::new("samples_per_second", 0, |epoch| epoch.samples_per_second),
        Figure::new("policy_loss", 5, |epoch| epoch.training.policy()),
        Figure::new("value_loss", 5, |epoch| epoch.training.value()),
        Figure::new("agreement", 5, |epoch| epoch.training.agreement()),
        Figure::new("validation_policy_loss", 5, |epoch| epoch.held_out(Losses::policy)),
        Figure::new("validation_value_loss", 5, |epoch| epoch.held_out(Losses::value)),
        Figure::new("validation_agreement", 5, |epoch| epoch.held_out(Losses::agreement)),
        Figure::new("kept", 0, |epoch| f64::from(epoch.kept)),
    ];
}
