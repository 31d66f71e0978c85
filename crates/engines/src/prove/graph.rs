//! The positions of a proof-number search, with how far each seems from being settled.

use std::sync::Arc;

use inarow_game::Cell;
use rustc_hash::FxHashMap;

use super::win::Win;

pub(super) type NodeId = usize;

/// The work that it seems to take to prove a win, and to show that there is none.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub proof: f32,
    pub disproof: f32,
}

impl Numbers {
    pub const UNKNOWN: Numbers = Numbers { proof: 1.0, disproof: 1.0 };
    pub const PROVEN: Numbers = Numbers { proof: 0.0, disproof: f32::INFINITY };
    pub const DISPROVEN: Numbers = Numbers { proof: f32::INFINITY, disproof: 0.0 };

    pub fn is_proven(self) -> bool {
        self.proof == 0.0
    }

    pub fn is_disproven(self) -> bool {
        self.disproof == 0.0
    }

    pub fn is_open(self) -> bool {
        !self.is_proven() && !self.is_disproven()
    }

    /// Keeps open numbers clear of zero and infinity, which mean a result.
    fn still_open(proof: f32, disproof: f32) -> Numbers {
        Numbers { proof: proof.clamp(1e-20, 1e30), disproof: disproof.clamp(1e-20, 1e30) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub cell: Cell,
    /// `None` until the move has been tried.
    pub child: Option<u32>,
    /// How much worse the move looks to its own side than its numbers say, from 1 up.
    pub handicap: f32,
}

impl Edge {
    /// The less the guide likes it, the easier its proof must look before it gets a turn.
    pub fn attack(cell: Cell, prior: f32) -> Edge {
        Edge { cell, child: None, handicap: (prior + 1e-6).sqrt().recip() }
    }
}

/// How many of the attacker's moves are among a node's edges.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Listed {
    None,
    Likeliest,
    All,
}

pub(super) struct Node {
    pub numbers: Numbers,
    pub edges: Vec<Edge>,
    pub listed: Listed,
    /// With the attacker to move, the win once it is proven. With the defender, the threat.
    pub win: Option<Arc<Win>>,
    /// How much the guide doubts a win here, from 1 up.
    pub doubt: f32,
    /// That of the likeliest attack which is not listed yet.
    pub next_handicap: f32,
}

impl Node {
    pub fn new(numbers: Numbers, win: Option<Arc<Win>>) -> Node {
        Node {
            numbers,
            edges: Vec::new(),
            listed: Listed::None,
            win,
            doubt: 1.0,
            next_handicap: 1.0,
        }
    }
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    by_hash: FxHashMap<u64, NodeId>,
    edges: usize,
}

impl Graph {
    /// One node stands for all positions in which the attack has plainly failed.
    pub const DISPROVEN: NodeId = 0;

    pub fn new() -> Graph {
        Graph { nodes: vec![Node::new(Numbers::DISPROVEN, None)], ..Graph::default() }
    }

    pub fn find(&self, hash: u64) -> Option<NodeId> {
        self.by_hash.get(&hash).copied()
    }

    pub fn add(&mut self, hash: u64, node: Node) -> NodeId {
        self.edges += node.edges.len();
        self.nodes.push(node);
        self.by_hash.insert(hash, self.nodes.len() - 1);
        self.nodes.len() - 1
    }

    pub fn add_edges(&mut self, id: NodeId, edges: Vec<Edge>, listed: Listed) {
        self.edges += edges.len();
        self.nodes[id].edges.extend(edges);
        self.nodes[id].listed = listed;
    }

    pub fn bytes(&self) -> usize {
        let of_a_node = size_of::<Node>() + 2 * size_of::<(u64, NodeId)>() + size_of::<Win>();
        self.nodes.len() * of_a_node + self.edges * size_of::<Edge>()
    }

    fn child(&self, edge: &Edge) -> Option<&Node> {
        edge.child.map(|child| &self.nodes[child as usize])
    }

    /// The attacker needs one move. Returns the place of the most promising, or `None` when it is
    /// time to list more.
    pub fn update_attack(&mut self, id: NodeId) -> Option<usize> {
        let node = &self.nodes[id];
        if node.listed == Listed::None || !node.numbers.is_open() {
            return None;
        }
        let mut is_open = node.listed != Listed::All;
        let mut least = if is_open { node.next_handicap * node.doubt } else { f32::INFINITY };
        let mut best = None;
        let mut disproof = 0.0;
        for (place, edge) in node.edges.iter().enumerate() {
            let untried = Numbers { proof: node.doubt, disproof: 1.0 };
            let numbers = self.child(edge).map_or(untried, |child| child.numbers);
            if numbers.is_proven() {
                let win = self.win_by(edge);
                self.nodes[id] = Node::new(Numbers::PROVEN, win);
                return None;
            } else if numbers.is_disproven() {
                continue;
            }
            is_open = true;
            disproof += numbers.disproof / edge.handicap;
            let proof = numbers.proof * edge.handicap;
            if proof < least {
                least = proof;
                best = Some(place);
            }
        }
        self.nodes[id].numbers =
            if is_open { Numbers::still_open(least, disproof) } else { Numbers::DISPROVEN };
        best
    }

    /// The win by an attack whose every defence is answered.
    fn win_by(&self, attack: &Edge) -> Option<Arc<Win>> {
        let node = self.child(attack)?;
        let answer = |edge: &Edge| Some((edge.cell, self.child(edge)?.win.clone()?));
        let defences = node.edges.iter().map(answer).collect::<Option<_>>()?;
        Some(Win::new(attack.cell, defences, node.win.clone()))
    }

    /// The defender needs one move too. Returns the place of the one that is likeliest to hold.
    pub fn update_defence(&mut self, id: NodeId) -> Option<usize> {
        let node = &self.nodes[id];
        if !node.numbers.is_open() {
            return None;
        }
        let mut proof = 0.0;
        let mut disproof = f32::INFINITY;
        let mut best = None;
        for (place, edge) in node.edges.iter().enumerate() {
            let child = self.child(edge)?;
            let mut numbers = child.numbers;
            if numbers.is_disproven() {
                self.nodes[id] = Node::new(Numbers::DISPROVEN, None);
                return None;
            } else if numbers.is_proven() {
                continue;
            }
            if child.listed == Listed::None {
                numbers.proof = node.doubt;
            }
            proof += numbers.proof / edge.handicap;
            if best.is_none() || numbers.disproof * edge.handicap < disproof {
                disproof = numbers.disproof * edge.handicap;
                best = Some(place);
            }
        }
        self.nodes[id].numbers =
            if best.is_some() { Numbers::still_open(proof, disproof) } else { Numbers::PROVEN };
        best
    }
}
