//! A sweep's measures, for one setting at one point and one search.

use statrs::statistics::Statistics;

use super::plan::Plan;
use super::rating::Point;
use super::spread::{Mean, Spread, signed};
use crate::accuracy;
use crate::effort::Effort;

/// Between near equals, an Elo from n games scatters by about this over the root of n.
const SCATTER_OF_A_GAME: f64 = 280.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Elo,
    PolicyError,
    SearchError,
}

impl Measure {
    pub const ALL: [Measure; 3] = [Measure::Elo, Measure::PolicyError, Measure::SearchError];

    /// In `summary.csv`.
    pub fn column(self) -> &'static str {
        ["elo", "policy_error_percent", "search_error_percent"][self as usize]
    }

    pub fn title(self, plan: &Plan) -> String {
        let errors = accuracy::name_of_errors(plan.game());
        match self {
            Measure::Elo => format!("Elo at {}", plan.config.rating.efforts()[0]),
            Measure::PolicyError => format!("Bare policy's {errors}, %"),
            Measure::SearchError => format!("The search's {errors}, %"),
        }
    }

    pub fn of(self, point: &Point) -> Option<f64> {
        match self {
            Measure::Elo => Some(point.rating.as_ref()?.estimate.elo),
            Measure::PolicyError => point.policy_error,
            Measure::SearchError => point.search_error,
        }
    }

    pub fn shown(self) -> fn(f64) -> String {
        if self == Measure::Elo { signed } else { |percent| format!("{percent:.1}") }
    }
}

pub struct Seeds<'a> {
    pub setting: &'a str,
    pub effort: Effort,
    pub number: usize,
    /// In the order of the seeds.
    pub points: Vec<&'a Point<'a>>,
}

impl Seeds<'_> {
    pub fn values(&self, measure: Measure) -> Vec<f64> {
        self.points.iter().filter_map(|point| measure.of(point)).collect()
    }

    pub fn rating_games(&self) -> u64 {
        self.points.iter().filter_map(|point| Some(point.rating.as_ref()?.games)).sum()
    }

    /// Half of what its rating games alone make a run's Elo scatter. A few seeds that agree more
    /// closely than that do so by chance.
    pub fn least_scatter(&self) -> f64 {
        let games = self.rating_games().max(1) as f64 / self.points.len() as f64;
        SCATTER_OF_A_GAME / games.sqrt() / 2.0
    }

    /// A lone seed has only the interval of its own games or positions.
    pub fn spread(&self, measure: Measure) -> Spread {
        match (measure, &self.points[..]) {
            (Measure::Elo, [Point { rating: Some(rating), .. }]) => {
                let estimate = rating.estimate;
                Spread { mean: estimate.elo, low: estimate.low, high: estimate.high }
            }
            (Measure::Elo, _) => Mean::of(&self.values(measure), self.least_scatter()).spread(),
            _ => Spread::of_rates(&self.values(measure), self.points[0].solved).in_percent(),
        }
    }

    pub fn mean_cost(&self, plan: &Plan) -> f64 {
        self.points.iter().map(|point| plan.config.unit.of(&point.costs)).mean()
    }
}

/// By setting, then by effort, and then by point.
pub fn across_seeds<'a>(plan: &'a Plan, points: &'a [Point]) -> Vec<Seeds<'a>> {
    let mut all = Vec::new();
    for (place, setting) in plan.settings.iter().enumerate() {
        for effort in plan.config.rating.efforts() {
            for number in 1..=plan.costs().len() {
                let is_theirs = |point: &&Point| {
                    (point.trial.setting, point.effort, point.number) == (place, effort, number)
                };
                let points = points.iter().filter(is_theirs).collect();
                all.push(Seeds { setting: &setting.name, effort, number, points });
            }
        }
    }
    all
}
