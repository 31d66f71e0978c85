//! Exact play.

mod bounds;
mod four;
mod general;

use std::time::Duration;

use inarow_base::seed::Stream;
use inarow_base::{Error, Result};
use inarow_game::{Cell, Outcome, Position, Rules};
use inarow_search::Proof;
use rand::seq::SliceRandom;

use crate::error::game_over;
use crate::kind::move_time;
use crate::{
    Analysis, Blueprint, Candidate, Engine, EngineError, Forfeit, Kind, Limits, OptionInfo,
};
use bounds::{Budget, OutOfTime};
use four::FourSolver;
use general::GeneralSolver;

const MOST_CELLS: usize = 25;
const MOST_CELLS_UNDER_GRAVITY: usize = 30;
const MOST_CELLS_OF_CONNECT_FOUR: usize = 49;

enum Method {
    Four(Box<FourSolver>),
    General(GeneralSolver),
}

/// Finds exact scores for the side to move: 0 for a draw, and for a win one more than the number
/// of stones that the winner could still have placed. In Connect Four that is 22 less its stones.
pub struct Solver {
    rules: Rules,
    method: Method,
    budget: Budget,
}

impl Solver {
    /// Refuses a game that is too large.
    pub fn check(rules: Rules) -> Result<()> {
        let most = match rules.gravity() {
            true if four::fits(rules) => MOST_CELLS_OF_CONNECT_FOUR,
            true => MOST_CELLS_UNDER_GRAVITY,
            false => MOST_CELLS,
        };
        if rules.cell_count() <= most {
            return Ok(());
        }
        Err(Error::usage(format!(
            "{rules} is too large to solve: the limits are {MOST_CELLS} cells, \
             {MOST_CELLS_UNDER_GRAVITY} under gravity and {MOST_CELLS_OF_CONNECT_FOUR} for Connect Four"
        )))
    }

    pub fn new(rules: Rules) -> Result<Solver> {
        Solver::check(rules).map(|()| Solver::for_checked(rules))
    }

    fn for_checked(rules: Rules) -> Solver {
        let method = match four::fits(rules) {
            true => Method::Four(Box::new(FourSolver::new(rules))),
            false => Method::General(GeneralSolver::new(rules.cell_count())),
        };
        Solver { rules, method, budget: Budget::default() }
    }

    /// Starts a clock for the calls that follow. Once it runs out they return `None`.
    pub fn allow(&mut self, time: Option<Duration>) {
        self.limit(&Limits { move_time: time, ..Limits::default() });
    }

    /// The same with the `move_time`, clock and cancel handle of `limits`.
    pub fn limit(&mut self, limits: &Limits) {
        self.budget.deadline = limits.deadline(limits.move_time);
    }

    /// The positions visited so far.
    pub fn nodes(&self) -> u64 {
        self.budget.nodes
    }

    /// `position` must be of the solver's game.
    pub fn score(&mut self, position: &Position) -> Option<i32> {
        assert_eq!(position.rules(), self.rules, "the solver was made for another game");
        let empty = (self.rules.cell_count() - position.ply()) as i32;
        let score: Result<_, OutOfTime> = match (position.outcome(), &mut self.method) {
            (Some(Outcome::Draw), _) => Ok(0),
            (Some(outcome), _) => {
                Ok(outcome.value_for(position.mover()) as i32 * ((empty + 2) / 2))
            }
            _ if position.can_win_at_once(position.mover()) => Ok((empty + 1) / 2),
            (_, Method::Four(solver)) => solver.score(position, &mut self.budget),
            (_, Method::General(solver)) => solver.score(&mut position.clone(), &mut self.budget),
        };
        score.ok()
    }

    /// The score of each legal move, for the side that makes it.
    pub fn move_scores(&mut self, position: &Position) -> Option<Vec<(Cell, i32)>> {
        position
            .legal_moves()
            .map(|cell| Some((cell, self.score_of_move(position, cell)?)))
            .collect()
    }

    fn score_of_move(&mut self, position: &Position, cell: Cell) -> Option<i32> {
        let mut next = position.clone();
        next.play_unchecked(cell);
        Some(-self.score(&next)?)
    }

    /// One such test is far cheaper than a full score.
    fn is_at_most(&mut self, position: &Position, score: i32) -> Option<bool> {
        let is_quiet = !position.is_over() && !position.can_win_at_once(position.mover());
        match &mut self.method {
            Method::Four(solver) if is_quiet => {
                solver.at_most(position, score, &mut self.budget).ok()
            }
            _ => Some(self.score(position)? <= score),
        }
    }

    /// Whether `cell` scores at least `score`.
    fn keeps(&mut self, position: &Position, cell: Cell, score: i32) -> Option<bool> {
        let mut next = position.clone();
        next.play_unchecked(cell);
        self.is_at_most(&next, -score)
    }

    /// Whether `cell` throws away a win or a draw. The position's `score`, if known, saves time.
    pub fn is_error(
        &mut self,
        position: &Position,
        cell: Cell,
        score: Option<i32>,
    ) -> Option<bool> {
        let result = score.map(i32::signum).or_else(|| self.result(position))?;
        Some(result >= 0 && !self.keeps(position, cell, result)?)
    }

    /// 1, 0 or -1: the sign of the score, which is far quicker to find.
    pub fn result(&mut self, position: &Position) -> Option<i32> {
        match self.is_at_most(position, 0)? {
            true => Some(-i32::from(self.is_at_most(position, -1)?)),
            false => Some(1),
        }
    }
}

fn proof_of(score: i32, position: &Position) -> Proof {
    let empty = (position.rules().cell_count() - position.ply()) as i32;
    match score {
        0 => Proof::Draw,
        1.. => Proof::Win((2 * ((empty + 1) / 2 - score) + 1) as u16),
        _ => Proof::Loss((2 * (empty / 2 + score) + 2) as u16),
    }
}

pub(crate) fn kind() -> Kind {
    let options = [OptionInfo("ms", "no limit", "milliseconds a move, after which it gives up")];
    let about = "an exact solver for Connect Four and small boards";
    Kind::new("perfect", about, &options, |spec, rules| {
        Solver::check(rules)?;
        let time = move_time(spec)?;
        let build = move || Perfect { solver: Solver::for_checked(rules), time };
        Ok(Blueprint::new(build).needing_a_core())
    })
}

struct Perfect {
    solver: Solver,
    time: Option<Duration>,
}

impl Perfect {
    /// Moves with their scores, best first: all of them, or one best.
    fn best_moves(
        &mut self,
        at: &Position,
        all: bool,
        rng: &mut Stream,
    ) -> Option<Vec<(Cell, i32)>> {
        let mut moves: Vec<_> = at.legal_moves().collect();
        moves.shuffle(rng);
        let best = if all { None } else { Some(self.solver.score(at)?) };
        let mut scored = Vec::new();
        for cell in moves {
            match best {
                Some(best) if self.solver.keeps(at, cell, best)? => {
                    return Some(vec![(cell, best)]);
                }
                Some(_) => {}
                None => scored.push((cell, self.solver.score_of_move(at, cell)?)),
            }
        }
        scored.sort_by_key(|&(_, score)| -score);
        Some(scored)
    }

    /// Equal shares for the moves that throw away no win or draw.
    fn policy(&mut self, at: &Position, score: i32) -> Option<Vec<(Cell, f32)>> {
        let mut correct = Vec::new();
        for cell in at.legal_moves() {
            if !self.solver.is_error(at, cell, Some(score))? {
                correct.push(cell);
            }
        }
        let share = 1.0 / correct.len() as f32;
        Some(correct.into_iter().map(|cell| (cell, share)).collect())
    }
}

impl Engine for Perfect {
    fn think(
        &mut self,
        at: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let nodes_before = self.solver.nodes();
        self.solver.budget.deadline = limits.deadline(limits.allowance(self.time, at));
        let moves = self.best_moves(at, limits.explain, rng);
        let policy = match moves.as_deref() {
            Some(&[(_, score), ..]) if limits.wants_policy || limits.explain => {
                self.policy(at, score)
            }
            _ => Some(Vec::new()),
        };
        limits.cancel.check()?;
        let (moves, policy) = moves.zip(policy).ok_or_else(|| EngineError::Forfeit {
            kind: Forfeit::Timeout,
            detail: "the position was not solved in time".to_owned(),
        })?;
        let proof = proof_of(moves.first().ok_or_else(game_over)?.1, at);
        let candidates = moves.into_iter().map(|(cell, score)| Candidate {
            proof: Some(proof_of(score, at)),
            ..Candidate::scored(cell, score)
        });
        Ok(Analysis {
            value: Some(proof.value()),
            proof: Some(proof),
            policy,
            depth: Some((at.rules().cell_count() - at.ply()) as u32),
            nodes: self.solver.nodes() - nodes_before,
            ..Analysis::from_candidates(candidates.collect())
        })
    }
}
