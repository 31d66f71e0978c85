//! Ratings along a learning curve, on which neighbours inform each other.
//!
//! As in whole-history rating (Coulom, 2008), strength takes a random walk, and the fit finds the
//! likeliest path given the games. This walk has a drift, as a net mostly improves, and the drift
//! may fade. Its steps have the heavy tails of Student's t, so that a real jump or collapse still shows.

use nalgebra::{DMatrix, DVector};

use super::fit::{self, Edge, Fit, MOST_ITERATIONS};
use super::{Bound, Ratings, Results, ranked};
use crate::elo::ELO_PER_NAT;

/// The usual size of a step, beside the drift: over one unit of the curve's axis, and over none.
const STEP: f64 = 60.0 / ELO_PER_NAT;
const LEAST_STEP: f64 = 8.0 / ELO_PER_NAT;
/// The usual change of the drift over one unit.
const FADE: f64 = 100.0 / ELO_PER_NAT;
const DEGREES_OF_FREEDOM: f64 = 4.0;
/// Late games that are all drawn must not make the few early ones look exact.
const LEAST_DISPERSION: f64 = 0.5;
/// So wide that it matters only after a clean sweep, where it does about what half a point would.
const VAGUE: f64 = 600.0 / ELO_PER_NAT;

/// The belief that a weighted sum of the values is near zero.
struct Prior {
    terms: Vec<(usize, f64)>,
    variance: f64,
    has_heavy_tails: bool,
}

impl Prior {
    fn vague(terms: Vec<(usize, f64)>) -> Prior {
        Prior { terms, variance: VAGUE * VAGUE, has_heavy_tails: false }
    }

    fn add_to(
        &self,
        values: &DVector<f64>,
        gradient: &mut DVector<f64>,
        information: &mut DMatrix<f64>,
    ) {
        let sum: f64 = self.terms.iter().map(|&(at, weight)| weight * values[at]).sum();
        // Student's t is a normal distribution that widens for a surprise.
        let variance = match self.has_heavy_tails {
            true => (DEGREES_OF_FREEDOM * self.variance + sum * sum) / (DEGREES_OF_FREEDOM + 1.0),
            false => self.variance,
        };
        for &(row, a) in &self.terms {
            gradient[row] -= a * sum / variance;
            for &(column, b) in &self.terms {
                information[(row, column)] += a * b / variance;
            }
        }
    }
}

/// The values are the players', then the drift at the curve's middle, and then its change.
fn priors(curve: &[(usize, f64)], edges: &[Edge], players: usize, anchor: usize) -> Vec<Prior> {
    let drift = players;
    let fade = players + 1;
    let middle = (curve[0].1 + curve[curve.len() - 1].1) / 2.0;
    let mut priors = vec![Prior::vague(vec![(drift, 1.0)]), Prior::vague(vec![(curve[0].0, 1.0)])];
    priors.push(Prior { terms: vec![(fade, 1.0)], variance: FADE * FADE, has_heavy_tails: false });
    for (&(earlier, from), &(later, to)) in curve.iter().zip(&curve[1..]) {
        let length = to - from;
        let past_the_middle = (from + to) / 2.0 - middle;
        priors.push(Prior {
            terms: vec![
                (later, 1.0),
                (earlier, -1.0),
                (drift, -length),
                (fade, -length * past_the_middle),
            ],
            variance: STEP * STEP * length + LEAST_STEP * LEAST_STEP,
            has_heavy_tails: true,
        });
    }
    // Any other player is somewhere near its first opponent.
    let mut is_placed = vec![false; players];
    curve.iter().for_each(|&(player, _)| is_placed[player] = true);
    is_placed[anchor] = true;
    for &Edge { units: [a, b], .. } in edges {
        if !std::mem::replace(&mut is_placed[b], true)
            || !std::mem::replace(&mut is_placed[a], true)
        {
            priors.push(Prior::vague(vec![(a, 1.0), (b, -1.0)]));
        }
    }
    priors
}

fn likeliest(edges: &[Edge], priors: &[Prior], players: usize, anchor: usize) -> Option<Fit> {
    // The edges expect a first-move advantage after all else. It stays at 0.
    let advantage = players + 2;
    let mut values = DVector::zeros(players + 3);
    let mut dispersion = 1.0;
    for iteration in 1.. {
        let (mut gradient, mut information) = fit::derivatives(edges, &values);
        gradient /= dispersion;
        information /= dispersion;
        priors.iter().for_each(|prior| prior.add_to(&values, &mut gradient, &mut information));
        for pinned in [anchor, advantage] {
            fit::clear(&mut information, pinned);
            information[(pinned, pinned)] = 1.0;
            gradient[pinned] = 0.0;
        }
        let factor = information.cholesky()?;
        let step = factor.solve(&gradient);
        if step.amax() < 1e-3 || iteration == MOST_ITERATIONS {
            let mut covariance = factor.inverse();
            fit::clear(&mut covariance, anchor);
            return Some(Fit { values, covariance });
        }
        values += fit::shortened(step, edges);
        dispersion = fit::dispersion(edges, &values).clamp(LEAST_DISPERSION, 1.0);
    }
    None
}

impl Ratings {
    /// Fits `results` again, of which these are the plain ratings. `curve` names the players that
    /// are one learner at different times, in order, each with its place on an axis along which
    /// strength grows about evenly, by up to some hundreds of Elo a unit.
    #[doc(hidden)]
    pub fn smoothed(&self, results: &Results, curve: &[(String, f64)]) -> Option<Ratings> {
        let anchor = results.number_of(self.anchors.first()?)?;
        let points = curve.iter().filter_map(|(name, x)| Some((results.number_of(name)?, *x)));
        let points: Vec<_> = points.collect();
        let (first, _) = *points.first()?;
        let players = results.players.len();
        let edges = results.edges();
        let fit = likeliest(&edges, &priors(&points, &edges, players, anchor), players, anchor)?;

        // One checkpoint that took points from the anchor, and one that gave some, place them all.
        let plain_bound = |player: usize| self.get(&results.players[player].name)?.bound;
        let curves_bound = plain_bound(first)
            .filter(|&bound| points.iter().all(|&(player, _)| plain_bound(player) == Some(bound)));
        let bound = |player: usize| match results.players[player].games {
            _ if player == anchor => None,
            _ if points.iter().any(|point| point.0 == player) => curves_bound,
            [0, 0, _] => Some(Bound::Lower),
            [_, 0, 0] => Some(Bound::Upper),
            _ => plain_bound(player),
        };
        let difference = |one, other| fit.difference(one, other);
        Some(Ratings {
            players: ranked(results, (0..players).collect(), anchor, difference, bound),
            anchors: self.anchors[..1].to_vec(),
            ..Ratings::default()
        })
    }
}
