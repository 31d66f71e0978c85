//! One search on several threads. They share the tree under a lock, and evaluate outside it.

use std::sync::{Mutex, PoisonError};

use inarow_game::{Cell, Position};
use rand::Rng;

use super::tree::NodeId;
use super::{Mcts, Step};
use crate::{EvalError, Evaluator};

/// A thread's copy of the leaf that it is evaluating.
struct Leaf {
    position: Position,
    path: Vec<NodeId>,
    moves: Vec<Cell>,
    logits: Vec<f32>,
}

impl Mcts {
    /// Goes on with the search that `begin` started, with a thread for each of up to 255
    /// `evaluators`, until it is over or `is_late` says so. The result depends on their timing.
    pub fn simulate_on_threads<E: Evaluator + Send>(
        &mut self,
        evaluators: &mut [E],
        rng: &mut (impl Rng + Send),
        is_late: impl Fn() -> bool + Sync,
    ) -> Result<(), EvalError> {
        self.simulate_on_threads_for(evaluators, rng, || f64::from(is_late()))
    }

    /// The same under a clock, until `share_of_time` reaches 1.
    pub fn simulate_on_threads_for<E: Evaluator + Send>(
        &mut self,
        evaluators: &mut [E],
        rng: &mut (impl Rng + Send),
        share_of_time: impl Fn() -> f64 + Sync,
    ) -> Result<(), EvalError> {
        let [own, others @ ..] = evaluators else {
            return Err("a search needs an evaluator".into());
        };
        if !self.simulate(own, rng)? {
            return Ok(());
        }
        let root = self.position.clone();
        let shared = Mutex::new((self, rng));
        let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |evaluator: &mut E| {
            let mut leaf = Leaf {
                position: root.clone(),
                path: Vec::new(),
                moves: Vec::new(),
                logits: Vec::new(),
            };
            while let share @ ..1.0 = share_of_time() {
                let has_leaf = {
                    let (mcts, rng) = &mut *lock();
                    mcts.note_share_of_time(share);
                    match mcts.descend(rng) {
                        Step::Finished => break,
                        Step::Resolved => continue,
                        Step::Evaluate => mcts.lend(&mut leaf),
                    }
                };
                if !has_leaf {
                    std::thread::yield_now();
                    continue;
                }
                let answer =
                    evaluator.evaluate_with_draw(&leaf.position, &leaf.moves, &mut leaf.logits);
                lock().0.take_back(&mut leaf, answer)?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let helpers: Vec<_> = others
                .iter_mut()
                .take(254)
                .map(|evaluator| scope.spawn(|| work(evaluator)))
                .collect();
            helpers.into_iter().fold(work(own), |result, helper| {
                result.and(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        })
    }

    /// Marks the waiting leaf's path and copies it out. False if another thread is at or below it,
    /// as new children would move the nodes on that thread's path.
    fn lend(&mut self, leaf: &mut Leaf) -> bool {
        if self.tree.nodes[self.path[self.path.len() - 1]].pending > 0 {
            self.progress.simulations = self.progress.simulations.saturating_sub(1);
            return false;
        }
        self.path.iter().for_each(|&id| self.tree.nodes[id].pending += 1);
        let shared = leaf
            .position
            .moves()
            .iter()
            .zip(self.position.moves())
            .take_while(|(a, b)| a == b)
            .count();
        leaf.position.rewind(shared);
        self.position.moves()[shared..].iter().for_each(|&cell| leaf.position.play_unchecked(cell));
        std::mem::swap(&mut leaf.path, &mut self.path);
        std::mem::swap(&mut leaf.moves, &mut self.expansion.moves);
        leaf.logits.resize(leaf.moves.len(), 0.0);
        true
    }

    fn take_back(
        &mut self,
        leaf: &mut Leaf,
        answer: Result<(f32, Option<f32>), EvalError>,
    ) -> Result<(), EvalError> {
        leaf.path.iter().for_each(|&id| self.tree.nodes[id].pending -= 1);
        std::mem::swap(&mut leaf.path, &mut self.path);
        std::mem::swap(&mut leaf.moves, &mut self.expansion.moves);
        self.expansion.hash = leaf.position.hash();
        let (value, draw) = answer?;
        self.backup_with_draw(&leaf.logits, value, draw)
    }
}
