//! A sweep's charts.

use inarow_arena::Rating;

use super::across_seeds::{Measure, Seeds};
use super::plan::Plan;
use crate::report::{Chart, Series};
use crate::spacing::Spacing;

pub struct Figures<'a> {
    pub plan: &'a Plan,
    pub all: &'a [Seeds<'a>],
    pub opponents: &'a [Rating],
}

/// One of `measure` against what `x` gives, with its band.
fn line(name: &str, points: &[&Seeds], measure: Measure, x: impl Fn(&Seeds) -> f64) -> Series {
    let curve = points.iter().map(|seeds| (x(seeds), seeds.spread(measure)));
    let band = curve.clone().map(|(x, spread)| (x, spread.low, spread.high));
    Series::new(name, curve.map(|(x, spread)| (x, spread.mean))).with_band(band)
}

impl Figures<'_> {
    fn those(&self, is_wanted: impl Fn(&Seeds) -> bool) -> Vec<&Seeds<'_>> {
        self.all.iter().filter(|seeds| is_wanted(seeds)).collect()
    }

    fn against_cost(&self, title: &str) -> Chart {
        let chart = Chart::new(title, self.plan.config.unit.name());
        if self.plan.config.spacing == Spacing::Log { chart.logarithmic() } else { chart }
    }

    /// Those that rest on clean sweeps have no place to be drawn at.
    fn with_opponents(&self, chart: Chart) -> Chart {
        let placed = self.opponents.iter().filter(|opponent| opponent.bound.is_none());
        placed.fold(chart, |chart, opponent| chart.level(&opponent.name, opponent.estimate.elo))
    }

    /// A line for each setting, at the first of the searches.
    pub fn learning(&self, measure: Measure) -> Chart {
        let mut chart = self.against_cost(&measure.title(self.plan));
        let points = self.those(|seeds| seeds.effort == self.all[0].effort);
        for points in points.chunk_by(|one, other| one.setting == other.setting) {
            chart =
                chart.line(line(points[0].setting, points, measure, |at| at.mean_cost(self.plan)));
        }
        if measure == Measure::Elo { self.with_opponents(chart) } else { chart }
    }

    /// A line for each search, of one `setting`. The distance between two lines, along the axis, is
    /// the training that the larger search stands in for.
    pub fn trade(&self, setting: &str) -> Chart {
        let mut chart = self.against_cost(&format!("Elo of {setting}, at each search"));
        let points = self.those(|seeds| seeds.setting == setting);
        for points in points.chunk_by(|one, other| one.effort == other.effort) {
            let name = points[0].effort.to_string();
            chart = chart.line(line(&name, points, Measure::Elo, |at| at.mean_cost(self.plan)));
        }
        self.with_opponents(chart)
    }

    /// Elo against the search at the whole budget, if there are two searches of the first one's kind.
    pub fn search(&self) -> Option<Chart> {
        let first = self.all[0].effort;
        let last_point = self.plan.costs().len();
        let mut points = self.those(|Seeds { effort, number, .. }| {
            *number == last_point && effort.is_timed() == first.is_timed() && effort.amount() > 0
        });
        let mut chart = Chart::new("Elo at the whole budget", first.unit()).logarithmic();
        for points in points.chunk_by_mut(|one, other| one.setting == other.setting) {
            points.sort_by_key(|seeds| seeds.effort.amount());
            let amount = |seeds: &Seeds| seeds.effort.amount().into();
            chart = chart.line(line(points[0].setting, points, Measure::Elo, amount));
        }
        (points.len() > self.plan.settings.len()).then(|| self.with_opponents(chart))
    }
}
