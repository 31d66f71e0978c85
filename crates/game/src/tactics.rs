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
        moves.extend(self.winning_moves(!mover));
        let threats = moves.len();
        if threats > 0 {
            moves.retain(|&cell| !self.is_foul(cell, mover));
            let holds =
                threats == 1 && moves.iter().any(|&cell| !self.is_beneath_win(cell, !mover));
            if holds {
                return Tactic::Open;
            }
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
