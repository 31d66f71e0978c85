//! Statistics of two engines' game pairs.

use serde::Serialize;

use crate::elo::{ELO_PER_NAT, Estimate, Z_95, expected_score, normal_cdf};

/// Stands in for an empty count in the likelihood ratio, as in Fishtest.
const EMPTY_COUNT: f64 = 0.001;
const SCORES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// How many pairs gave an engine 0, 1/2, 1, 3/2 and 2 points.
///
/// It knows no openings, so its figures take each pair to have its own. Where pairs may share one,
/// use [`Ratings`](crate::Ratings) and [`SprtState::add_pair`](crate::SprtState::add_pair).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Pentanomial(pub [u64; 5]);

impl Pentanomial {
    pub fn add(&mut self, half_points: usize) {
        self.0[half_points.min(4)] += 1;
    }

    pub fn pairs(&self) -> u64 {
        self.0.iter().sum()
    }

    fn mean(&self, of: impl Fn(f64) -> f64) -> f64 {
        self.0.iter().zip(SCORES).map(|(&n, score)| n as f64 * of(score)).sum::<f64>()
            / self.pairs().max(1) as f64
    }

    /// The share of the points.
    pub fn score(&self) -> f64 {
        self.mean(|score| score)
    }

    /// Never below what one pair in the whole match would give by ending otherwise.
    fn standard_error(&self) -> f64 {
        let mean = self.score();
        let pairs = self.pairs() as f64;
        (self.mean(|score| (score - mean).powi(2)).max(0.125 / pairs) / pairs).sqrt()
    }

    /// Whether one side took every point, which makes `elo` a bound.
    pub fn is_sweep(&self) -> bool {
        self.0[0] == self.pairs() || self.0[4] == self.pairs()
    }

    /// The difference with its 95% interval, as if each side had at least half a point.
    pub fn elo(&self) -> Option<Estimate> {
        let least = 0.25 / self.pairs() as f64;
        let elo = |score: f64| {
            ELO_PER_NAT * libm::log(1.0 / (1.0 / score.clamp(least, 1.0 - least) - 1.0))
        };
        let score = self.score();
        let reach = Z_95 * self.standard_error();
        (self.pairs() > 0).then(|| Estimate {
            elo: elo(score),
            low: elo(score - reach),
            high: elo(score + reach),
        })
    }

    /// The likelihood that this side is the stronger.
    pub fn superiority(&self) -> Option<f64> {
        (self.pairs() > 0).then(|| normal_cdf((self.score() - 0.5) / self.standard_error()))
    }

    /// The generalised log-likelihood ratio of a difference of `elo1` against one of `elo0`.
    pub fn llr(&self, elo0: f64, elo1: f64) -> f64 {
        match self.pairs() {
            0 => 0.0,
            _ => self.best_log_likelihood(elo1) - self.best_log_likelihood(elo0),
        }
    }

    /// Of the likeliest distribution whose mean score matches `elo`, less a constant. That has
    /// `p = frequency / (1 + tilt * (score - mean))`, for the one tilt that makes the mean right.
    fn best_log_likelihood(&self, elo: f64) -> f64 {
        let mean = expected_score(elo);
        let terms = || {
            self.0.iter().zip(SCORES).map(|(&n, score)| ((n as f64).max(EMPTY_COUNT), score - mean))
        };
        let (mut low, mut high) = (-1.0 / (1.0 - mean), 1.0 / mean);
        for _ in 0..50 {
            let tilt = (low + high) / 2.0;
            let excess: f64 = terms().map(|(count, gap)| count * gap / (1.0 + tilt * gap)).sum();
            *(if excess > 0.0 { &mut low } else { &mut high }) = tilt;
        }
        -terms().map(|(count, gap)| count * libm::log1p((low + high) / 2.0 * gap)).sum::<f64>()
    }
}
