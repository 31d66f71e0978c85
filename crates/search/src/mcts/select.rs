//! The formulas that pick a child. None picks a move that is proven to lose while another is left.

use super::Settings;
use super::tree::Node;

/// The index of the first highest score among the children that are not refuted.
fn best_by(children: &[Node], score: impl Fn(&Node) -> f32) -> usize {
    let mut best = (0, f32::NEG_INFINITY);
    for (index, child) in children.iter().enumerate().filter(|(_, child)| !child.is_refuted()) {
        let score = score(child);
        if score > best.1 {
            best = (index, score);
        }
    }
    best.0
}

/// Fills `indices` with those of the `most` largest priors, in rising order. The first wins a tie.
pub(super) fn keep_likeliest(priors: &[f32], most: usize, indices: &mut Vec<u64>) {
    indices.clear();
    if priors.len() <= most {
        return indices.extend(0..priors.len() as u64);
    }
    // Plain numbers compare fastest: the prior's bits go above the index, turned to put large first.
    let key = |(index, prior): (usize, &f32)| u64::from(!prior.to_bits()) << 32 | index as u64;
    indices.extend(priors.iter().enumerate().map(key));
    indices.select_nth_unstable(most);
    indices.truncate(most);
    indices.iter_mut().for_each(|key| *key &= u64::from(u32::MAX));
    indices.sort_unstable();
}

pub(super) fn puct(parent: &Node, children: &[Node], settings: &Settings) -> usize {
    let visited = children.iter().filter(|child| child.visits > 0);
    let (visited_prior, visits) =
        visited.fold((0.0f32, 1), |sums, child| (sums.0 + child.prior, sums.1 + child.visits));
    let unvisited = parent.mean - settings.first_play_reduction * visited_prior.sqrt();
    let reach = settings.exploration * (visits as f32).sqrt();
    best_by(children, |child| {
        if child.is_untouched() {
            return unvisited + reach * child.prior;
        }
        let mut value = child.move_value().unwrap_or(unvisited);
        let mut visits = child.visits as f32;
        // Each evaluation under way counts as a loss, which sends the other threads elsewhere.
        if child.pending > 0 {
            visits += f32::from(child.pending);
            value -= (value + 1.0) * f32::from(child.pending) / visits;
        }
        value + reach * child.prior / (1.0 + visits)
    })
}

pub(super) fn ucb1(parent: &Node, children: &[Node], settings: &Settings) -> usize {
    let log_visits = libm::logf(parent.visits.max(1) as f32);
    best_by(children, |child| match child.visits {
        0 => 1e3 + 1e3 * child.prior,
        visits => {
            (1.0 - child.value()) / 2.0 + settings.exploration * (log_visits / visits as f32).sqrt()
        }
    })
}
