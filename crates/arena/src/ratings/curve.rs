//! Ratings along a learning curve, on which neighbours inform each other.
//!
//! As in whole-history rating (Coulom, 2008), strength takes a random walk, and the fit finds the
//! likeliest path given the games. From one checkpoint to the next, a `length` further on,
//!
//! ```text
//! later - earlier = length * (drift + fade * distance from the curve's middle) + noise
//! ```
//!
//! The drift is there as a net mostly improves, and the fade as it does so ever more slowly. The
//! noise has the heavy tails of Student's t, so that a real jump or collapse still shows.
//!
//! The values of the fit are the players' ratings, the drift, the fade, and an advantage of moving
//! first, which stays at zero.

use nalgebra::{DMatrix, DVector};

use super::likelihood::{Derivatives, Edge, MOST_ITERATIONS};
use super::rating::{Bound, Leads, ranked};
use super::sandwich::{Sandwich, squared_misses};
use super::{Ratings, Results};
use crate::elo::ELO_PER_NAT;

/// The usual size of the noise: over one unit of the curve's axis, and over none.
const STEP: f64 = 60.0 / ELO_PER_NAT;
const LEAST_STEP: f64 = 8.0 / ELO_PER_NAT;
/// The usual change of the drift over one unit.
const FADE: f64 = 100.0 / ELO_PER_NAT;
const DEGREES_OF_FREEDOM: f64 = 4.0;
/// Late games that are all drawn must not make the few early ones look exact.
const LEAST_DISPERSION: f64 = 0.5;
/// So wide that it matters only after a clean sweep, where it does about what half a point would.
const VAGUE: f64 = 600.0 / ELO_PER_NAT;

/// A checkpoint, and where it stands on the curve's axis.
struct Point {
    player: usize,
    place: f64,
}

/// The belief that a weighted sum of the values is near zero.
struct Prior {
    /// Each value's index, and its weight.
    terms: Vec<(usize, f64)>,
    variance: f64,
    has_heavy_tails: bool,
}

impl Prior {
    fn normal(terms: Vec<(usize, f64)>, deviation: f64) -> Prior {
        Prior { terms, variance: deviation * deviation, has_heavy_tails: false }
    }

    fn sum(&self, values: &DVector<f64>) -> f64 {
        self.terms.iter().map(|&(index, weight)| weight * values[index]).sum()
    }

    /// Student's t acts as a normal distribution that widens for a surprise.
    fn variance_at(&self, values: &DVector<f64>) -> f64 {
        if !self.has_heavy_tails {
            return self.variance;
        }
        let surprise = self.sum(values);
        (DEGREES_OF_FREEDOM * self.variance + surprise * surprise) / (DEGREES_OF_FREEDOM + 1.0)
    }
}

/// The beliefs about the walk: where it starts, its drift and fade, and each of its steps.
fn walk(points: &[Point], players: usize) -> Vec<Prior> {
    let drift = players;
    let fade = players + 1;
    let mut priors = vec![
        Prior::normal(vec![(points[0].player, 1.0)], VAGUE),
        Prior::normal(vec![(drift, 1.0)], VAGUE),
        Prior::normal(vec![(fade, 1.0)], FADE),
    ];
    let middle = (points[0].place + points[points.len() - 1].place) / 2.0;
    for (earlier, later) in points.iter().zip(&points[1..]) {
        let length = later.place - earlier.place;
        let from_middle = (earlier.place + later.place) / 2.0 - middle;
        let noise = vec![
            (later.player, 1.0),
            (earlier.player, -1.0),
            (drift, -length),
            (fade, -length * from_middle),
        ];
        let variance = STEP * STEP * length + LEAST_STEP * LEAST_STEP;
        priors.push(Prior { terms: noise, variance, has_heavy_tails: true });
    }
    priors
}

/// The belief that each player who is not yet placed is somewhere near an opponent.
fn near_opponents(edges: &[Edge], mut is_placed: Vec<bool>) -> Vec<Prior> {
    let mut priors = Vec::new();
    for &Edge { units: [earlier, later], .. } in edges {
        if let Some(newcomer) = [later, earlier].into_iter().find(|&player| !is_placed[player]) {
            is_placed[newcomer] = true;
            priors.push(Prior::normal(vec![(earlier, 1.0), (later, -1.0)], VAGUE));
        }
    }
    priors
}

/// How much results vary, as a share of what decisive, independent games would. Draws and paired
/// colours bring it below 1, and a game then counts for more than one.
fn dispersion(edges: &[Edge], values: &DVector<f64>) -> f64 {
    // A few games say little, so both sums begin as after twenty decisive ones.
    let mut seen = 5.0;
    let mut expected = 5.0;
    for edge in edges {
        seen += edge.squared_misses(values);
        for (score, p) in edge.total.iter().zip(edge.expected(values)) {
            expected += score.games * p * (1.0 - p);
        }
    }
    (seen / expected).clamp(LEAST_DISPERSION, 1.0)
}

/// The likeliest values, given the games and the priors.
struct Curve {
    values: DVector<f64>,
    /// Their covariance, if games from one opening were independent.
    covariance: DMatrix<f64>,
    priors: Vec<Prior>,
    of_games: Sandwich,
}

impl Curve {
    fn fit(edges: &[Edge], priors: Vec<Prior>, players: usize, anchor: usize) -> Option<Curve> {
        let advantage = players + 2;
        let pinned = [anchor, advantage];
        let mut values = DVector::zeros(players + 3);
        let mut weight_of_a_game = 1.0;
        for iteration in 1.. {
            let mut derivatives = Derivatives::of_games(edges, &values, weight_of_a_game);
            for prior in &priors {
                let precision = 1.0 / prior.variance_at(&values);
                derivatives.add(&prior.terms, -prior.sum(&values) * precision, precision);
            }
            let step = derivatives.newton_step(&pinned)?;
            if step.change.amax() < 1e-3 || iteration == MOST_ITERATIONS {
                let covariance = step.responses(&pinned);
                let responses = &covariance * weight_of_a_game;
                let squares = squared_misses(edges, &values);
                let of_games = Sandwich::new(edges, &values, responses, squares);
                return Some(Curve { values, covariance, priors, of_games });
            }
            values += step.shortened(edges);
            weight_of_a_game = 1.0 / dispersion(edges, &values);
        }
        None
    }
}

impl Leads for Curve {
    fn lead(&self, one: usize, other: usize) -> f64 {
        self.values[one] - self.values[other]
    }

    /// The doubt comes from the priors and from the games. The games' part is what the model
    /// expects of independent ones, unless their openings show more.
    fn variance_of_lead(&self, one: usize, other: usize) -> f64 {
        let response = self.covariance.column(one) - self.covariance.column(other);
        let if_independent = response[one] - response[other];
        let of_prior =
            |prior: &Prior| prior.sum(&response).powi(2) / prior.variance_at(&self.values);
        let of_priors: f64 = self.priors.iter().map(of_prior).sum();
        let of_openings = self.of_games.variance(&[(one, 1.0), (other, -1.0)]);
        if_independent.max(of_priors + of_openings)
    }
}

impl Ratings {
    /// Fits `results` again, of which these are the plain ratings. `curve` names the players that
    /// are one learner at different times, in order, each with its place on an axis along which
    /// strength grows about evenly, by up to some hundreds of Elo a unit.
    #[doc(hidden)]
    pub fn smoothed(&self, results: &Results, curve: &[(String, f64)]) -> Option<Ratings> {
        let anchor = results.number_of(self.anchors.first()?)?;
        let points: Vec<_> = curve
            .iter()
            .filter_map(|(name, place)| {
                Some(Point { player: results.number_of(name)?, place: *place })
            })
            .collect();
        let first = points.first()?.player;
        let players = results.players.len();
        let is_on_curve = |player: usize| points.iter().any(|point| point.player == player);

        let edges = results.edges();
        let is_placed = (0..players).map(|player| player == anchor || is_on_curve(player));
        let mut priors = walk(&points, players);
        priors.extend(near_opponents(&edges, is_placed.collect()));
        let fit = Curve::fit(&edges, priors, players, anchor)?;

        // One checkpoint that took points from the anchor, and one that gave some, place them all.
        let plain_bound = |player: usize| self.get(&results.players[player].name)?.bound;
        let is_shared = points.iter().all(|point| plain_bound(point.player) == plain_bound(first));
        let bound = |player: usize| match results.players[player].games {
            _ if player == anchor => None,
            _ if is_on_curve(player) => plain_bound(first).filter(|_| is_shared),
            [0, 0, _wins] => Some(Bound::Lower),
            [_losses, 0, 0] => Some(Bound::Upper),
            _ => plain_bound(player),
        };
        Some(Ratings {
            players: ranked(results, (0..players).collect(), anchor, &fit, bound),
            anchors: self.anchors[..1].to_vec(),
            ..Ratings::default()
        })
    }
}
