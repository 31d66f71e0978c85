//! Carries what a simulation found from its leaf back to the root.

use super::settings::Settings;
use super::tree::{Node, NodeId, Tree};
use crate::Proof;

/// For so much `optimism`, a node's own estimate counts as one visit.
const OPTIMISM_OF_A_VISIT: f32 = 10.0;

/// A move that has been searched and not refuted, from the view of the side that makes it.
#[derive(Clone)]
struct Searched {
    visits: f32,
    value: f32,
}

/// It holds only a buffer, so that no simulation allocates.
#[derive(Clone, Default)]
pub(super) struct Backup {
    searched: Vec<Searched>,
}

impl Backup {
    /// Updates each node of `path`, the leaf first, and leaves the path empty.
    pub fn along(
        &mut self,
        path: &mut Vec<NodeId>,
        tree: &mut Tree,
        leaf_value: f32,
        settings: &Settings,
    ) {
        let mut value = leaf_value;
        let mut child_is_proven = false;
        while let Some(id) = path.pop() {
            tree.nodes[id].visits += 1;
            if child_is_proven {
                tree.nodes[id].proof = proof_from_children(&tree.nodes[id], tree.children(id));
            }
            let node = &tree.nodes[id];
            if let Some(proof) = node.proof {
                value = proof.value();
            }
            child_is_proven = node.proof.is_some();
            // In a graph, the children may have been searched by another way, which a mean would miss.
            tree.nodes[id].mean = if settings.graph && node.proof.is_none() {
                self.value_from_children(node, tree.children_in_play(id), settings.optimism)
            } else {
                mean_of_simulations(node, value)
            };
            // What is good for this side is bad for the one that moved here.
            value = -value;
        }
    }

    /// The graph's backup: a weighted mean of the node's own estimate and its moves' present values.
    fn value_from_children(&mut self, node: &Node, children: &[Node], optimism: f32) -> f32 {
        let mut refuted_prior = 0.0f32;
        let mut best = -1.0f32;
        self.searched.clear();
        for child in children {
            if child.is_refuted() {
                refuted_prior += child.prior;
            } else if child.visits > 0 {
                let value = -child.value();
                best = best.max(value);
                self.searched.push(Searched { visits: child.visits as f32, value });
            }
        }

        // Nobody will play a refuted move. But the evaluator counted on it, so it was too hopeful.
        let estimate = toward_loss(node.estimate, refuted_prior.min(1.0));
        // The estimate counts as one visit, or as more where a lucky move would have too much say.
        let visits_of_estimate = (optimism / OPTIMISM_OF_A_VISIT).max(1.0);
        // A forced move was never evaluated, and has no estimate.
        let is_forced = children.len() == 1 && !node.partial;
        let mut weights = if is_forced { 1e-9 } else { visits_of_estimate };
        let mut sum = weights * estimate;
        for &Searched { visits, value } in &self.searched {
            let weight = visits / (1.0 + optimism * (best - value));
            weights += weight;
            sum += weight * value;
        }
        sum / weights
    }
}

/// `value`, moved this `share` of the way to -1.
pub(super) fn toward_loss(value: f32, share: f32) -> f32 {
    value - share * (value + 1.0)
}

/// The tree's backup: the running mean, with the `value` of the node's newest visit.
fn mean_of_simulations(node: &Node, value: f32) -> f32 {
    node.mean + (value - node.mean) / node.visits as f32
}

/// One winning move proves a win. A draw or a loss needs a proof for every move.
pub(super) fn proof_from_children(node: &Node, children: &[Node]) -> Option<Proof> {
    let best = children.iter().filter_map(Node::move_proof).max_by_key(|proof| proof.rank())?;
    let all_are_proven = || !node.partial && children.iter().all(|child| child.proof.is_some());
    (matches!(best, Proof::Win(_)) || all_are_proven()).then_some(best)
}
