//! The logistic model of a game, and Newton's method for it. Units are nats.
//!
//! The values of a fit are those of its units, and last the advantage of moving first.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

pub(super) const MOST_ITERATIONS: usize = 200;
/// The most by which a step may change the lead in any pairing.
const LONGEST_STEP: f64 = 2.0;
/// How the advantage counts for an edge's first unit: when it moves first, and when second.
pub(super) const SIGNS: [f64; 2] = [1.0, -1.0];

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Score {
    pub games: f64,
    pub points: f64,
}

impl Score {
    /// The points above those expected, at a chance of `p` in each game.
    pub fn miss(self, p: f64) -> f64 {
        self.points - self.games * p
    }
}

/// The games between two units: players, or groups of players that move together. Arrays of two
/// hold the first unit's figure as the first player, then as the second.
#[derive(Debug, Clone, Default)]
pub(super) struct Edge {
    pub units: [usize; 2],
    /// Added to the difference of the units.
    pub offsets: [f64; 2],
    pub total: [Score; 2],
    /// In the order of the openings' numbers.
    pub by_opening: Vec<(usize, [Score; 2])>,
}

impl Edge {
    pub fn add_game(&mut self, opening: usize, colour: usize, points: f64) {
        let found = self.by_opening.binary_search_by_key(&opening, |entry| entry.0);
        let place = found.unwrap_or_else(|place| {
            self.by_opening.insert(place, (opening, Default::default()));
            place
        });
        for score in [&mut self.total[colour], &mut self.by_opening[place].1[colour]] {
            score.games += 1.0;
            score.points += points;
        }
    }

    pub fn games(&self) -> f64 {
        self.total[0].games + self.total[1].games
    }

    /// The expected points of a game.
    pub fn expected(&self, values: &DVector<f64>) -> [f64; 2] {
        let difference = values[self.units[0]] - values[self.units[1]];
        let advantage = values[values.len() - 1];
        let lead = |colour: usize| difference + self.offsets[colour] + SIGNS[colour] * advantage;
        [0, 1].map(|colour| 1.0 / (1.0 + libm::exp(-lead(colour))))
    }

    /// The sum of the squared misses of its openings.
    pub fn squared_misses(&self, values: &DVector<f64>) -> f64 {
        let p = self.expected(values);
        let miss = |[first, second]: [Score; 2]| first.miss(p[0]) + second.miss(p[1]);
        self.by_opening.iter().map(|&(_, scores)| miss(scores) * miss(scores)).sum()
    }
}

/// Adds `factor * vector * vector'`, for a vector that is given by its few entries.
pub(super) fn add_square(matrix: &mut DMatrix<f64>, vector: &[(usize, f64)], factor: f64) {
    let size = matrix.nrows();
    for &(column, b) in vector {
        let column = &mut matrix.as_mut_slice()[column * size..][..size];
        vector.iter().for_each(|&(row, a)| column[row] += a * (b * factor));
    }
}

/// A log-likelihood near some values: its gradient, and the negative of its second derivatives.
pub(super) struct Derivatives {
    gradient: DVector<f64>,
    information: DMatrix<f64>,
}

impl Derivatives {
    /// Those of the games, each of which counts `weight` times.
    pub fn of_games(edges: &[Edge], values: &DVector<f64>, weight: f64) -> Derivatives {
        let size = values.len();
        let mut derivatives =
            Derivatives { gradient: DVector::zeros(size), information: DMatrix::zeros(size, size) };
        for edge in edges {
            for ((score, p), sign) in edge.total.iter().zip(edge.expected(values)).zip(SIGNS) {
                let lead = [(edge.units[0], 1.0), (edge.units[1], -1.0), (size - 1, sign)];
                let curvature = score.games * p * (1.0 - p);
                derivatives.add(&lead, weight * score.miss(p), weight * curvature);
            }
        }
        derivatives
    }

    /// Adds a term that depends on one weighted `sum` of the values, from its derivatives by that sum.
    pub fn add(&mut self, sum: &[(usize, f64)], slope: f64, curvature: f64) {
        sum.iter().for_each(|&(index, weight)| self.gradient[index] += weight * slope);
        add_square(&mut self.information, sum, curvature);
    }

    /// The step to the top, with the `pinned` values held. `None` when there is no single top.
    pub fn newton_step(mut self, pinned: &[usize]) -> Option<NewtonStep> {
        for &index in pinned {
            self.information.row_mut(index).fill(0.0);
            self.information.column_mut(index).fill(0.0);
            self.information[(index, index)] = 1.0;
            self.gradient[index] = 0.0;
        }
        let information = self.information.cholesky()?;
        Some(NewtonStep { change: information.solve(&self.gradient), information })
    }
}

pub(super) struct NewtonStep {
    pub change: DVector<f64>,
    pub information: Cholesky<f64, Dyn>,
}

impl NewtonStep {
    /// Newton's method overshoots from afar. Only leads are limited, so that the far end of a long
    /// chain of players may move any distance.
    pub fn shortened(self, edges: &[Edge]) -> DVector<f64> {
        let change = self.change;
        let of_leads = edges.iter().map(|edge| change[edge.units[0]] - change[edge.units[1]]);
        let largest = of_leads.map(f64::abs).fold(change[change.len() - 1].abs(), f64::max);
        change * (LONGEST_STEP / largest).min(1.0)
    }

    /// The inverse of the information. Column `i` says how far a point more for unit `i` would move
    /// each value.
    pub fn responses(self, pinned: &[usize]) -> DMatrix<f64> {
        let mut inverse = self.information.inverse();
        pinned.iter().for_each(|&index| inverse[(index, index)] = 0.0);
        inverse
    }
}
