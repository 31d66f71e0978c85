//! The search loop. Each simulation descends to a leaf (`select`, and `gumbel` at the root), gives
//! it children (`expand`), and carries its value back to the root (`backup`).
//!
//! `docs/algorithm.md` derives the formulas.

mod backup;
mod expand;
mod gumbel;
mod result;
mod select;
mod settings;
mod threads;
mod tree;

use inarow_game::{Cell, Position, Rules};
use rand::Rng;

pub use result::{MoveStats, SearchResult};
pub use settings::{Selection, Settings};

use crate::{EvalError, Evaluator};
use backup::Backup;
use expand::Expansion;
use gumbel::Halving;
use tree::{NodeId, ROOT, Tree};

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

/// How far one search has come.
#[derive(Clone, Default)]
struct Progress {
    budget: u32,
    simulations: u32,
    evaluations: u32,
    root_is_prepared: bool,
    halving: Option<Halving>,
}

/// One search tree.
///
/// `search` does a whole search. To evaluate the leaves of many trees together, call `begin`, then
/// `descend` and `backup` on each in turn.
#[derive(Clone)]
pub struct Mcts {
    settings: Settings,
    tree: Tree,
    progress: Progress,
    root_ply: usize,
    /// The nodes of the simulation under way, from the root on.
    path: Vec<NodeId>,
    /// The root's position, or that of the last leaf.
    position: Position,
    expansion: Expansion,
    backup: Backup,
}

impl Mcts {
    pub fn new(settings: Settings) -> Mcts {
        Mcts {
            settings,
            tree: Tree::new(),
            progress: Progress::default(),
            root_ply: 0,
            path: Vec::new(),
            position: Position::new(Rules::TICTACTOE),
            expansion: Expansion::default(),
            backup: Backup::default(),
        }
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

    /// Starts a search of up to `simulations`, not counting the root's own evaluation.
    pub fn begin(&mut self, position: &Position, simulations: u32) {
        self.position.rewind(self.root_ply);
        match position.moves_since(&self.position) {
            Some(moves) if self.settings.reuse_tree => self.tree.keep_subtree(moves),
            _ => self.tree.clear(),
        }
        let leaves_no_room = 2 * self.tree.bytes() > self.settings.tree_bytes;
        if self.tree.children(ROOT).is_empty() || leaves_no_room {
            self.tree.clear();
        }
        self.position.clone_from(position);
        self.root_ply = position.ply();
        self.progress = Progress { budget: simulations, ..Progress::default() };
    }

    /// One descent with its evaluation; false once the search is over.
    pub fn simulate(
        &mut self,
        evaluator: &mut (impl Evaluator + ?Sized),
        rng: &mut impl Rng,
    ) -> Result<bool, EvalError> {
        let step = self.descend(rng);
        if step == Step::Evaluate {
            let Expansion { moves, logits, .. } = &mut self.expansion;
            logits.resize(moves.len(), 0.0);
            let (value, draw) = evaluator.evaluate_with_draw(&self.position, moves, logits)?;
            self.finish_simulation(value, draw)?;
        }
        Ok(step != Step::Finished)
    }

    /// Walks from the root to a leaf, or to a node whose result is proven.
    pub fn descend(&mut self, rng: &mut impl Rng) -> Step {
        self.path.clear();
        if self.tree.nodes[ROOT].proof.is_some() {
            return Step::Finished;
        }
        // The root's own evaluation comes first, and is no simulation.
        if !self.tree.needs_children(ROOT) {
            if !self.progress.root_is_prepared {
                self.prepare_root(rng);
            }
            if self.has_searched_enough() {
                return Step::Finished;
            }
            self.progress.simulations += 1;
        }
        let mut id = ROOT;
        loop {
            self.path.push(id);
            if self.tree.needs_children(id) && !self.opens_without_evaluation(id) {
                return Step::Evaluate;
            }
            if let Some(proof) = self.tree.nodes[id].proof {
                self.backup.along(&mut self.path, &mut self.tree, proof.value(), &self.settings);
                return Step::Resolved;
            }
            id = self.tree.nodes[id].children().start + self.pick_child(id);
        }
    }

    /// The position and moves that await evaluation after `Step::Evaluate`.
    pub fn leaf(&self) -> (&Position, &[Cell]) {
        (&self.position, &self.expansion.moves)
    }

    /// Takes the evaluation of `leaf`: a logit for each move, and the value for its side to move.
    pub fn backup(&mut self, logits: &[f32], value: f32) -> Result<(), EvalError> {
        self.backup_with_draw(logits, value, None)
    }

    /// The same with the chance of a draw, if the evaluator gave one.
    pub fn backup_with_draw(
        &mut self,
        logits: &[f32],
        value: f32,
        draw: Option<f32>,
    ) -> Result<(), EvalError> {
        if logits.len() != self.expansion.moves.len() || self.path.is_empty() {
            return Err("backup needs one logit for each move of a waiting leaf".into());
        }
        logits.clone_into(&mut self.expansion.logits);
        self.finish_simulation(value, draw)
    }

    /// The state of the search; `None` until the root has been expanded, or when the game is over.
    pub fn result(&self) -> Option<SearchResult> {
        let Progress { budget, simulations, evaluations, ref halving, .. } = self.progress;
        let root = &self.tree.nodes[ROOT];
        let best = match halving {
            Some(halving) if root.proof.is_none() => {
                let children = self.tree.children(ROOT);
                root.children().start + halving.clone().winner(root, children, &self.settings)
            }
            _ => result::chosen_child(&self.tree, &self.settings)?,
        };
        let moves = result::root_moves(&self.tree, &self.settings);
        Some(SearchResult {
            best: self.tree.nodes[best].cell,
            value: result::root_value(root, &moves),
            draw: result::draw_chance(&self.tree, ROOT),
            proof: root.proof,
            moves,
            line: result::expected_line(&self.tree, best),
            simulations,
            evaluations,
            ran_out_of_memory: root.proof.is_none() && simulations < budget && self.tree_is_full(),
        })
    }

    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// Forgets the tree, as before a new game.
    pub fn clear(&mut self) {
        self.tree.clear();
    }

    /// For a search that a clock will end: the share of its time that has passed. Sequential
    /// halving then divides the time among its phases, as it otherwise does the simulations.
    pub fn note_share_of_time(&mut self, share: f64) {
        if let Some(halving) = &mut self.progress.halving {
            halving.keep_up_with(share);
        }
    }

    /// Among the moves not refuted, how many more visits the first has had than the second. It is 0
    /// while another move would be played.
    #[doc(hidden)]
    pub fn lead(&self) -> u32 {
        if result::chosen_child(&self.tree, &self.settings)
            != result::preferred_child(&self.tree, ROOT)
        {
            return 0;
        }
        let (mut first, mut second) = (0, 0);
        for child in self.tree.children(ROOT).iter().filter(|child| !child.is_refuted()) {
            second = child.visits.clamp(second, first);
            first = child.visits.max(first);
        }
        first - second
    }

    /// Before the first simulation: refutes what plainly loses, and draws the noise.
    fn prepare_root(&mut self, rng: &mut impl Rng) {
        self.progress.root_is_prepared = true;
        if self.settings.tactics {
            self.position.rewind(self.root_ply);
            self.expansion.refute_at_the_root(&mut self.tree, &mut self.position, &self.settings);
        }
        let children = self.tree.children_mut(ROOT);
        if self.settings.selection == Selection::Gumbel {
            let halving = Halving::new(children, &self.settings, self.progress.budget, rng);
            self.progress.halving = Some(halving);
        } else if self.settings.noise > 0.0 {
            select::add_dirichlet_noise(children, &self.settings, rng);
        }
    }

    fn tree_is_full(&self) -> bool {
        self.tree.bytes() > self.settings.tree_bytes
    }

    fn has_searched_enough(&self) -> bool {
        let Progress { budget, simulations, .. } = self.progress;
        let root = &self.tree.nodes[ROOT];
        // To play a forced move, one value is enough.
        let is_forced = root.children().len() == 1 && !self.settings.searches_forced_moves;
        let has_value = root.visits > 0 && simulations > 0;
        simulations >= budget
            || root.proof.is_some()
            || (is_forced && has_value)
            || self.tree_is_full()
    }

    /// The index among the children of `id` of the one to visit.
    fn pick_child(&mut self, id: NodeId) -> usize {
        let node = &self.tree.nodes[id];
        let children = self.tree.children_in_play(id);
        match (&mut self.progress.halving, self.settings.selection) {
            _ if children.len() == 1 => 0,
            (Some(halving), _) if id == ROOT => {
                let left_with_this_one = self.progress.budget - self.progress.simulations + 1;
                halving.next(node, children, &self.settings, left_with_this_one)
            }
            (_, Selection::Ucb1) => select::ucb1(node, children, &self.settings),
            _ => select::puct(node, children, &self.settings),
        }
    }

    /// Whether the graph already knows the leaf's position, or the rules settle it.
    fn opens_without_evaluation(&mut self, leaf: NodeId) -> bool {
        self.follow_path();
        self.expansion.hash = self.position.hash();
        self.tree.link_to_transposition(leaf, self.expansion.hash)
            || self.expansion.by_rules(&mut self.tree, leaf, &mut self.position, &self.settings)
    }

    /// Brings the position to the end of the path, keeping the moves that it has in common with it.
    fn follow_path(&mut self) {
        let cells = self.path[1..].iter().map(|&id| self.tree.nodes[id].cell);
        let played = &self.position.moves()[self.root_ply..];
        let shared = cells.clone().zip(played).take_while(|(cell, played)| cell == *played).count();
        self.position.rewind(self.root_ply + shared);
        cells.skip(shared).for_each(|cell| self.position.play_unchecked(cell));
    }

    /// Expands the waiting leaf, whose logits have come, and backs up its value.
    fn finish_simulation(&mut self, value: f32, draw: Option<f32>) -> Result<(), EvalError> {
        self.progress.evaluations += 1;
        let leaf = self.path[self.path.len() - 1];
        self.tree.nodes[leaf].set_draw_estimate(draw);
        let Some(value) = self.expansion.by_evaluation(&mut self.tree, leaf, value, &self.settings)
        else {
            return Err(format!("the evaluation of {:?} is not finite", self.position).into());
        };
        self.backup.along(&mut self.path, &mut self.tree, value, &self.settings);
        Ok(())
    }
}
