//! What each opening's games gave above the fit's expectation. The error of a figure comes from
//! these, as in a cluster-robust sandwich estimate.

use nalgebra::DVector;

use super::likelihood::Edge;
use crate::elo::Spread;

pub(super) struct Misses {
    /// Each with its expected points.
    edges: Vec<(Edge, [f64; 2])>,
    openings: usize,
}

impl Misses {
    pub fn new(edges: &[Edge], values: &DVector<f64>) -> Misses {
        let last_openings = edges.iter().filter_map(|edge| Some(edge.by_opening.last()?.0));
        Misses {
            openings: last_openings.max().map_or(0, |last| last + 1),
            edges: edges.iter().map(|edge| (edge.clone(), edge.expected(values))).collect(),
        }
    }

    /// Of a figure that a point more for unit `i` would move by `response[i]`.
    pub fn spread(&self, response: &DVector<f64>) -> Spread {
        let mut openings = vec![(0.0, 0.0); self.openings];
        for (edge, p) in &self.edges {
            let of_a_point = edge.leads(response);
            let deviation = [0, 1].map(|i| of_a_point[i].abs() * (p[i] * (1.0 - p[i])).sqrt());
            for &(opening, [first, second]) in &edge.by_opening {
                let (miss, reach) = &mut openings[opening];
                *miss += of_a_point[0] * first.miss(p[0]) + of_a_point[1] * second.miss(p[1]);
                *reach += deviation[0] * first.games + deviation[1] * second.games;
            }
        }
        let mut spread = Spread::default();
        openings.into_iter().for_each(|(miss, reach)| spread.add(miss, reach));
        spread
    }
}
