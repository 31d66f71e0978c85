//! Nodes in one arena, with each node's children side by side. Nodes that reach one position by
//! different orders of moves may share their children.

use std::ops::Range;

use inarow_game::Cell;
use rustc_hash::FxHashMap;

use crate::Proof;

pub(super) type NodeId = usize;
pub(super) const ROOT: NodeId = 0;
/// A chance of a draw is kept in steps of one over this, so that a node fits 32 bytes.
const DRAW_STEPS: f32 = 250.0;

/// A move, and the position that it leads to.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub cell: Cell,
    pub prior: f32,
    /// Those that came by this move. Other moves to the same position count their own.
    pub visits: u32,
    /// What the search has found. Like `estimate` and `proof`, it is for the side to move here.
    pub mean: f32,
    /// What the evaluator said.
    pub estimate: f32,
    pub proof: Option<Proof>,
    /// Whether some moves were left out of the children for being unlikely.
    pub partial: bool,
    /// Evaluations under way at or below it, on other threads.
    pub pending: u8,
    draw_steps: Option<u8>,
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

    /// For the side to move here.
    pub fn value(&self) -> f32 {
        self.proof.map_or(self.mean, Proof::value)
    }

    /// The chance of a draw that the evaluator gave, if it gave one.
    pub fn draw_estimate(&self) -> Option<f32> {
        self.draw_steps.map(|steps| f32::from(steps) / DRAW_STEPS)
    }

    pub fn set_draw_estimate(&mut self, chance: Option<f32>) {
        self.draw_steps = chance.map(|chance| (chance * DRAW_STEPS + 0.5) as u8);
    }

    /// The value for the side that moved here, once anything is known.
    pub fn move_value(&self) -> Option<f32> {
        (self.visits > 0 || self.proof.is_some()).then(|| -self.value())
    }

    /// The proof for the side that moved here.
    pub fn move_proof(&self) -> Option<Proof> {
        self.proof.map(Proof::one_ply_earlier)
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
    opened: FxHashMap<u64, u32>,
}

impl Tree {
    pub fn new() -> Tree {
        Tree { nodes: vec![Node::default()], opened: FxHashMap::default() }
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.nodes.push(Node::default());
        self.opened.clear();
    }

    pub fn bytes(&self) -> usize {
        self.nodes.len() * size_of::<Node>() + self.opened.len() * 2 * size_of::<(u64, u32)>()
    }

    pub fn children(&self, id: NodeId) -> &[Node] {
        &self.nodes[self.nodes[id].children()]
    }

    /// Those that a simulation could pick, or has. Below the root the likeliest move comes first and
    /// is tried first, so these end with the first untried one.
    pub fn children_in_play(&self, id: NodeId) -> &[Node] {
        let children = self.children(id);
        match children.iter().position(Node::is_untouched) {
            Some(untried) if id != ROOT => &children[..=untried],
            _ => children,
        }
    }

    pub fn children_mut(&mut self, id: NodeId) -> &mut [Node] {
        let children = self.nodes[id].children();
        &mut self.nodes[children]
    }

    /// Whether a descent must expand `id` before it can go on. A node that kept only its likeliest
    /// moves needs the rest once it is the root, or those all have proofs.
    pub fn needs_children(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        let all_are_proven = || self.children(id).iter().all(|child| child.proof.is_some());
        let needs_the_rest = || node.partial && (id == ROOT || all_are_proven());
        node.proof.is_none() && (node.child_count == 0 || needs_the_rest())
    }

    /// Gives `id` these children. Any that it already had keep their statistics.
    pub fn set_children(&mut self, id: NodeId, fresh: impl Iterator<Item = Node>) {
        let old = self.nodes[id].children();
        let first = self.nodes.len();
        for child in fresh {
            let known = self.nodes[old.clone()].iter().find(|known| known.cell == child.cell);
            self.nodes.push(match known {
                Some(&known) => Node { prior: child.prior, pending: 0, ..known },
                None => child,
            });
        }
        self.nodes[id].child_count = (self.nodes.len() - first) as u16;
        self.nodes[id].first_child = first as u32;
    }

    /// Lets later nodes of the position with this `hash` share the children of `id`.
    pub fn remember(&mut self, id: NodeId, hash: u64) {
        self.opened.insert(hash, id as u32);
    }

    /// If `id` is a new leaf and its position is remembered, it takes on what is known of that.
    pub fn link_to_transposition(&mut self, id: NodeId, hash: u64) -> bool {
        if id == ROOT || self.nodes[id].child_count > 0 {
            return false;
        }
        let Some(&known) = self.opened.get(&hash) else { return false };
        // These belong to the move. The rest belong to the position.
        let Node { cell, prior, visits, pending, .. } = self.nodes[id];
        self.nodes[id] = Node { cell, prior, visits, pending, ..self.nodes[known as usize] };
        true
    }

    /// Keeps only the subtree that `moves` lead to, or nothing when the tree does not reach it.
    pub fn keep_subtree(&mut self, moves: &[Cell]) {
        let child_by = |id: NodeId, cell: &Cell| {
            self.nodes[id].children().find(|&child| self.nodes[child].cell == *cell)
        };
        let Some(root) = moves.iter().try_fold(ROOT, child_by) else { return self.clear() };

        // Copies the subtree breadth first, with the copy as the queue.
        const NOT_KEPT: u32 = 0;
        let mut new_ids = vec![NOT_KEPT; self.nodes.len()];
        let mut kept = vec![self.nodes[root]];
        let mut next = 0;
        while next < kept.len() {
            let children = kept[next].children();
            if !children.is_empty() {
                // Shared children are copied once.
                if new_ids[children.start] == NOT_KEPT {
                    for child in children.clone() {
                        new_ids[child] = kept.len() as u32;
                        kept.push(self.nodes[child]);
                    }
                }
                kept[next].first_child = new_ids[children.start];
            }
            next += 1;
        }
        self.nodes = kept;
        self.opened.retain(|_, id| {
            *id = new_ids[*id as usize];
            *id != NOT_KEPT
        });
    }
}
