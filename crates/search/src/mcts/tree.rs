//! Nodes in one arena, with each node's children side by side. Nodes that reach one position by
//! different orders of moves may share their children.

use std::collections::HashMap;
use std::ops::Range;

use inarow_game::Cell;

use crate::Proof;

pub(super) type NodeId = usize;
pub(super) const ROOT: NodeId = 0;

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    /// The move that leads here.
    pub cell: Cell,
    pub prior: f32,
    pub visits: u32,
    /// Like `estimate` and `proof`, from the view of the side to move here.
    pub mean: f32,
    /// What the evaluator said.
    pub estimate: f32,
    pub proof: Option<Proof>,
    /// Whether some moves were left out of the children for being unlikely.
    pub partial: bool,
    /// Evaluations under way at or below it, on other threads.
    pub pending: u8,
    first_child: u32,
    child_count: u16,
}

impl Node {
    pub fn new(cell: Cell, prior: f32) -> Node {
        Node { cell, prior, ..Node::default() }
    }

    pub fn children(&self) -> Range<NodeId> {
        self.first_child as usize..self.first_child as usize + usize::from(self.child_count)
    }

    pub fn value(&self) -> f32 {
        self.proof.map_or(self.mean, Proof::value)
    }

    /// The value for the side that moved here, once anything is known.
    pub fn move_value(&self) -> Option<f32> {
        (self.visits > 0 || self.proof.is_some()).then(|| -self.value())
    }

    /// As most moves of a large board are.
    pub fn is_untouched(&self) -> bool {
        self.visits == 0 && self.pending == 0 && self.proof.is_none()
    }

    /// Whether the move that leads here is proven to lose.
    pub fn is_refuted(&self) -> bool {
        matches!(self.proof, Some(Proof::Win(_)))
    }
}

#[derive(Clone)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// By the position's hash, a node that has been opened.
    opened: HashMap<u64, u32>,
}

impl Tree {
    pub fn new() -> Tree {
        Tree { nodes: vec![Node::default()], opened: HashMap::new() }
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.nodes.push(Node::default());
        self.opened.clear();
    }

    pub fn bytes(&self) -> usize {
        self.nodes.len() * size_of::<Node>() + self.opened.len() * 2 * size_of::<(u64, u32)>()
    }

    pub fn remember(&mut self, hash: u64, id: NodeId) {
        self.opened.insert(hash, id as u32);
    }

    /// Lets `id` share what is known of its position, if anything is.
    pub fn link(&mut self, hash: u64, id: NodeId) -> bool {
        let Some(&transposition) = self.opened.get(&hash) else { return false };
        let Node { cell, prior, visits, pending, .. } = self.nodes[id];
        self.nodes[id] =
            Node { cell, prior, visits, pending, ..self.nodes[transposition as usize] };
        true
    }

    pub fn children(&self, id: NodeId) -> &[Node] {
        &self.nodes[self.nodes[id].children()]
    }

    /// Gives `id` these children. Any that it already had keep their statistics.
    pub fn set_children(&mut self, id: NodeId, fresh: impl Iterator<Item = Node>) {
        let old = self.nodes[id].children();
        let first = self.nodes.len();
        for child in fresh {
            let known = self.nodes[old.clone()].iter().find(|known| known.cell == child.cell);
            self.nodes.push(known.map_or(child, |&known| Node {
                prior: child.prior,
                pending: 0,
                ..known
            }));
        }
        self.nodes[id].child_count = (self.nodes.len() - first) as u16;
        self.nodes[id].first_child = first as u32;
    }

    /// Keeps only the subtree that `moves` lead to, or nothing when the tree does not reach it.
    pub fn descend_root(&mut self, moves: &[Cell]) {
        let step = |id: NodeId, cell: &Cell| {
            self.nodes[id].children().find(|&c| self.nodes[c].cell == *cell)
        };
        let Some(root) = moves.iter().try_fold(ROOT, step) else { return self.clear() };
        let mut kept = vec![self.nodes[root]];
        // Each old node's new place; 0 for one that is not kept.
        let mut moved = vec![0; self.nodes.len()];
        let mut next = 0;
        while next < kept.len() {
            let children = kept[next].children();
            if !children.is_empty() && moved[children.start] == 0 {
                for child in children.clone() {
                    moved[child] = kept.len() as u32;
                    kept.push(self.nodes[child]);
                }
            }
            kept[next].first_child = if children.is_empty() { 0 } else { moved[children.start] };
            next += 1;
        }
        self.nodes = kept;
        self.opened.retain(|_, id| {
            *id = moved[*id as usize];
            *id != 0
        });
    }

    /// The value of `id` from its estimate and its children as they stand now. Refuted moves only
    /// lower the estimate, and a move counts for less the further it lies below the best.
    pub fn value_from_children(&self, id: NodeId, optimism: f32) -> f32 {
        let node = &self.nodes[id];
        let children = self.children(id);
        let mut refuted = 0.0f32;
        let mut best = -1.0f32;
        // The stretch of children that holds all the searched ones.
        let (mut first, mut end) = (children.len(), 0);
        for (index, child) in children.iter().enumerate() {
            if child.is_refuted() {
                refuted += child.prior;
            } else if child.visits > 0 {
                best = best.max(-child.value());
                first = first.min(index);
                end = index + 1;
            }
        }
        let stretch = children[first.min(end)..end].iter();
        let searched = stretch.filter(|child| child.visits > 0 && !child.is_refuted());
        // A forced move has no estimate.
        let mut weights = if children.len() > 1 || node.partial { 1.0 } else { 1e-9 };
        let mut sum = weights * (node.estimate - refuted.min(1.0) * (node.estimate + 1.0));
        for child in searched {
            let weight = child.visits as f32 / (1.0 + optimism * (best + child.value()));
            weights += weight;
            sum -= weight * child.value();
        }
        sum / weights
    }

    /// What the children prove about `id`.
    pub fn proof_from_children(&self, id: NodeId) -> Option<Proof> {
        let children = self.children(id);
        let proofs = children.iter().filter_map(|child| child.proof.map(Proof::one_ply_earlier));
        let best = proofs.max_by_key(|proof| proof.rank())?;
        let settled =
            || !self.nodes[id].partial && children.iter().all(|child| child.proof.is_some());
        (matches!(best, Proof::Win(_)) || settled()).then_some(best)
    }
}
