//! The formulas that pick a child. None picks a move that is proven to lose while another is left.

use rand::Rng;
use rand_distr::{Distribution, Gamma};

use super::settings::Settings;
use super::tree::Node;

/// Above so many visits, exploration grows with their logarithm.
const GROWS_FROM: u32 = 20;
const GROWTH: f32 = 0.11;

/// AlphaZero's choice: the move with the highest
///
/// ```text
/// value + exploration * prior * sqrt(1 + visits of all moves) / (1 + visits)
/// ```
pub(super) fn puct(parent: &Node, children: &[Node], settings: &Settings) -> usize {
    let mut all_visits = 0;
    let mut visited_prior = 0.0f32;
    for child in children.iter().filter(|child| child.visits > 0) {
        all_visits += child.visits;
        visited_prior += child.prior;
    }
    let urge = exploration_after(all_visits, settings) * ((1 + all_visits) as f32).sqrt();
    // First-play urgency: the more of the likely moves were tried, the less the others promise.
    let first_play_value = parent.mean - settings.first_play_reduction * visited_prior.sqrt();

    best_by(children, |child| {
        // The same formula with no visits. It spares most moves a division.
        if child.is_untouched() {
            return first_play_value + urge * child.prior;
        }
        let value = child.move_value().unwrap_or(first_play_value);
        let (value, visits) = with_virtual_losses(value, child);
        value + urge * child.prior / (1.0 + visits)
    })
}

/// A short search does best to follow few lines deep, and a long one can afford to look around.
fn exploration_after(visits: u32, settings: &Settings) -> f32 {
    if visits <= GROWS_FROM {
        return settings.exploration;
    }
    settings.exploration + GROWTH * libm::logf(visits as f32 / GROWS_FROM as f32)
}

/// A move's value and visits, if each evaluation under way below it were to end in a loss. That
/// sends the other threads elsewhere.
fn with_virtual_losses(value: f32, child: &Node) -> (f32, f32) {
    if child.pending == 0 {
        return (value, child.visits as f32);
    }
    let losses = f32::from(child.pending);
    let visits = child.visits as f32 + losses;
    (value - (value + 1.0) * losses / visits, visits)
}

/// UCT's choice: each move once, the likeliest first, and then the one with the highest
///
/// ```text
/// share of the points + exploration * sqrt(ln(visits of the parent) / visits)
/// ```
pub(super) fn ucb1(parent: &Node, children: &[Node], settings: &Settings) -> usize {
    const ABOVE_ANY_SCORE: f32 = 1e3;
    let log_visits = libm::logf(parent.visits.max(1) as f32);
    best_by(children, |child| {
        if child.visits == 0 {
            return ABOVE_ANY_SCORE + ABOVE_ANY_SCORE * child.prior;
        }
        let share_of_points = (1.0 - child.value()) / 2.0;
        share_of_points + settings.exploration * (log_visits / child.visits as f32).sqrt()
    })
}

/// The index of the first highest score among the children that are not refuted.
fn best_by(children: &[Node], score: impl Fn(&Node) -> f32) -> usize {
    let mut best = 0;
    let mut best_score = f32::NEG_INFINITY;
    for (index, child) in children.iter().enumerate().filter(|(_, child)| !child.is_refuted()) {
        let score = score(child);
        if score > best_score {
            best = index;
            best_score = score;
        }
    }
    best
}

/// Mixes a random policy into the root's priors, so that self-play tries moves that the net would not.
pub(super) fn add_dirichlet_noise(children: &mut [Node], settings: &Settings, rng: &mut impl Rng) {
    let concentration = f64::from(settings.dirichlet_total) / children.len() as f64;
    let Ok(gamma) = Gamma::new(concentration, 1.0) else { return };
    // Gamma draws, divided by their sum, are a Dirichlet draw.
    let draws: Vec<f64> = gamma.sample_iter(rng).take(children.len()).collect();
    let sum = draws.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    for (child, draw) in children.iter_mut().zip(draws) {
        child.prior += settings.noise * ((draw / sum) as f32 - child.prior);
    }
}
