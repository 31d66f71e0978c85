//! The Elo scale, and intervals on it.

use serde::Serialize;

pub(crate) const ELO_PER_NAT: f64 = 400.0 / std::f64::consts::LN_10;
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;
/// Openings that happen to agree prove little. So the spread is taken to be at least this share of
/// the most that a single one can add.
const LEAST_SHARE: f64 = 0.1;

pub(crate) fn normal_cdf(z: f64) -> f64 {
    libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0
}

/// The share of the points that a lead of `elo` brings.
pub(crate) fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-elo / ELO_PER_NAT))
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

/// The 97.5% point of Student's t: its series in `1 / degrees`, with a last term that makes it exact
/// for one degree of freedom.
fn t_95(degrees: f64) -> f64 {
    let coefficients = [Z_95, 2.3723, 2.8225, 2.5558, 1.5895, 1.4061];
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum / degrees + coefficient)
}

/// How far the openings move one figure, such as a score or a difference of ratings.
///
/// Games from one opening are not independent: it may suit one engine, however often it is played.
/// So each opening is one observation, a cluster, and few of them say little.
#[derive(Default)]
pub(crate) struct Spread {
    /// The sum of their squared misses.
    pub observed: f64,
    /// What that would be if each opening decided all its games.
    utmost: f64,
    squares_of_utmost: f64,
}

impl Spread {
    /// Adds an opening. `miss` is how far its surprises move the figure, and `reach` is the sum of
    /// the standard deviations that its games give to it.
    pub fn add(&mut self, miss: f64, reach: f64) {
        let utmost = reach * reach;
        self.observed += miss * miss;
        self.utmost += utmost;
        self.squares_of_utmost += utmost * utmost;
    }

    /// Adds the openings of a `part`, which moves the figure by `weight` times its own.
    pub fn add_part(&mut self, part: &Spread, weight: f64) {
        let square = weight * weight;
        self.observed += square * part.observed;
        self.utmost += square * part.utmost;
        self.squares_of_utmost += square * square * part.squares_of_utmost;
    }

    /// Openings of unequal weight count as fewer.
    fn openings(&self) -> f64 {
        self.utmost * self.utmost / self.squares_of_utmost
    }

    /// Where the parts have only so many between them, each opening acts in several at once.
    pub fn limit_openings(&mut self, most: f64) {
        let parts_of_each = (self.openings() / most).max(1.0);
        self.utmost *= parts_of_each;
        self.squares_of_utmost *= parts_of_each * parts_of_each * parts_of_each;
    }

    /// The variance of a normal distribution that has the figure's 95% interval.
    pub fn variance(&self) -> f64 {
        if self.squares_of_utmost == 0.0 {
            return self.observed;
        }
        let openings = self.openings();
        let degrees = (openings - 1.0).max(1.0);
        let believed = self.observed.max(LEAST_SHARE * self.utmost / openings);
        // The misses are measured from a fit to the same openings, which makes them too small.
        let unbiased = believed * (degrees + 1.0) / degrees;
        let widening = t_95(degrees) / Z_95;
        // Scores are bounded, so the doubt about their spread is too.
        (unbiased * widening * widening).min(self.utmost).max(self.observed)
    }
}
