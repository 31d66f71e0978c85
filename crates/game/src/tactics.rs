//! What one move of look-ahead settles without any evaluation.

use crate::{Cell, Player, Position};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tactic {
    /// The first of the moves listed wins now.
    Win,
    /// Every move loses at once; those listed resist best.
    Lost,
    /// The moves listed are those that do not lose at once.
    Open,
}

impl Position {
    /// Whether, under gravity, a stone on `cell` lets `player` win on top of it.
    #[inline]
    pub fn is_beneath_win(&self, cell: Cell, player: Player) -> bool {
        let rules = self.rules();
        let above = cell.index() + rules.width();
        rules.gravity()
            && above < rules.cell_count()
            && self.completes_line(Cell::from_index(above), player)
    }

    /// Adds the legal moves after which the opponent's winning cells are all taken or spoilt.
    /// There is at most one, except in Caro, where closing a row's second end stops it too.
    #[doc(hidden)]
    #[inline]
    pub fn add_blocks(&self, blocks: &mut Vec<Cell>) {
        let mover = self.mover();
        let mut threats = self.winning_moves(!mover);
        let Some(threat) = threats.next() else { return };
        if self.rules().is_caro() {
            let windows = || self.winning_moves(!mover).flat_map(|gap| self.stoppers(gap, !mover));
            let mut candidates = windows().next().unwrap_or_default();
            candidates.sort();
            let candidates = candidates.into_iter().flatten();
            blocks
                .extend(candidates.filter(|&cell| windows().all(|all| all.contains(&Some(cell)))));
        } else if threats.next().is_none() && !self.is_foul(threat, mover) {
            blocks.push(threat);
        }
    }

    /// Fills `moves` with the legal moves worth a look: at least one, unless the game is over.
    pub fn tactics(&self, moves: &mut Vec<Cell>) -> Tactic {
        let mover = self.mover();
        moves.clear();
        if self.is_over() {
            return Tactic::Open;
        }
        moves.extend(self.winning_moves(mover));
        if !moves.is_empty() {
            return Tactic::Win;
        }
        if self.can_win_at_once(!mover) {
            self.add_blocks(moves);
            if moves.iter().any(|&cell| !self.is_beneath_win(cell, !mover)) {
                return Tactic::Open;
            }
            moves.clear();
            moves.extend(self.winning_moves(!mover).filter(|&cell| !self.is_foul(cell, mover)));
        } else if !self.rules().gravity() && !self.rules().has_fouls(mover) {
            self.list_empty_cells(moves, |_| true);
            return Tactic::Open;
        } else {
            moves.extend(self.legal_moves().filter(|&cell| !self.is_beneath_win(cell, !mover)));
            if !moves.is_empty() {
                return Tactic::Open;
            }
        }
        if moves.is_empty() {
            moves.extend(self.legal_moves());
        }
        Tactic::Lost
    }
}
