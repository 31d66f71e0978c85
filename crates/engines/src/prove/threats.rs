//! Wins by continuous threats (VCT), by proof numbers under a guide.
//!
//! Each pass goes down from the root, by the attack that seems easiest to prove and the defence
//! that seems likeliest to hold, and adds what it finds at the end.

use inarow_game::{Cell, Position};

use super::defences;
use super::effort::{Effort, MOVES_IN_AN_EVALUATION};
use super::fours::{Breadth, Fours, blocks_of_a_four, is_settled_for_the_attacker};
use super::graph::{Edge, Graph, Listed, Node, NodeId, Numbers};
use inarow_search::{EvalError, Evaluator, softmax};

/// The attacks that a node begins with. The others are listed only when these look bad.
const LIKELIEST: usize = 12;
/// A position that the guide takes for lost is thought e to twice this times harder than a won one.
const DOUBT: f32 = 1.2;
/// A four seldom does more than put the end off, so other defences come first.
const HANDICAP_OF_A_FOUR: f32 = 4.0;
/// The least prior of the attack that last won after the same defence.
const PRIOR_OF_A_REFUTATION: f32 = 0.7;

pub(super) struct Threats<'a, 'e> {
    pub graph: Graph,
    pub position: Position,
    pub fours: &'a mut Fours,
    pub breadth: Breadth,
    pub guide: &'a mut dyn Evaluator,
    pub effort: &'a mut Effort<'e>,
    /// For each cell, the attack that last won after a defence on it.
    pub refutations: Vec<Option<Cell>>,
    /// Whether an attack was dropped although the search for its threat left moves untried.
    pub may_have_missed: bool,
}

impl Threats<'_, '_> {
    /// The node of the position, with the attacker to move.
    pub fn attacker_node(&mut self) -> NodeId {
        if self.position.is_over() {
            return Graph::DISPROVEN;
        }
        self.graph.find(self.position.hash()).unwrap_or_else(|| {
            let win = self.fours.find(&mut self.position, self.breadth, self.effort);
            let numbers = if win.is_some() { Numbers::PROVEN } else { Numbers::UNKNOWN };
            self.graph.add(self.position.hash(), Node::new(numbers, win))
        })
    }

    /// The same with the defender to move.
    fn defender_node(&mut self, doubt: f32) -> NodeId {
        if let Some(id) = self.graph.find(self.position.hash()) {
            return id;
        }
        let Some(mut node) = self.list_defences() else { return Graph::DISPROVEN };
        node.doubt = doubt;
        let id = self.graph.add(self.position.hash(), node);
        self.graph.update_defence(id);
        id
    }

    /// `None` if the last move threatens nothing, or the defender wins first.
    fn list_defences(&mut self) -> Option<Node> {
        if let Some(has_won) = is_settled_for_the_attacker(&self.position) {
            return has_won.then(|| Node::new(Numbers::PROVEN, None));
        }
        let (cells, threat) = match blocks_of_a_four(&self.position) {
            Some(blocks) => (blocks, None),
            None => {
                let omissions = self.fours.omissions;
                self.position.pass();
                let threat = self.fours.find(&mut self.position, self.breadth, self.effort);
                self.position.pass();
                self.may_have_missed |= self.fours.omissions > omissions;
                let threat = threat?;
                if self.fours.find(&mut self.position, self.breadth, self.effort).is_some() {
                    return None;
                }
                (defences::against(&threat, &mut self.position, self.effort), Some(threat))
            }
        };
        let mut node = Node::new(Numbers::UNKNOWN, threat);
        let defender = self.position.mover();
        for &cell in &cells {
            let is_a_four = self.position.live_windows(cell, defender)[1] > 0;
            self.position.play_unchecked(cell);
            let child = Some(self.attacker_node() as u32);
            self.position.undo();
            let handicap = if is_a_four && cells.len() > 1 { HANDICAP_OF_A_FOUR } else { 1.0 };
            node.edges.push(Edge { cell, child, handicap });
        }
        Some(node)
    }

    /// Every legal move with its prior, and the guide's value.
    fn ask_the_guide(&mut self) -> Result<(Vec<Edge>, f32), EvalError> {
        let moves: Vec<_> = self.position.legal_moves().collect();
        let mut priors = vec![0.0; moves.len()];
        let value = self.guide.evaluate(&self.position, &moves, &mut priors)?;
        self.effort.spend(MOVES_IN_AN_EVALUATION);
        softmax(&mut priors);
        let refutation =
            self.position.moves().last().and_then(|last| self.refutations[last.index()]);
        let edge = |(cell, prior): (Cell, f32)| {
            let least = if Some(cell) == refutation { PRIOR_OF_A_REFUTATION } else { 0.0 };
            Edge::attack(cell, prior.max(least))
        };
        Ok((moves.into_iter().zip(priors).map(edge).collect(), value))
    }

    /// Gives the node the guide's favourite moves, or the second time all the others.
    fn list_attacks(&mut self, id: NodeId) -> Result<(), EvalError> {
        if let Some(blocks) = blocks_of_a_four(&self.position) {
            let edges = blocks.into_iter().map(|cell| Edge::attack(cell, 1.0));
            self.graph.add_edges(id, edges.collect(), Listed::All);
            return Ok(());
        }
        let (mut edges, value) = self.ask_the_guide()?;
        let node = &mut self.graph.nodes[id];
        node.doubt = libm::expf(DOUBT * (1.0 - value.clamp(-1.0, 1.0)));
        edges.retain(|new| node.edges.iter().all(|known| known.cell != new.cell));
        let likeliest_first =
            |a: &Edge, b: &Edge| a.handicap.total_cmp(&b.handicap).then(a.cell.cmp(&b.cell));
        let mut listed = Listed::All;
        if node.listed == Listed::None && edges.len() > LIKELIEST {
            node.next_handicap =
                edges.select_nth_unstable_by(LIKELIEST, likeliest_first).1.handicap;
            edges.truncate(LIKELIEST);
            listed = Listed::Likeliest;
        }
        edges.sort_unstable_by(likeliest_first);
        self.graph.add_edges(id, edges, listed);
        Ok(())
    }

    /// One pass down from a node with the attacker to move.
    pub fn attack(&mut self, id: NodeId) -> Result<(), EvalError> {
        match self.graph.update_attack(id) {
            None if self.graph.nodes[id].numbers.is_open() => self.list_attacks(id)?,
            None => {}
            Some(place) => {
                let edge = self.graph.nodes[id].edges[place];
                self.effort.spend(1);
                self.position.play_unchecked(edge.cell);
                match edge.child {
                    Some(child) => self.defend(child as usize)?,
                    None => {
                        let child = self.defender_node(self.graph.nodes[id].doubt);
                        self.graph.nodes[id].edges[place].child = Some(child as u32);
                    }
                }
                self.position.undo();
            }
        }
        self.graph.update_attack(id);
        if let (Some(win), Some(defence)) =
            (&self.graph.nodes[id].win, self.position.moves().last())
        {
            self.refutations[defence.index()] = Some(win.cell());
        }
        Ok(())
    }

    fn defend(&mut self, id: NodeId) -> Result<(), EvalError> {
        let Some(place) = self.graph.update_defence(id) else { return Ok(()) };
        let edge = self.graph.nodes[id].edges[place];
        self.position.play_unchecked(edge.cell);
        self.attack(edge.child.unwrap_or_default() as usize)?;
        self.position.undo();
        self.graph.update_defence(id);
        Ok(())
    }
}
