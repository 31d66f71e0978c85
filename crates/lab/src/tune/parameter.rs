//! An option that is tuned, on a scale from 0 to 1.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A positive range that is at least this many times as high at its top is searched by factors.
const WIDE_RANGE: f64 = 10.0;
const SIGNIFICANT_DIGITS: usize = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub(super) name: String,
    pub(super) low: f64,
    pub(super) high: f64,
    /// Whether it takes whole numbers alone.
    pub(super) is_whole: bool,
}

/// `NAME=LOW..HIGH`. Bounds without a point may be those of a whole number.
impl FromStr for Parameter {
    type Err = String;

    fn from_str(text: &str) -> Result<Parameter, String> {
        let expected = || "expected NAME=LOW..HIGH, such as exploration=0.5..3".to_owned();
        let (name, range) = text.split_once('=').ok_or_else(expected)?;
        let bounds = <[_; 2]>::from(range.split_once("..").ok_or_else(expected)?).map(str::trim);
        let [Ok(low), Ok(high)] = bounds.map(str::parse::<f64>) else { return Err(expected()) };
        if !(low < high && (high - low).is_finite()) {
            return Err("the low bound must be a number below the high one".to_owned());
        }
        let is_whole = bounds.iter().all(|bound| bound.parse::<i64>().is_ok());
        Ok(Parameter { name: name.trim().to_owned(), low, high, is_whole })
    }
}

impl Parameter {
    fn is_by_factors(&self) -> bool {
        self.low > 0.0 && self.high >= WIDE_RANGE * self.low
    }

    pub(super) fn value_at(&self, place: f64) -> f64 {
        let value = match self.is_by_factors() {
            true => self.low * libm::pow(self.high / self.low, place),
            false => self.low + (self.high - self.low) * place,
        };
        value.clamp(self.low, self.high)
    }

    pub(super) fn place_of(&self, value: f64) -> f64 {
        let value = value.clamp(self.low, self.high);
        match self.is_by_factors() {
            true => libm::log(value / self.low) / libm::log(self.high / self.low),
            false => (value - self.low) / (self.high - self.low),
        }
    }

    /// As an engine is given it.
    pub(super) fn text_of(&self, value: f64) -> String {
        let rounded = match self.is_whole {
            true => value.round(),
            false => format!("{value:.*e}", SIGNIFICANT_DIGITS - 1).parse().unwrap_or(value),
        };
        (rounded.clamp(self.low, self.high) + 0.0).to_string()
    }

    /// The value `offset` away from `place`. A whole number moves by at least a half, so that the
    /// two sides of a step differ.
    pub(super) fn value_beside(&self, place: f64, offset: f64) -> f64 {
        let (here, there) = (self.value_at(place), self.value_at(place + offset));
        match self.is_whole && (there - here).abs() < 0.5 {
            true => here + 0.5f64.copysign(offset),
            false => there,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_range_goes_by_factors_and_a_whole_number_by_whole_steps() {
        let [wide, whole] =
            ["a=0.1..10", "b = 1..3"].map(|text| text.parse::<Parameter>().unwrap());
        assert_eq!(wide.text_of(wide.value_at(0.5)), "1");
        assert!((wide.place_of(wide.value_at(0.3)) - 0.3).abs() < 1e-12);
        let beside = |offset| whole.text_of(whole.value_beside(0.55, offset));
        assert_eq!([beside(-0.01), beside(0.01)], ["2", "3"]);
        for text in ["a", "a=1", "a=2..1", "a=1..inf", "a=nan..1", "a=x..y"] {
            assert!(text.parse::<Parameter>().is_err(), "{text}");
        }
    }
}
