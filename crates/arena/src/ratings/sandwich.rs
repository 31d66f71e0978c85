//! The errors of a fit, by the cluster-robust sandwich estimate: each opening's games miss the
//! fit's expectation by some points, and each point moves the values by a known response.

use nalgebra::{DMatrix, DVector};

use super::likelihood::{Edge, SIGNS, add_square};
use crate::elo::Spread;

/// The sum over the openings of `misses * misses'`, where `misses` has one entry for each value.
pub(super) fn squared_misses(edges: &[Edge], values: &DVector<f64>) -> DMatrix<f64> {
    let advantage = values.len() - 1;
    let mut by_opening = vec![Vec::new(); opening_numbers(edges)];
    for edge in edges {
        let p = edge.expected(values);
        for &(opening, [first, second]) in &edge.by_opening {
            by_opening[opening].push((edge.units, [first.miss(p[0]), second.miss(p[1])]));
        }
    }
    let mut squares = DMatrix::zeros(values.len(), values.len());
    let mut misses = vec![0.0; values.len()];
    for games in by_opening {
        for &([one, other], [as_first, as_second]) in &games {
            misses[one] += as_first + as_second;
            misses[other] -= as_first + as_second;
            misses[advantage] += SIGNS[0] * as_first + SIGNS[1] * as_second;
        }
        // An opening concerns few of the values. Taking them leaves zeros for the next.
        let concerned = games.iter().flat_map(|game| game.0).chain([advantage]);
        let taken = concerned.map(|index| (index, std::mem::take(&mut misses[index])));
        let entries: Vec<_> = taken.filter(|entry| entry.1 != 0.0).collect();
        add_square(&mut squares, &entries, 1.0);
    }
    squares
}

fn opening_numbers(edges: &[Edge]) -> usize {
    edges.iter().filter_map(|edge| Some(edge.by_opening.last()?.0 + 1)).max().unwrap_or(0)
}

pub(super) struct Sandwich {
    /// Column `i` says how far a point more for unit `i` would move each value.
    responses: DMatrix<f64>,
    covariance: DMatrix<f64>,
    /// The two units of each edge, and the spread that its openings could give its points.
    edges: Vec<([usize; 2], Spread)>,
    openings: usize,
}

impl Sandwich {
    pub fn new(
        edges: &[Edge],
        values: &DVector<f64>,
        responses: DMatrix<f64>,
        squared_misses: DMatrix<f64>,
    ) -> Sandwich {
        let mut is_played = vec![false; opening_numbers(edges)];
        let spread_of = |edge: &Edge| {
            let deviations = edge.expected(values).map(|p| (p * (1.0 - p)).sqrt());
            let mut spread = Spread::default();
            for &(opening, [first, second]) in &edge.by_opening {
                is_played[opening] = true;
                spread.add(0.0, deviations[0] * first.games + deviations[1] * second.games);
            }
            (edge.units, spread)
        };
        Sandwich {
            edges: edges.iter().map(spread_of).collect(),
            openings: is_played.into_iter().filter(|&is_played| is_played).count(),
            covariance: &responses * squared_misses * &responses,
            responses,
        }
    }

    /// Of a weighted `sum` of the values, widened where it rests on few openings.
    pub fn variance(&self, sum: &[(usize, f64)]) -> f64 {
        let mut spread = Spread::default();
        let mut response = DVector::zeros(self.responses.nrows());
        for &(row, a) in sum {
            response += self.responses.column(row) * a;
            for &(column, b) in sum {
                spread.observed += a * b * self.covariance[(row, column)];
            }
        }
        let of_advantage = response[response.len() - 1].abs();
        for ([one, other], of_edge) in &self.edges {
            spread.add_part(of_edge, (response[*one] - response[*other]).abs() + of_advantage);
        }
        spread.limit_openings(self.openings as f64);
        spread.variance().max(0.0)
    }
}
