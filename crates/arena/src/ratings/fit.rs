//! The likeliest values given the games alone, and their errors.

use nalgebra::{DMatrix, DVector};

use super::likelihood::{Derivatives, Edge, MOST_ITERATIONS, SIGNS};
use super::misses::Misses;

/// A first-move advantage beyond this, about 2000 Elo, is on its way to infinity.
const LARGEST_ADVANTAGE: f64 = 12.0;
/// Results without any spread, such as all draws, still get the width that two decisive games
/// would give. That comes close to the rule of three.
const LEAST_SPREAD: f64 = 0.5;

pub(super) struct Fit {
    values: DVector<f64>,
    responses: DMatrix<f64>,
    misses: Misses,
    /// Squared misses that are imagined: between two units, and of the advantage.
    imagined: Vec<([usize; 2], f64)>,
    imagined_of_advantage: f64,
}

impl Fit {
    /// Fits `units` values, with the `pinned` ones at zero. `None` when no finite, single answer exists.
    pub fn new(
        units: usize,
        edges: &[Edge],
        pinned: &[usize],
        with_advantage: bool,
    ) -> Option<Fit> {
        let advantage = units;
        let mut pinned = pinned.to_vec();
        pinned.extend((!with_advantage).then_some(advantage));
        let mut values = DVector::zeros(units + 1);
        for _ in 0..MOST_ITERATIONS {
            let step = Derivatives::of_games(edges, &values, 1.0).newton_step(&pinned)?;
            let can_tell_advantage = step.information.l_dirty()[(advantage, advantage)] > 1e-4;
            if !can_tell_advantage || values[advantage].abs() > LARGEST_ADVANTAGE {
                break;
            }
            if step.change.amax() < 1e-8 {
                let seen: f64 = edges.iter().map(|edge| edge.squared_misses(&values, SIGNS)).sum();
                return Some(Fit {
                    responses: step.responses(&pinned),
                    misses: Misses::new(edges, &values),
                    imagined: imagined_misses(edges, &values),
                    imagined_of_advantage: (LEAST_SPREAD - seen).max(0.0),
                    values,
                });
            }
            values += step.shortened(edges);
        }
        None
    }

    pub fn lead(&self, one: usize, other: usize) -> f64 {
        self.values[one] - self.values[other]
    }

    pub fn variance_of_lead(&self, one: usize, other: usize) -> f64 {
        if one == other {
            return 0.0;
        }
        self.variance(self.responses.column(one) - self.responses.column(other))
    }

    pub fn advantage(&self) -> f64 {
        self.values[self.values.len() - 1]
    }

    pub fn variance_of_advantage(&self) -> f64 {
        self.variance(self.responses.column(self.values.len() - 1).into())
    }

    fn variance(&self, response: DVector<f64>) -> f64 {
        let mut spread = self.misses.spread(&response);
        for &([one, other], squared_miss) in &self.imagined {
            spread.observed += squared_miss * (response[one] - response[other]).powi(2);
        }
        spread.observed += self.imagined_of_advantage * response[response.len() - 1].powi(2);
        spread.variance()
    }
}

/// What each edge needs on top of its squared misses, for every unit to have `LEAST_SPREAD`.
fn imagined_misses(edges: &[Edge], values: &DVector<f64>) -> Vec<([usize; 2], f64)> {
    let mut imagined = Vec::new();
    let mut lacking = vec![LEAST_SPREAD; values.len()];
    let mut opponents = vec![0.0; values.len()];
    for edge in edges {
        let mut seen = edge.squared_misses(values, [1.0; 2]);
        // Draws alone would tie two players together exactly, whatever else they have played.
        if seen < 1e-9 {
            seen = LEAST_SPREAD;
            imagined.push((edge.units, LEAST_SPREAD));
        }
        for unit in edge.units {
            lacking[unit] -= seen;
            opponents[unit] += 1.0;
        }
    }
    for edge in edges {
        let [one, other] = edge.units.map(|unit| lacking[unit] / opponents[unit]);
        imagined.push((edge.units, one.max(other).max(0.0)));
    }
    imagined
}
