//! Cross-entropy of the policy and of win, draw and loss.

use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use crate::batch::Batch;
use crate::net::{Outputs, floats};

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

impl Losses {
    pub(crate) fn of([logits, wdl]: &Outputs, batch: &Batch) -> Losses {
        let logits = logits + &batch.mask;
        let entropy = |logits: &Tensor, target: &Tensor| {
            -(logits.log_softmax(1, Kind::Float) * target).sum(Kind::Float).double_value(&[])
        };
        let (guessed, wanted, cells) =
            (floats(&logits), floats(&batch.policy), logits.size()[1] as usize);
        let agreeing =
            guessed.chunks(cells).zip(wanted.chunks(cells)).filter(|(guessed, wanted)| {
                let top = guessed.iter().zip(*wanted).max_by(|a, b| a.0.total_cmp(b.0));
                top.is_some_and(|(_, weight)| wanted.iter().all(|other| other <= weight))
            });
        Losses {
            samples: (wanted.len() / cells) as u64,
            policy: entropy(&logits, &batch.policy),
            value: entropy(wdl, &batch.wdl),
            agreements: agreeing.count() as f64,
        }
    }
}

/// The derivative of the summed loss at each output.
pub(crate) fn slopes([logits, wdl]: &Outputs, batch: &Batch, value_weight: f64) -> Outputs {
    let slope = |logits: &Tensor, target: &Tensor| {
        logits.softmax(1, Kind::Float) * target.sum_dim_intlist(1, true, Kind::Float) - target
    };
    [slope(&(logits + &batch.mask), &batch.policy), slope(wdl, &batch.wdl) * value_weight]
}
