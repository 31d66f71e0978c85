//! Gives a leaf its children: by the rules where they leave no choice, or else by an evaluation.

use inarow_game::{Cell, Outcome, Position, Tactic};

use super::backup::proof_from_children;
use super::settings::Settings;
use super::tree::{Node, NodeId, ROOT, Tree};
use crate::forcing::keep_defences_of_a_three;
use crate::{ForcedWins, Proof, softmax};

/// The leaf that is being expanded. Its buffers serve one leaf after another.
#[derive(Clone, Default)]
pub(super) struct Expansion {
    /// Of its position.
    pub hash: u64,
    /// The moves worth a look, and the evaluator's logit for each.
    pub moves: Vec<Cell>,
    pub logits: Vec<f32>,
    kept: Vec<u64>,
    forced_wins: ForcedWins,
}

impl Expansion {
    /// Lists the leaf's moves. True if it needs no evaluation, as its result or its move is certain.
    pub fn by_rules(
        &mut self,
        tree: &mut Tree,
        leaf: NodeId,
        position: &mut Position,
        settings: &Settings,
    ) -> bool {
        if let Some(outcome) = position.outcome() {
            // A win was the last mover's.
            let proof = if outcome == Outcome::Draw { Proof::Draw } else { Proof::Loss(0) };
            tree.nodes[leaf].proof = Some(proof);
        } else if settings.tactics {
            let proof = match position.tactics(&mut self.moves) {
                Tactic::Win => Some(Proof::Win(1)),
                Tactic::Lost => Some(Proof::Loss(2)),
                Tactic::Open => self.win_by_fours(position, settings.fours),
            };
            if proof.is_none() && self.moves.len() > 1 && !position.rules().gravity() {
                keep_defences_of_a_three(position, &mut self.moves);
            }
            if proof.is_none() && self.moves.len() > 1 {
                return false;
            }
            self.settle(tree, leaf, proof);
        } else {
            self.moves.clear();
            self.moves.extend(position.legal_moves());
            return false;
        }
        self.remember(tree, leaf, settings);
        true
    }

    /// On success, `moves` holds the winning move alone.
    fn win_by_fours(&mut self, position: &mut Position, node_limit: u64) -> Option<Proof> {
        if node_limit == 0 {
            return None;
        }
        let line = self.forced_wins.by_active_fours(position, node_limit)?;
        self.moves.clear();
        self.moves.push(line[0]);
        // A line that ends in the defender's foul is one ply longer if the defender plays elsewhere.
        let ends_in_a_foul = line.len().is_multiple_of(2);
        Some(Proof::Win(line.len() as u16 + u16::from(ends_in_a_foul)))
    }

    /// Where the opponent threatens to win by fours, refutes each of the root's moves that lets it.
    /// A short search visits few moves, and would leave the others their share of the policy.
    pub fn refute_at_the_root(
        &mut self,
        tree: &mut Tree,
        position: &mut Position,
        settings: &Settings,
    ) {
        position.pass();
        let is_threatened = self.win_by_fours(position, settings.fours).is_some();
        position.pass();
        if !is_threatened {
            return;
        }
        for child in tree.children_mut(ROOT).iter_mut().filter(|child| child.is_untouched()) {
            position.play_unchecked(child.cell);
            child.proof = self.win_by_fours(position, settings.fours);
            position.undo();
        }
        tree.nodes[ROOT].proof = proof_from_children(&tree.nodes[ROOT], tree.children(ROOT));
    }

    /// Expands a leaf that has a `proof`, or else a single move.
    fn settle(&self, tree: &mut Tree, leaf: NodeId, proof: Option<Proof>) {
        let proof_of_children = proof.map(|proof| match proof {
            Proof::Win(plies) => Proof::Loss(plies - 1),
            _ => Proof::Win(1),
        });
        // The moves are all alike, and only the root's are ever shown.
        let moves = if leaf == ROOT { &self.moves[..] } else { &self.moves[..1] };
        let children = moves.iter().map(|&cell| {
            let mut child = Node::new(cell, 1.0 / moves.len() as f32);
            child.proof = proof_of_children;
            child
        });
        tree.set_children(leaf, children);
        tree.nodes[leaf].proof = proof;
        tree.nodes[leaf].partial = false;
    }

    /// Expands the leaf from `logits` and `value`. Returns the value to back up, or `None` for an
    /// evaluation that is not finite.
    pub fn by_evaluation(
        &mut self,
        tree: &mut Tree,
        leaf: NodeId,
        value: f32,
        settings: &Settings,
    ) -> Option<f32> {
        let sharpness = settings.policy_temperature.recip();
        self.logits.iter_mut().for_each(|logit| *logit *= sharpness);
        softmax(&mut self.logits);
        let priors = &self.logits;
        // All priors are divided by their sum, so one that is not finite spoils the first too.
        if !(value.is_finite() && priors.first().is_none_or(|prior| prior.is_finite())) {
            return None;
        }

        // Unlikely moves would only fill memory. They come back if all the others get proofs.
        let keeps_all = leaf == ROOT || !tree.children(leaf).is_empty();
        let most = if keeps_all { usize::MAX } else { settings.children.max(1) };
        keep_likeliest(priors, most, leaf == ROOT, &mut self.kept);
        let child = |&index: &u64| Node::new(self.moves[index as usize], priors[index as usize]);
        tree.set_children(leaf, self.kept.iter().map(child));
        tree.nodes[leaf].partial = most < self.moves.len();
        tree.nodes[leaf].estimate = value.clamp(-1.0, 1.0);
        self.remember(tree, leaf, settings);
        Some(tree.nodes[leaf].estimate)
    }

    fn remember(&self, tree: &mut Tree, leaf: NodeId, settings: &Settings) {
        if settings.graph {
            tree.remember(leaf, self.hash);
        }
    }
}

/// Fills `indices` with those of the `most` largest priors, the largest first. The first wins a tie.
fn keep_likeliest(priors: &[f32], most: usize, is_root: bool, indices: &mut Vec<u64>) {
    // Plain numbers compare fastest: the prior's bits go above the index, turned to put large first.
    let key = |(index, prior): (usize, &f32)| u64::from(!prior.to_bits()) << 32 | index as u64;
    indices.clear();
    indices.extend(priors.iter().enumerate().map(key));
    if most < indices.len() {
        indices.select_nth_unstable(most);
        indices.truncate(most);
    }
    if !is_root {
        indices.sort_unstable();
    }
    indices.iter_mut().for_each(|key| *key &= u64::from(u32::MAX));
}
