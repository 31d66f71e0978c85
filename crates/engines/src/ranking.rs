//! Scores each cell by the shapes that it makes and denies.

use std::sync::Arc;

use inarow_base::Result;
use inarow_game::{Cell, Position, Rules, Tactic};

use crate::weights::{UNIT, UserWeights, Weights};

const OPEN_BOARD: &str = include_str!("../../../configs/tables/table.toml");
const GRAVITY: &str = include_str!("../../../configs/tables/table-gravity.toml");
const LATE_DEFENCE: f64 = 1.3;

#[derive(Clone)]
pub(crate) struct Table {
    pub weights: Arc<Weights>,
    pub defence: f64,
    pub phase: Option<usize>,
}

impl Table {
    pub fn new(rules: Rules, file: Option<&UserWeights>) -> Result<Table> {
        let weights = Weights::load(if rules.gravity() { GRAVITY } else { OPEN_BOARD }, file)?;
        Ok(Table { weights: Arc::new(weights), defence: 1.0, phase: None })
    }

    pub fn score(&self, position: &Position, cell: Cell) -> f64 {
        let [own, denied] = [position.mover(), !position.mover()]
            .map(|player| self.weights.of_cell(position, cell, player) as f64);
        let is_late = self.phase.is_some_and(|stones| position.ply() >= stones);
        let defence = if is_late { self.defence * LATE_DEFENCE } else { self.defence };
        (own + defence * denied) / UNIT
    }

    /// Up to `most` moves that do not lose at once, best first. On the empty board the
    /// centre leads among equals; otherwise `salt` decides.
    pub fn rank(&self, position: &Position, most: usize, salt: u64) -> (Tactic, Vec<(Cell, f64)>) {
        let rules = position.rules();
        let mover = position.mover();
        let mut moves = Vec::with_capacity(rules.cell_count());
        let tactic = position.tactics(&mut moves);
        // A stone beneath one's own winning cell lets the opponent take that cell.
        let wasteful =
            |cell: Cell| position.is_beneath_win(cell, mover) && !wins_anyway(position, cell);
        if rules.gravity() && !moves.iter().all(|&cell| wasteful(cell)) {
            moves.retain(|&cell| !wasteful(cell));
        }
        let tie_break = |cell: Cell| {
            let (x, y) = rules.xy(cell);
            let off = |at: i32, size: usize| (2 * at + 1 - size as i32).abs();
            let ring = off(x, rules.width()).max(off(y, rules.height()));
            let lot = (salt ^ cell.index() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            (
                if position.ply() == 0 { ring } else { 0 },
                (lot ^ lot >> 29).wrapping_mul(salt | 1),
                cell,
            )
        };
        let order = |a: &(Cell, f64), b: &(Cell, f64)| {
            b.1.total_cmp(&a.1).then_with(|| tie_break(a.0).cmp(&tie_break(b.0)))
        };
        let mut scored: Vec<_> =
            moves.into_iter().map(|cell| (cell, self.score(position, cell))).collect();
        if most < scored.len() {
            scored.select_nth_unstable_by(most, order);
            scored.truncate(most);
        }
        scored.sort_unstable_by(order);
        (tactic, scored)
    }
}

/// Under gravity: whether playing `cell` leaves the opponent no move that holds.
fn wins_anyway(position: &Position, cell: Cell) -> bool {
    let mut after = position.clone();
    after.play_unchecked(cell);
    after.tactics(&mut Vec::new()) == Tactic::Lost
}
