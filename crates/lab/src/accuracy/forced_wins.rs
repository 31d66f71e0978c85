//! The answers of a game that is too large to solve: the wins by threats that the prover finds.
//! Its limits are counts, so they repeat.

use inarow_base::{Cancel, Result};
use inarow_engines::{By, GuidedProver, Limits, Solver};
use inarow_game::{Cell, Outcome, Position, Rules};

const NODES_FOR_A_POSITION: u64 = 300_000;
/// Another move gets these, and this many times what the first win took, so that a win which is a
/// little longer is not called an error.
const NODES_FOR_A_MOVE: u64 = 50_000;
const ROOM_FOR_A_LONGER_WIN: u64 = 3;

pub struct ForcedWins {
    prover: GuidedProver,
    cancel: Cancel,
    /// For a move of the position that was looked at last.
    nodes_for_a_move: u64,
}

impl ForcedWins {
    /// Whether the game is one for the prover, and not for the solver.
    pub fn are_the_measure_of(rules: Rules) -> bool {
        rules.k() == 5 && !rules.gravity() && Solver::check(rules).is_err()
    }

    pub fn new(rules: Rules, cancel: &Cancel) -> ForcedWins {
        ForcedWins { prover: GuidedProver::new(rules), cancel: cancel.clone(), nodes_for_a_move: 0 }
    }

    fn limits(&self, nodes: u64) -> Limits {
        let mut limits = Limits::cancelled_by(&self.cancel);
        limits.nodes = Some(nodes);
        limits
    }

    /// The first move of a forced win, if one is found.
    pub(super) fn find(&mut self, position: &Position) -> Result<Option<Cell>> {
        let finding =
            self.prover.prove(position, By::Threats, &self.limits(NODES_FOR_A_POSITION))?;
        self.nodes_for_a_move = NODES_FOR_A_MOVE + ROOM_FOR_A_LONGER_WIN * self.prover.nodes();
        Ok(finding.win().map(|win| win.cell()))
    }

    /// For the position in which `find` has just found one.
    pub(super) fn begins_one(&mut self, position: &Position, cell: Cell) -> Result<bool> {
        let mut next = position.clone();
        if next.play(cell).is_err() || next.is_over() {
            return Ok(next.outcome() == Some(Outcome::Win(position.mover())));
        }
        let finding =
            self.prover.prove_move(position, cell, &self.limits(self.nodes_for_a_move))?;
        Ok(finding.win().is_some())
    }

    /// Every move that begins one; none if the position is not settled.
    pub fn all(&mut self, position: &Position) -> Result<Vec<Cell>> {
        let Some(found) = self.find(position)? else { return Ok(Vec::new()) };
        let mut wins = Vec::new();
        for cell in position.legal_moves() {
            if cell == found || self.begins_one(position, cell)? {
                wins.push(cell);
            }
        }
        Ok(wins)
    }
}
