//! Minimax over the table's few best moves, for the levels above easy.

use std::sync::Arc;

use inarow_game::{Cell, Outcome, Position, Tactic};

use crate::ranking::Table;
use crate::shape_board::ShapeBoard;
use crate::weights::{UNIT, Weights};

/// Moves followed at each ply.
const WIDTH: usize = 5;
const WON: f64 = 1e6;

struct Lookahead<'a> {
    table: &'a Table,
    board: ShapeBoard,
    nodes: u64,
}

/// Keeps the best of `ranked`, scored and sorted by what follows them. Returns the nodes visited.
pub(super) fn rescore(
    table: &Table,
    judge: &Arc<Weights>,
    position: &Position,
    plies: u32,
    ranked: &mut Vec<(Cell, f64)>,
) -> u64 {
    let mut search = Lookahead { table, board: ShapeBoard::new(position, judge.clone()), nodes: 0 };
    ranked.truncate(WIDTH);
    for (cell, score) in ranked.iter_mut() {
        *score = search.after(*cell, plies - 1, -WON);
    }
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    search.nodes
}

impl Lookahead<'_> {
    /// Exact where it is above `floor`.
    fn after(&mut self, cell: Cell, plies: u32, floor: f64) -> f64 {
        self.nodes += 1;
        self.board.play(cell);
        let value = -self.value(plies, -floor);
        self.board.undo();
        value
    }

    fn value(&mut self, plies: u32, enough: f64) -> f64 {
        let position = &self.board.position;
        let won = WON - position.ply() as f64;
        match position.outcome() {
            Some(Outcome::Draw) => return 0.0,
            Some(_) => return -won,
            None => {}
        }
        let (tactic, moves) = self.table.rank(position, WIDTH, position.hash());
        let faces_a_four = position.can_win_at_once(!position.mover());
        match (tactic, &moves[..]) {
            (Tactic::Win, _) => won - 1.0,
            (Tactic::Lost, _) => 2.0 - won,
            // A forced reply costs no ply.
            (_, [(only, _)]) => self.after(*only, plies, -WON),
            // So do the two answers to a four in Caro.
            _ if faces_a_four => {
                moves.iter().fold(-WON, |best, &(cell, _)| best.max(self.after(cell, plies, best)))
            }
            _ if self.board.can_make_open_four() => won - 3.0,
            _ if plies == 0 => self.board.evaluate() as f64 / UNIT,
            _ => moves.iter().fold(-WON, |best, &(cell, _)| {
                if best >= enough { best } else { best.max(self.after(cell, plies - 1, best)) }
            }),
        }
    }
}
