//! A figure across the seeds of a setting.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// A mean with its 95% interval. Each is not a number where there are too few values.
#[derive(Debug, Clone, Copy)]
pub struct Spread {
    pub mean: f64,
    pub half_width: f64,
}

impl Spread {
    pub fn of(values: &[f64]) -> Spread {
        let count = values.len() as f64;
        let student = StudentsT::new(0.0, 1.0, count - 1.0);
        let t = student.map_or(f64::NAN, |student| student.inverse_cdf(0.975));
        Spread { mean: values.mean(), half_width: t * values.std_dev() / count.sqrt() }
    }

    pub fn low(self) -> f64 {
        self.mean - self.half_width
    }

    pub fn high(self) -> f64 {
        self.mean + self.half_width
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_a_table_of_students_t() {
        for (freedom, tabled) in [(1, 12.706), (6, 2.447), (10, 2.228), (30, 2.042), (99, 1.984)] {
            // One value of 1 among zeros has a standard error equal to the mean.
            let spread = Spread::of(&[vec![0.0; freedom], vec![1.0]].concat());
            assert!((spread.half_width / spread.mean - tabled).abs() < 0.001);
        }
        let spread = Spread::of(&[1.0, 2.0, 3.0]);
        assert!(spread.mean == 2.0 && (spread.low() + 0.484).abs() < 0.001);
        assert!(Spread::of(&[1.0]).low().is_nan() && Spread::of(&[]).mean.is_nan());
    }
}
