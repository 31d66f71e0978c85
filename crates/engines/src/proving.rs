//! The prover with its guide and its clock: alone, and as a part of the `net` engine.

use std::sync::Arc;
use std::time::Duration;

use inarow_base::{Error, Result};
use inarow_game::{Cell, Position, Rules, Tactic};
use inarow_net::Int8Net;
use inarow_search::Evaluator;

use crate::prove::{By, ByWindows, Finding, MOVES_IN_AN_EVALUATION, Prover, Win};
use crate::{EngineError, Limits, NetEvaluator, shipped};

/// Few positions have enough fours to use it up, and those that do often hold a win.
const SHARE_FOR_FOURS: f64 = 0.5;
/// With fewer simulations the prover is off, so that a search that is meant to be weak stays so.
pub const LEAST_TO_PROVE: u32 = 100;
/// Someone who analyses can wait for this many, whatever the engine's effort.
const LEAST_MOVES_IN_ANALYSIS: u64 = 100_000;
/// For a win that is known to be short.
const MOVES_TO_FINISH: u64 = 20_000;

/// Looks for forced wins, guided by the game's shipped net if it has one.
pub struct GuidedProver {
    prover: Prover,
    guide: Box<dyn Evaluator + Send>,
}

impl GuidedProver {
    pub fn new(rules: Rules) -> GuidedProver {
        let guide: Box<dyn Evaluator + Send> = match shipped::model(rules) {
            Ok((model, _)) => Box::new(NetEvaluator(Int8Net::new(&model))),
            Err(_) => Box::new(ByWindows),
        };
        GuidedProver { prover: Prover::default(), guide }
    }

    /// For the side to move, within the `move_time` and `nodes` of `limits`.
    pub fn prove(&mut self, position: &Position, by: By, limits: &Limits) -> Result<Finding> {
        let finding = self.prover.prove(position, by, &mut self.guide, &stopper(limits));
        limits.cancel.check().and(finding.map_err(Error::failed))
    }

    /// Whether the legal move `first` begins a win by threats.
    pub fn prove_move(
        &mut self,
        position: &Position,
        first: Cell,
        limits: &Limits,
    ) -> Result<Finding> {
        let finding = self.prover.prove_move(position, first, &mut self.guide, &stopper(limits));
        limits.cancel.check().and(finding.map_err(Error::failed))
    }

    /// The moves that the last search tried.
    pub fn nodes(&self) -> u64 {
        self.prover.moves()
    }
}

fn stopper(limits: &Limits) -> impl Fn(u64) -> bool {
    let deadline = limits.deadline(limits.move_time);
    let most = limits.nodes.unwrap_or(u64::MAX);
    move |moves| moves >= most || deadline.passed()
}

/// What a tree search does before each move: it looks for a forced win, and follows one to the end.
#[derive(Default)]
pub(crate) struct Finisher {
    /// Of a move's effort, for the search by threats.
    share: f64,
    prover: Prover,
    /// The last win, with the position that it was for.
    following: Option<(Position, Arc<Win>)>,
}

impl Finisher {
    pub fn with_share(share: f64) -> Finisher {
        Finisher { share, ..Finisher::default() }
    }

    pub fn forget(&mut self) {
        self.following = None;
    }

    fn rest_of_the_last_win(&self, position: &Position) -> Option<Arc<Win>> {
        let (earlier, win) = self.following.as_ref()?;
        match *position.moves_since(earlier)? {
            [attack, reply] if attack == win.cell() => win.after(reply).cloned(),
            _ => None,
        }
    }

    /// `simulations` and `allowance` are what the whole move may take.
    pub fn find_win(
        &mut self,
        position: &Position,
        guide: &mut dyn Evaluator,
        (simulations, allowance): (u32, Option<Duration>),
        limits: &Limits,
    ) -> Result<Option<Arc<Win>>, EngineError> {
        let is_wanted = !limits.wants_policy && limits.ceiling.is_none();
        if self.share == 0.0 || simulations < LEAST_TO_PROVE || !is_wanted {
            return Ok(None);
        }
        let mut win = self.rest_of_the_last_win(position);
        let mut moves = Vec::new();
        let is_open = position.tactics(&mut moves) == Tactic::Open;
        if !is_open || (win.is_none() && moves.len() == 1 && !limits.searches_forced_moves()) {
            return Ok(None);
        }
        if let Some(bytes) = limits.memory_bytes {
            self.prover.most_bytes = usize::try_from(bytes / 8).unwrap_or(usize::MAX);
        }
        let whole = limits.deadline(allowance);
        let least = if limits.explain { LEAST_MOVES_IN_ANALYSIS } else { 0 };
        for (by, share) in [(By::Fours, SHARE_FOR_FOURS), (By::Threats, self.share)] {
            // Even a known win may have become a shorter one by fours.
            if win.is_some() && by == By::Threats {
                break;
            }
            let most = (share * f64::from(simulations)) as u64 * MOVES_IN_AN_EVALUATION;
            let end = whole.share_passed() + share;
            let must_stop =
                |moves| moves >= most.max(least) || whole.share_passed() >= end.min(0.9);
            let found = self.prover.prove(position, by, guide, &must_stop)?.win().cloned();
            win = win.into_iter().chain(found).min_by_key(|win| win.plies());
        }
        self.following = win.clone().map(|win| (position.clone(), win));
        Ok(win)
    }

    /// The tree ends where tactics or fours have decided. This plays `line` on to the end of the game.
    pub fn complete(
        &mut self,
        position: &Position,
        line: &mut Vec<Cell>,
    ) -> Result<(), EngineError> {
        let mut end = position.clone();
        line.iter().for_each(|&cell| end.play_unchecked(cell));
        let mut moves = Vec::new();
        while !end.is_over() {
            let must_stop = |moves| moves >= MOVES_TO_FINISH;
            if let Finding::Win(win) =
                self.prover.prove(&end, By::Fours, &mut ByWindows, &must_stop)?
            {
                line.extend(win.main_line(&end));
                break;
            } else if end.tactics(&mut moves) == Tactic::Open && moves.len() > 2 {
                break;
            }
            line.push(moves[0]);
            end.play_unchecked(moves[0]);
        }
        Ok(())
    }
}
