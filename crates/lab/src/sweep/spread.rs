//! A figure across the seeds of a setting.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

const Z_95: f64 = 1.96;

/// A mean with its 95% interval. The ends are not numbers where there are too few values.
#[derive(Debug, Clone, Copy)]
pub struct Spread {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

/// Student's distribution, if there is any `freedom`.
fn student(freedom: usize) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom as f64).ok()
}

pub fn t_quantile(share: f64, freedom: usize) -> f64 {
    student(freedom).map_or(f64::NAN, |student| student.inverse_cdf(share))
}

/// A mean with its standard error, which rests on so many degrees of `freedom`.
#[derive(Debug, Clone, Copy)]
pub struct Mean {
    pub value: f64,
    pub error: f64,
    pub freedom: usize,
}

impl Mean {
    /// Values that happen to agree are still taken to scatter by `least_scatter`.
    pub fn of(values: &[f64], least_scatter: f64) -> Mean {
        let error = values.std_dev().max(least_scatter) / (values.len() as f64).sqrt();
        Mean { value: values.mean(), error, freedom: values.len().saturating_sub(1) }
    }

    pub fn spread(self) -> Spread {
        let reach = t_quantile(0.975, self.freedom) * self.error;
        Spread { mean: self.value, low: self.value - reach, high: self.value + reach }
    }

    /// The likelihood that the true mean is above zero.
    pub fn likelihood(self) -> f64 {
        let t = self.value / self.error;
        student(self.freedom).filter(|_| !t.is_nan()).map_or(f64::NAN, |student| student.cdf(t))
    }
}

impl Spread {
    /// Of `rates` from 0 to 1, each on so many `positions`. It is Wilson's interval, which stays
    /// between 0 and 1, for as many trials as would scatter as the seeds do.
    pub fn of_rates(rates: &[f64], positions: usize) -> Spread {
        let Mean { value: rate, error, freedom } = Mean::of(rates, 0.0);
        let all_trials = (positions * rates.len()) as f64;
        let trials = (rate * (1.0 - rate) / error.powi(2)).min(all_trials);
        let quantile = if freedom > 0 { t_quantile(0.975, freedom) } else { Z_95 };
        let weight = quantile.powi(2) / trials;
        let centre = (rate + weight / 2.0) / (1.0 + weight);
        let reach = (weight * rate * (1.0 - rate) + weight.powi(2) / 4.0).sqrt() / (1.0 + weight);
        Spread { mean: rate, low: (centre - reach).abs(), high: centre + reach }
    }

    pub fn in_percent(self) -> Spread {
        Spread { mean: 100.0 * self.mean, low: 100.0 * self.low, high: 100.0 * self.high }
    }

    /// Such as `12 to 80`, with each number as `shown`; empty without an interval.
    pub fn interval(self, shown: fn(f64) -> String) -> String {
        match self.low.is_finite() {
            true => format!("{} to {}", shown(self.low), shown(self.high)),
            false => String::new(),
        }
    }

    /// Such as `46 (12 to 80)`.
    pub fn text(self, shown: fn(f64) -> String) -> String {
        match self.interval(shown) {
            interval if interval.is_empty() => shown(self.mean),
            interval => format!("{} ({interval})", shown(self.mean)),
        }
    }
}

/// Such as `+12`, and never `-0`.
pub fn signed(elo: f64) -> String {
    format!("{:+.0}", elo.round() + 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_a_table_of_students_t() {
        for (freedom, tabled) in [(1, 12.706), (6, 2.447), (10, 2.228), (30, 2.042), (99, 1.984)] {
            // One value of 1 among zeros has a standard error equal to the mean.
            let spread = Mean::of(&[vec![0.0; freedom], vec![1.0]].concat(), 0.0).spread();
            assert!((spread.high / spread.mean - 1.0 - tabled).abs() < 0.001);
        }
        let spread = Mean::of(&[1.0, 2.0, 3.0], 0.0).spread();
        assert!(spread.mean == 2.0 && (spread.low + 0.484).abs() < 0.001);
        assert!(Mean::of(&[1.0], 1.0).spread().low.is_nan() && Mean::of(&[], 1.0).value.is_nan());
    }

    #[test]
    fn no_interval_is_absurd() {
        assert!(Mean::of(&[0.0; 3], 2.0).spread().high > 2.0);
        for rates in [&[0.097, 0.3][..], &[0.0, 0.0], &[1.0, 1.0, 1.0], &[0.0, 0.01], &[0.2]] {
            let Spread { mean, low, high } = Spread::of_rates(rates, 2000);
            let is_in_order = [0.0, low, mean, high, 1.0].is_sorted_by(|a, b| *a <= b + 1e-12);
            assert!(is_in_order && low < high, "{rates:?}");
        }
        // Wilson's interval for 81 of 263, from Newcombe (1998).
        let Spread { low, high, .. } = Spread::of_rates(&[81.0 / 263.0], 263);
        assert!((low - 0.2553).abs() < 1e-4 && (high - 0.3662).abs() < 1e-4);
    }
}
