//! The search loop: descend, ask for an evaluation, back up.

mod gumbel;
mod result;
mod select;
mod settings;
mod threads;
mod tree;

use inarow_game::{Cell, Outcome, Position, Rules, Tactic};
use rand::Rng;
use rand_distr::{Distribution, Gamma};

pub use result::{MoveStats, SearchResult};
pub use settings::{Selection, Settings};

use crate::{EvalError, Evaluator, ForcedWins, Proof, softmax};
use gumbel::Halving;
use select::keep_likeliest;
use tree::{Node, NodeId, ROOT, Tree};

/// What `Mcts::descend` found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// `leaf` needs an evaluation: pass it to `backup`.
    Evaluate,
    /// The simulation ended in a known result; descend again.
    Resolved,
    /// The search is over: take its `result`.
    Finished,
}

/// One search tree.
///
/// `search` does a whole search. To evaluate the leaves of many trees together, call `begin`, then
/// `descend` and `backup` on each in turn.
#[derive(Clone)]
pub struct Mcts {
    settings: Settings,
    tree: Tree,
    /// The root's position, or that of the last leaf.
    position: Position,
    root_ply: usize,
    /// Of the position at the end of `path`.
    leaf_hash: u64,
    path: Vec<NodeId>,
    moves: Vec<Cell>,
    priors: Vec<f32>,
    order: Vec<u64>,
    forced_wins: ForcedWins,
    halving: Option<Halving>,
    root_prepared: bool,
    simulations: u32,
    evaluations: u32,
    budget: u32,
}

impl Mcts {
    pub fn new(settings: Settings) -> Mcts {
        Mcts {
            settings,
            tree: Tree::new(),
            position: Position::new(Rules::TICTACTOE),
            root_ply: 0,
            leaf_hash: 0,
            path: Vec::new(),
            moves: Vec::new(),
            priors: Vec::new(),
            order: Vec::new(),
            forced_wins: ForcedWins::default(),
            halving: None,
            root_prepared: false,
            simulations: 0,
            evaluations: 0,
            budget: 0,
        }
    }

    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// Forgets the tree, as before a new game.
    pub fn clear(&mut self) {
        self.tree.clear();
    }

    /// Searches `position`, which must not be finished, with up to `simulations`.
    pub fn search(
        &mut self,
        position: &Position,
        simulations: u32,
        evaluator: &mut (impl Evaluator + ?Sized),
        rng: &mut impl Rng,
    ) -> Result<SearchResult, EvalError> {
        self.begin(position, simulations);
        while self.simulate(evaluator, rng)? {}
        self.result().ok_or_else(|| "the game is over".into())
    }

    /// One descent with its evaluation; false once the search is over.
    pub fn simulate(
        &mut self,
        evaluator: &mut (impl Evaluator + ?Sized),
        rng: &mut impl Rng,
    ) -> Result<bool, EvalError> {
        let step = self.descend(rng);
        if step == Step::Evaluate {
            self.priors.resize(self.moves.len(), 0.0);
            let value = evaluator.evaluate(&self.position, &self.moves, &mut self.priors)?;
            self.expand(value)?;
        }
        Ok(step != Step::Finished)
    }

    /// Starts a search of up to `simulations`, not counting the root's own evaluation.
    pub fn begin(&mut self, position: &Position, simulations: u32) {
        self.position.rewind(self.root_ply);
        match position.moves_since(&self.position).filter(|_| self.settings.reuse_tree) {
            Some(moves) => self.tree.descend_root(moves),
            None => self.tree.clear(),
        }
        if self.tree.children(ROOT).is_empty() || self.tree_is_full(2) {
            self.tree.clear();
        }
        self.position.clone_from(position);
        self.root_ply = position.ply();
        self.halving = None;
        self.root_prepared = false;
        self.simulations = 0;
        self.evaluations = 0;
        self.budget = simulations;
    }

    fn tree_is_full(&self, times_over: usize) -> bool {
        self.tree.bytes() * times_over > self.settings.tree_bytes
    }

    /// For a search that a clock will end: the share of its time that has passed. Sequential
    /// halving then divides the time among its phases, as it otherwise does the simulations.
    pub fn note_share_of_time(&mut self, share: f64) {
        if let Some(halving) = &mut self.halving {
            halving.keep_up_with(share);
        }
    }

    /// Among the moves not refuted, how many more visits the first has had than the second.
    #[doc(hidden)]
    pub fn lead(&self) -> u32 {
        let alive = self.tree.children(ROOT).iter().filter(|child| !child.is_refuted());
        let (first, second) = alive.fold((0, 0), |(first, second): (u32, u32), child| {
            (first.max(child.visits), second.max(first.min(child.visits)))
        });
        first - second
    }

    /// The position and moves that await evaluation after `Step::Evaluate`.
    pub fn leaf(&self) -> (&Position, &[Cell]) {
        (&self.position, &self.moves)
    }

    /// Takes the evaluation of `leaf`: a logit for each move, and the value for its side to move.
    pub fn backup(&mut self, logits: &[f32], value: f32) -> Result<(), EvalError> {
        if logits.len() != self.moves.len() || self.path.is_empty() {
            return Err("backup needs one logit for each move of a waiting leaf".into());
        }
        self.priors.clear();
        self.priors.extend_from_slice(logits);
        self.expand(value)
    }

    pub fn descend(&mut self, rng: &mut impl Rng) -> Step {
        self.path.clear();
        let root = self.tree.nodes[ROOT];
        let root_is_whole = !root.children().is_empty() && !root.partial;
        if root.proof.is_some() {
            return Step::Finished;
        }
        if root_is_whole {
            if !std::mem::replace(&mut self.root_prepared, true) {
                self.prepare_root(rng);
            }
            // To play a forced move, one value is enough.
            let is_forced = root.children().len() == 1 && !self.settings.searches_forced_moves;
            let has_value = root.visits > 0 && self.simulations > 0;
            if self.simulations >= self.budget || (is_forced && has_value) || self.tree_is_full(1) {
                return Step::Finished;
            }
            self.simulations += 1;
        }
        let mut id = ROOT;
        loop {
            self.path.push(id);
            if self.tree.nodes[id].proof.is_none() && self.needs_children(id) {
                self.follow_path();
                if !self.finds_transposition(id) {
                    if self.open(id) {
                        return Step::Evaluate;
                    }
                    self.remember(id);
                }
            }
            if let Some(proof) = self.tree.nodes[id].proof {
                self.propagate(proof.value());
                return Step::Resolved;
            }
            id = self.tree.nodes[id].children().start + self.pick_child(id);
        }
    }

    /// Brings the position to the end of the path, keeping the moves that it has in common with it.
    fn follow_path(&mut self) {
        let cells = self.path[1..].iter().map(|&id| self.tree.nodes[id].cell);
        let played = &self.position.moves()[self.root_ply..];
        let shared = cells.clone().zip(played).take_while(|(cell, played)| cell == *played).count();
        self.position.rewind(self.root_ply + shared);
        cells.skip(shared).for_each(|cell| self.position.play_unchecked(cell));
        self.leaf_hash = self.position.hash();
    }

    fn needs_children(&self, id: NodeId) -> bool {
        let children = self.tree.children(id);
        let all_proven = || children.iter().all(|child| child.proof.is_some());
        children.is_empty() || (self.tree.nodes[id].partial && (id == ROOT || all_proven()))
    }

    /// Whether the new leaf's position is in the tree already. It then shares that node's children.
    fn finds_transposition(&mut self, id: NodeId) -> bool {
        id != ROOT && self.tree.children(id).is_empty() && self.tree.link(self.leaf_hash, id)
    }

    fn remember(&mut self, id: NodeId) {
        if self.settings.graph {
            self.tree.remember(self.leaf_hash, id);
        }
    }

    /// Lists the leaf's moves, and settles it where the rules can. True if it needs an evaluation.
    fn open(&mut self, id: NodeId) -> bool {
        if let Some(outcome) = self.position.outcome() {
            let proof = if outcome == Outcome::Draw { Proof::Draw } else { Proof::Loss(0) };
            self.tree.nodes[id].proof = Some(proof);
            return false;
        }
        if !self.settings.tactics {
            self.moves.clear();
            self.moves.extend(self.position.legal_moves());
            return true;
        }
        let proof = match self.position.tactics(&mut self.moves) {
            Tactic::Win => Some(Proof::Win(1)),
            Tactic::Lost => Some(Proof::Loss(2)),
            Tactic::Open => self.win_by_fours(),
        };
        if proof.is_none() && self.moves.len() > 1 {
            return true;
        }
        let reply = proof.map(|proof| match proof {
            Proof::Win(plies) => Proof::Loss(plies - 1),
            _ => Proof::Win(1),
        });
        let kept = if id == ROOT { self.moves.len() } else { 1 };
        let children = self.moves[..kept].iter().map(|&cell| {
            let mut child = Node::new(cell, 1.0 / kept as f32);
            child.proof = reply;
            child
        });
        self.tree.set_children(id, children);
        (self.tree.nodes[id].proof, self.tree.nodes[id].partial) = (proof, false);
        false
    }

    /// On success, `moves` holds the winning move alone.
    fn win_by_fours(&mut self) -> Option<Proof> {
        if self.settings.fours == 0 {
            return None;
        }
        let line = self.forced_wins.by_fours(&mut self.position, self.settings.fours)?;
        self.moves.clear();
        self.moves.push(line[0]);
        // A line that ends in the defender's foul is one ply longer if the defender plays elsewhere.
        Some(Proof::Win(line.len() as u16 | 1))
    }

    fn pick_child(&mut self, id: NodeId) -> usize {
        let node = &self.tree.nodes[id];
        let children = self.tree.children(id);
        match (&mut self.halving, self.settings.selection) {
            _ if children.len() == 1 => 0,
            (Some(halving), _) if id == ROOT => {
                halving.next(node, children, &self.settings, self.budget - self.simulations + 1)
            }
            (_, Selection::Ucb1) => select::ucb1(node, children, &self.settings),
            _ => select::puct(node, children, &self.settings),
        }
    }

    fn prepare_root(&mut self, rng: &mut impl Rng) {
        let Settings { selection, noise, dirichlet_total, .. } = self.settings;
        let range = self.tree.nodes[ROOT].children();
        let children = &mut self.tree.nodes[range];
        if selection == Selection::Gumbel {
            self.halving = Some(Halving::new(children, &self.settings, self.budget, rng));
        } else if noise > 0.0
            && let Ok(gamma) = Gamma::new(f64::from(dirichlet_total) / children.len() as f64, 1.0)
        {
            let draws: Vec<f64> = gamma.sample_iter(rng).take(children.len()).collect();
            let sum = draws.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            for (child, draw) in children.iter_mut().zip(draws) {
                child.prior += noise * ((draw / sum) as f32 - child.prior);
            }
        }
    }

    /// Gives the waiting leaf its children from the logits in `priors`.
    fn expand(&mut self, value: f32) -> Result<(), EvalError> {
        self.evaluations += 1;
        let sharpness = self.settings.policy_temperature.recip();
        self.priors.iter_mut().for_each(|logit| *logit *= sharpness);
        softmax(&mut self.priors);
        // All priors are divided by their sum, so one that is not finite spoils the first too.
        if !(value.is_finite() && self.priors.first().is_none_or(|prior| prior.is_finite())) {
            return Err(format!("the evaluation of {:?} is not finite", self.position).into());
        }
        let id = self.path[self.path.len() - 1];
        let is_first_time = id != ROOT && self.tree.children(id).is_empty();
        let kept = if is_first_time { self.settings.children.max(1) } else { usize::MAX };
        let partial = kept < self.moves.len();
        keep_likeliest(&self.priors, kept, &mut self.order);
        let child =
            |&index: &u64| Node::new(self.moves[index as usize], self.priors[index as usize]);
        let children = self.order.iter().map(child);
        self.tree.set_children(id, children);
        let value = value.clamp(-1.0, 1.0);
        (self.tree.nodes[id].estimate, self.tree.nodes[id].partial) = (value, partial);
        self.remember(id);
        self.propagate(value);
        Ok(())
    }

    /// Adds the leaf's value along the path, and carries proofs up as far as they hold.
    fn propagate(&mut self, mut value: f32) {
        let mut child_is_proven = false;
        while let Some(id) = self.path.pop() {
            if child_is_proven {
                self.tree.nodes[id].proof = self.tree.proof_from_children(id);
            }
            // Shared children may have been searched by another way, which a running mean would miss.
            let anew = (self.settings.graph && self.tree.nodes[id].proof.is_none())
                .then(|| self.tree.value_from_children(id, self.settings.optimism));
            let node = &mut self.tree.nodes[id];
            child_is_proven = node.proof.is_some();
            value = node.proof.map_or(value, Proof::value);
            node.visits += 1;
            node.mean = anew.unwrap_or(node.mean + (value - node.mean) / node.visits as f32);
            value = -value;
        }
    }
}
