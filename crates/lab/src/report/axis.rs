//! A chart's horizontal axis, which is even or logarithmic, and the labels of both axes.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;

#[derive(Clone)]
pub(super) struct Axis {
    /// On a logarithmic axis, of the logarithms.
    span: Range<f64>,
    is_logarithmic: bool,
}

/// The range of `values`, with this share of it as a margin.
pub(super) fn span(values: impl Iterator<Item = f64>, padding: f64) -> Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
    match high - low {
        width if width > 1e-9 => {
            (if low == 0.0 { 0.0 } else { low - padding * width })..high + padding * width
        }
        _ if low <= high => low.min(0.0)..(1.1 * high).max(1.0),
        _ => 0.0..1.0,
    }
}

pub(super) fn tick(value: &f64) -> String {
    let (scaled, unit) = match value.abs() {
        1e15.. => (value / 1e15, "P"),
        1e12.. => (value / 1e12, "T"),
        1e9.. => (value / 1e9, "G"),
        1e6.. => (value / 1e6, "M"),
        1e4.. => (value / 1e3, "k"),
        _ => (*value, ""),
    };
    format!("{}{unit}", (scaled * 1e3).round() / 1e3 + 0.0)
}

impl Axis {
    pub fn over(values: impl Iterator<Item = f64>, is_logarithmic: bool) -> Axis {
        let places = values.map(|x| if is_logarithmic { libm::log10(x) } else { x });
        Axis { span: span(places.filter(|x| x.is_finite()), 0.02), is_logarithmic }
    }

    /// The value at this `share` of its length.
    pub fn at(&self, share: f64) -> f64 {
        let place = self.span.start + share * (self.span.end - self.span.start);
        if self.is_logarithmic { libm::exp10(place) } else { place }
    }

    /// These `multiples` of each power of ten, as far as they lie on it.
    fn round_values(&self, multiples: &[f64]) -> Vec<f64> {
        let powers = self.span.start.floor() as i32..=self.span.end as i32;
        let of_power = |power| multiples.iter().map(move |one| one * libm::exp10(f64::from(power)));
        powers.flat_map(of_power).filter(|value| self.range().contains(value)).collect()
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        let place = if self.is_logarithmic { libm::log10(*value) } else { *value };
        RangedCoordf64::from(self.span.clone()).map(&place, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if !self.is_logarithmic {
            return RangedCoordf64::from(self.range()).key_points(hint);
        }
        let choices = [&[1.0, 2.0, 3.0, 5.0][..], &[1.0, 2.0, 5.0], &[1.0, 3.0], &[1.0]]
            .map(|these| self.round_values(these));
        let fitting = choices.into_iter().find(|values| values.len() <= hint.max_num_points());
        match fitting.filter(|values| values.len() > 1) {
            Some(values) => values,
            None => RangedCoordf64::from(self.range()).key_points(hint),
        }
    }

    fn range(&self) -> Range<f64> {
        self.at(0.0)..self.at(1.0)
    }
}
