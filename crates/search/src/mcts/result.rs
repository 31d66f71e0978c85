use inarow_game::Cell;

use super::tree::{Node, NodeId, ROOT};
use super::{Mcts, Selection, gumbel};
use crate::{Proof, softmax};

/// What a search learned of one move. Values and proofs are for the side that makes it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MoveStats {
    pub cell: Cell,
    pub prior: f32,
    pub visits: u32,
    pub value: Option<f32>,
    pub proof: Option<Proof>,
    /// The move's share of the training target.
    pub policy: f32,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SearchResult {
    /// The move to play. Under Gumbel noise it need not be the policy's favourite.
    pub best: Cell,
    /// For the side to move, from -1 to 1.
    pub value: f32,
    pub proof: Option<Proof>,
    pub moves: Vec<MoveStats>,
    /// The expected moves, from `best` on.
    pub line: Vec<Cell>,
    pub simulations: u32,
    /// The leaves that needed an evaluation.
    pub evaluations: u32,
    /// Whether it ended early, as its tree had reached `Settings::tree_bytes`.
    pub ran_out_of_memory: bool,
}

/// Proven wins first, quickest on top; then the most visited; proven losses last, slowest on top.
fn preference(child: &Node) -> (i32, u32, u32) {
    let rank = child.proof.map_or(0, |proof| proof.one_ply_earlier().rank());
    (rank, child.visits, child.prior.to_bits())
}

impl Mcts {
    fn preferred_child(&self, id: NodeId) -> Option<NodeId> {
        self.tree.nodes[id]
            .children()
            .rev()
            .max_by_key(|&child| preference(&self.tree.nodes[child]))
    }

    /// The state of the search; `None` until the root has been expanded, or when the game is over.
    pub fn result(&self) -> Option<SearchResult> {
        let root = &self.tree.nodes[ROOT];
        let children = self.tree.children(ROOT);
        let best = match &self.halving {
            Some(halving) if root.proof.is_none() => {
                root.children().start + halving.clone().winner(root, children, &self.settings)
            }
            _ => self.preferred_child(ROOT)?,
        };
        let policy = self.policy();
        let moves = children.iter().zip(&policy).map(|(child, &policy)| MoveStats {
            cell: child.cell,
            prior: child.prior,
            visits: child.visits,
            value: child.move_value(),
            proof: child.proof.map(Proof::one_ply_earlier),
            policy,
        });
        let moves: Vec<_> = moves.collect();
        // The mean over all visits would count the poor moves that were tried only to be sure.
        let known = || moves.iter().filter_map(|stats| Some((stats.policy, stats.value?)));
        let weight: f32 = known().map(|(policy, _)| policy).sum();
        let expected = known().map(|(policy, value)| policy * value).sum::<f32>() / weight;
        let searched = |&id: &NodeId| self.tree.nodes[id].move_value().is_some();
        let line =
            std::iter::successors(Some(best), |&id| self.preferred_child(id).filter(searched));
        Some(SearchResult {
            best: self.tree.nodes[best].cell,
            value: if root.proof.is_none() && weight > 1e-6 { expected } else { root.value() },
            proof: root.proof,
            moves,
            line: line.map(|id| self.tree.nodes[id].cell).collect(),
            simulations: self.simulations,
            evaluations: self.evaluations,
            ran_out_of_memory: root.proof.is_none()
                && self.simulations < self.budget
                && self.tree_is_full(1),
        })
    }

    fn policy(&self) -> Vec<f32> {
        let root = &self.tree.nodes[ROOT];
        let children = self.tree.children(ROOT);
        let improved = gumbel::improved_logits(root, children, &self.settings);
        let unvisited = children.iter().all(|child| child.visits == 0 || child.is_refuted());
        let logit = |child: &Node| match root.proof {
            Some(Proof::Loss(_)) => libm::logf(child.prior + 1e-9),
            Some(Proof::Win(_)) if matches!(child.proof, Some(Proof::Loss(_))) => 0.0,
            Some(Proof::Win(_)) => f32::NEG_INFINITY,
            _ if child.is_refuted() => f32::NEG_INFINITY,
            _ if self.settings.selection == Selection::Gumbel || unvisited => improved(child),
            _ => libm::logf(child.visits as f32),
        };
        let mut policy: Vec<_> = children.iter().map(logit).collect();
        softmax(&mut policy);
        policy
    }
}
