//! Logistic maximum likelihood by Newton's method, with a sandwich covariance. Units are nats.

use nalgebra::{DMatrix, DVector};

pub(super) const MOST_ITERATIONS: usize = 200;
/// The most by which a step may change the lead in any pairing.
const LONGEST_STEP: f64 = 2.0;
/// A first-move advantage beyond this, about 2000 Elo, is on its way to infinity.
const LARGEST_ADVANTAGE: f64 = 12.0;
/// Results without any spread, such as all draws, still get the width that two decisive games
/// would give. That comes close to the rule of three.
const LEAST_SPREAD: f64 = 0.5;

/// One game: whether the first of the two units moved first, and its points.
pub(super) type Sample = (bool, f64);

/// The games between two units: players, or groups of players that move together.
pub(super) struct Edge {
    pub units: [usize; 2],
    /// Added to the difference of the units when the first of them moves second, and first.
    pub offsets: [f64; 2],
    pub clusters: Vec<(f64, Vec<Sample>)>,
}

pub(super) struct Fit {
    /// Each unit, and last the first-move advantage.
    pub values: DVector<f64>,
    pub covariance: DMatrix<f64>,
}

impl Edge {
    fn expected(&self, values: &DVector<f64>, moves_first: bool) -> f64 {
        let advantage = sign(moves_first) * values[values.len() - 1];
        let lead =
            values[self.units[0]] - values[self.units[1]] + self.offsets[usize::from(moves_first)];
        1.0 / (1.0 + libm::exp(-lead - advantage))
    }

    /// A cluster's gradient, by the difference of the units and by the advantage.
    fn residual(&self, values: &DVector<f64>, games: &[Sample]) -> [f64; 2] {
        games.iter().fold([0.0; 2], |sum, &(moves_first, points)| {
            let miss = points - self.expected(values, moves_first);
            [sum[0] + miss, sum[1] + sign(moves_first) * miss]
        })
    }

    fn entries(&self, last: usize, [difference, advantage]: [f64; 2]) -> [(usize, f64); 3] {
        [(self.units[0], difference), (self.units[1], -difference), (last, advantage)]
    }

    fn add_square(&self, matrix: &mut DMatrix<f64>, weight: f64, direction: [f64; 2]) {
        let entries = self.entries(matrix.nrows() - 1, direction);
        for (row, a) in entries {
            entries.iter().for_each(|&(column, b)| matrix[(row, column)] += weight * a * b);
        }
    }
}

fn sign(moves_first: bool) -> f64 {
    if moves_first { 1.0 } else { -1.0 }
}

pub(super) fn clear(matrix: &mut DMatrix<f64>, index: usize) {
    matrix.row_mut(index).fill(0.0);
    matrix.column_mut(index).fill(0.0);
}

/// Of the log-likelihood: its gradient, and the negative of its second derivatives.
pub(super) fn derivatives(edges: &[Edge], values: &DVector<f64>) -> (DVector<f64>, DMatrix<f64>) {
    let size = values.len();
    let mut gradient = DVector::zeros(size);
    let mut information = DMatrix::zeros(size, size);
    for edge in edges {
        for (count, games) in &edge.clusters {
            for (at, miss) in edge.entries(size - 1, edge.residual(values, games)) {
                gradient[at] += count * miss;
            }
            for &(moves_first, _) in games {
                let p = edge.expected(values, moves_first);
                edge.add_square(&mut information, count * p * (1.0 - p), [1.0, sign(moves_first)]);
            }
        }
    }
    (gradient, information)
}

/// Newton's method overshoots from afar. Only leads are limited, so that the far end of a long
/// chain of players may move any distance.
pub(super) fn shortened(step: DVector<f64>, edges: &[Edge]) -> DVector<f64> {
    let changes = edges.iter().map(|edge| (step[edge.units[0]] - step[edge.units[1]]).abs());
    let largest = changes.fold(step[step.len() - 1].abs(), f64::max);
    step * (LONGEST_STEP / largest).min(1.0)
}

/// How much results vary, as a share of what decisive, independent games would. Draws and paired
/// openings bring it below 1. A few games say little, so it starts from 1.
pub(super) fn dispersion(edges: &[Edge], values: &DVector<f64>) -> f64 {
    let mut seen = 5.0;
    let mut expected = 5.0;
    for edge in edges {
        for (count, games) in &edge.clusters {
            seen += count * edge.residual(values, games)[0].powi(2);
            for &(moves_first, _) in games {
                let p = edge.expected(values, moves_first);
                expected += count * p * (1.0 - p);
            }
        }
    }
    seen / expected
}

impl Fit {
    /// Fits `units` values, with the `pinned` ones at zero. `None` when no finite, single answer exists.
    pub fn new(
        units: usize,
        edges: &[Edge],
        pinned: &[usize],
        with_advantage: bool,
    ) -> Option<Fit> {
        let size = units + 1;
        let pinned: Vec<_> =
            pinned.iter().copied().chain((!with_advantage).then_some(units)).collect();
        let mut values = DVector::zeros(size);
        for _ in 0..MOST_ITERATIONS {
            let (mut gradient, mut information) = derivatives(edges, &values);
            for &index in &pinned {
                clear(&mut information, index);
                information[(index, index)] = 1.0;
                gradient[index] = 0.0;
            }
            let factor =
                information.cholesky().filter(|factor| factor.l_dirty()[(units, units)] > 1e-4)?;
            let step = factor.solve(&gradient);
            if step.amax() < 1e-8 {
                let inverse = factor.inverse();
                let mut spread = spread(edges, &values);
                pinned.iter().for_each(|&index| clear(&mut spread, index));
                return Some(Fit { covariance: &inverse * spread * &inverse, values });
            }
            values += shortened(step, edges);
            if values[units].abs() > LARGEST_ADVANTAGE {
                break;
            }
        }
        None
    }

    pub fn difference(&self, one: usize, other: usize) -> (f64, f64) {
        let variance = self.covariance[(one, one)] + self.covariance[(other, other)]
            - 2.0 * self.covariance[(one, other)];
        (self.values[one] - self.values[other], variance.max(0.0))
    }

    pub fn advantage(&self) -> (f64, f64) {
        let last = self.values.len() - 1;
        (self.values[last], self.covariance[(last, last)].max(0.0))
    }
}

/// The observed covariance of the gradient, cluster by cluster.
fn spread(edges: &[Edge], values: &DVector<f64>) -> DMatrix<f64> {
    let last = values.len() - 1;
    let (mut spread, mut degrees) = (DMatrix::zeros(last + 1, last + 1), vec![0.0; last]);
    for edge in edges {
        edge.units.iter().for_each(|&unit| degrees[unit] += 1.0);
        let mut seen = 0.0;
        for (count, games) in &edge.clusters {
            let residual = edge.residual(values, games);
            edge.add_square(&mut spread, *count, residual);
            seen += count * residual[0] * residual[0];
        }
        // Draws alone would tie two players together exactly, whatever else they have played.
        if seen < 1e-9 {
            edge.add_square(&mut spread, LEAST_SPREAD, [1.0, 0.0]);
        }
    }
    let shortfall = spread.diagonal().map(|seen| (LEAST_SPREAD - seen).max(0.0));
    for edge in edges {
        let [one, other] = edge.units.map(|unit| shortfall[unit] / degrees[unit]);
        edge.add_square(&mut spread, one.max(other), [1.0, 0.0]);
    }
    spread[(last, last)] += shortfall[last];
    spread
}
