//! The Elo scale, and intervals on it.

use serde::Serialize;

pub(crate) const ELO_PER_NAT: f64 = 400.0 / std::f64::consts::LN_10;
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

pub(crate) fn normal_cdf(z: f64) -> f64 {
    libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0
}

/// A figure in Elo with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    pub elo: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub(crate) fn from_nats((value, variance): (f64, f64)) -> Estimate {
        let elo = ELO_PER_NAT * value + 0.0;
        let reach = ELO_PER_NAT * Z_95 * variance.sqrt();
        Estimate { elo, low: elo - reach, high: elo + reach }
    }

    pub(crate) fn raised_by(self, elo: f64) -> Estimate {
        Estimate { elo: self.elo + elo, low: self.low + elo, high: self.high + elo }
    }
}
