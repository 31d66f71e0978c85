use serde::{Deserialize, Serialize};

/// Sums over samples.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    samples: u64,
    policy: f64,
    value: f64,
    agreements: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    own: Option<f64>,
}

impl Losses {
    /// From the cross-entropies summed over `samples` positions, and the number of those in which
    /// the net's top move was a top move of the target.
    pub fn from_sums(samples: u64, policy: f64, value: f64, agreements: f64) -> Losses {
        Losses { samples, policy, value, agreements, own: None }
    }

    /// Adds the sum of a loss of your own.
    pub fn with_own(self, sum: f64) -> Losses {
        Losses { own: Some(sum), ..self }
    }

    /// The mean of a loss of your own.
    pub fn own(&self) -> Option<f64> {
        self.own.map(|sum| self.mean(sum))
    }

    pub fn are_finite(&self) -> bool {
        (self.policy + self.value + self.own.unwrap_or(0.0)).is_finite()
    }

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
        if let Some(own) = other.own {
            *self.own.get_or_insert(0.0) += own;
        }
    }
}

impl std::fmt::Display for Losses {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (policy, value, agreement) = (self.policy(), self.value(), 100.0 * self.agreement());
        write!(f, "policy {policy:.4}, value {value:.4}, agreement {agreement:.1}%")
    }
}
