//! What a search hands back: the move to play, and the targets to train on.

use inarow_game::Cell;

use super::gumbel::ImprovedPolicy;
use super::settings::{Selection, Settings};
use super::tree::{Node, NodeId, ROOT, Tree};
use crate::{Proof, softmax};

/// A move is chosen by its value less this over the root of its visits.
const CAUTION: f32 = 0.55;
/// It needs one in so many of the visits of the most visited move.
const CONTENDER_WITHIN: u32 = 10;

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
    /// The move to play. It need not be the policy's favourite.
    pub best: Cell,
    /// For the side to move, from -1 to 1.
    pub value: f32,
    /// The chance of a draw, if the evaluator gives such chances or the result is proven.
    pub draw: Option<f32>,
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
pub(super) fn preferred_child(tree: &Tree, id: NodeId) -> Option<NodeId> {
    let preference = |&id: &NodeId| {
        let child = &tree.nodes[id];
        (child.move_proof().map_or(0, Proof::rank), child.visits, child.prior.to_bits())
    };
    tree.nodes[id].children().rev().max_by_key(preference)
}

/// The root's move under PUCT. Visits lag behind a value that has just changed, so in a graph, whose
/// values are up to date, it is the move with the best lower bound on its value.
pub(super) fn chosen_child(tree: &Tree, settings: &Settings) -> Option<NodeId> {
    let preferred = preferred_child(tree, ROOT)?;
    if !settings.graph || tree.nodes[ROOT].proof.is_some() {
        return Some(preferred);
    }
    let least_visits = tree.nodes[preferred].visits.div_ceil(CONTENDER_WITHIN).max(1);
    let contends =
        |&id: &NodeId| tree.nodes[id].visits >= least_visits && !tree.nodes[id].is_refuted();
    let bound =
        |&id: &NodeId| -tree.nodes[id].value() - CAUTION / (tree.nodes[id].visits as f32).sqrt();
    let contenders = tree.nodes[ROOT].children().filter(contends);
    contenders.max_by(|a, b| bound(a).total_cmp(&bound(b))).or(Some(preferred))
}

/// The preferred moves from `first` on, as far as they were searched.
pub(super) fn expected_line(tree: &Tree, first: NodeId) -> Vec<Cell> {
    let is_searched = |&id: &NodeId| tree.nodes[id].move_value().is_some();
    let reply = |&id: &NodeId| preferred_child(tree, id).filter(is_searched);
    std::iter::successors(Some(first), reply).map(|id| tree.nodes[id].cell).collect()
}

/// The chance of a draw along the expected line. The visits that followed the line take the chance
/// from further down, and the others take this node's own.
pub(super) fn draw_chance(tree: &Tree, id: NodeId) -> Option<f32> {
    let node = &tree.nodes[id];
    if let Some(proof) = node.proof {
        return Some(proof.draw_chance());
    }
    let own = node.draw_estimate();
    let Some(next) = preferred_child(tree, id) else { return own };
    let further = draw_chance(tree, next);
    if node.children().len() == 1 {
        // A forced move was never evaluated.
        return further.or(own);
    }
    let followed = (tree.nodes[next].visits as f32 / node.visits.max(1) as f32).min(1.0);
    own.map(|own| own + followed * (further.unwrap_or(own) - own))
}

pub(super) fn root_moves(tree: &Tree, settings: &Settings) -> Vec<MoveStats> {
    let children = tree.children(ROOT);
    let policy = policy_target(&tree.nodes[ROOT], children, settings);
    let stats = |(child, policy): (&Node, f32)| MoveStats {
        cell: child.cell,
        prior: child.prior,
        visits: child.visits,
        value: child.move_value(),
        proof: child.move_proof(),
        policy,
    };
    children.iter().zip(policy).map(stats).collect()
}

/// Each move's share: of the visits under PUCT, and of the improved policy under Gumbel search.
fn policy_target(root: &Node, children: &[Node], settings: &Settings) -> Vec<f32> {
    const NEVER: f32 = f32::NEG_INFINITY;
    let improved = ImprovedPolicy::new(root, children, settings);
    let has_no_visits = children.iter().all(|child| child.visits == 0 || child.is_refuted());
    let logit = |child: &Node| match root.proof {
        // Where every move loses there is nothing to learn, so the net gets its own policy back.
        Some(Proof::Loss(_)) => libm::logf(child.prior + 1e-9) * settings.policy_temperature,
        Some(Proof::Win(_)) if matches!(child.move_proof(), Some(Proof::Win(_))) => 0.0,
        Some(Proof::Win(_)) => NEVER,
        _ if child.is_refuted() => NEVER,
        _ if settings.selection == Selection::Gumbel || has_no_visits => improved.logit(child),
        _ => libm::logf(child.visits as f32),
    };
    let mut policy: Vec<_> = children.iter().map(logit).collect();
    softmax(&mut policy);
    policy
}

/// The moves' values, weighted by the policy target. The root's own mean would count the poor moves
/// that were tried only to be sure.
pub(super) fn root_value(root: &Node, moves: &[MoveStats]) -> f32 {
    let known = || moves.iter().filter_map(|stats| Some((stats.policy, stats.value?)));
    let weights: f32 = known().map(|(policy, _)| policy).sum();
    let sum: f32 = known().map(|(policy, value)| policy * value).sum();
    if root.proof.is_none() && weights > 1e-6 { sum / weights } else { root.value() }
}
