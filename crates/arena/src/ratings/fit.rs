//! The likeliest values given the games alone, and their errors.

use nalgebra::{DMatrix, DVector};

use super::likelihood::{Derivatives, Edge, MOST_ITERATIONS, add_square};
use super::sandwich::{Sandwich, squared_misses};

/// A first-move advantage beyond this, about 2000 Elo, is on its way to infinity.
const LARGEST_ADVANTAGE: f64 = 12.0;
/// Results without any spread, such as all draws, still get the width that two decisive games
/// would give. That comes close to the rule of three.
const LEAST_SPREAD: f64 = 0.5;

pub(super) struct Fit {
    values: DVector<f64>,
    errors: Sandwich,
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
                let mut squares = squared_misses(edges, &values);
                add_least_spread(&mut squares, edges, &values);
                let errors = Sandwich::new(edges, &values, step.responses(&pinned), squares);
                return Some(Fit { values, errors });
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
        self.errors.variance(&[(one, 1.0), (other, -1.0)])
    }

    pub fn advantage(&self) -> f64 {
        self.values[self.values.len() - 1]
    }

    pub fn variance_of_advantage(&self) -> f64 {
        self.errors.variance(&[(self.values.len() - 1, 1.0)])
    }
}

/// Imagines further misses, until every value has had `LEAST_SPREAD`.
fn add_least_spread(squares: &mut DMatrix<f64>, edges: &[Edge], values: &DVector<f64>) {
    let lead = |edge: &Edge| [(edge.units[0], 1.0), (edge.units[1], -1.0)];
    let mut opponents = vec![0.0; values.len()];
    for edge in edges {
        edge.units.iter().for_each(|&unit| opponents[unit] += 1.0);
        // Draws alone would tie two players together exactly, whatever else they have played.
        if edge.squared_misses(values) < 1e-9 {
            add_square(squares, &lead(edge), LEAST_SPREAD);
        }
    }
    let lacking = squares.diagonal().map(|seen| (LEAST_SPREAD - seen).max(0.0));
    for edge in edges {
        let [one, other] = edge.units.map(|unit| lacking[unit] / opponents[unit]);
        add_square(squares, &lead(edge), one.max(other));
    }
    let advantage = values.len() - 1;
    squares[(advantage, advantage)] += lacking[advantage];
}
