//! A position with every empty cell's shapes, and their total score, kept move by move.

use std::sync::Arc;

use inarow_game::{Cell, DIRECTIONS, Player, Position, Shape};

use crate::weights::{Mix, UNIT, Weights, mix};

/// The balance at which the value reaches tanh(1).
const VALUE_SCALE: f64 = 700.0;

pub(crate) fn value_of(score: i64) -> f32 {
    libm::tanh(score as f64 / UNIT / VALUE_SCALE) as f32
}

pub(crate) struct ShapeBoard {
    /// Whoever plays on it directly must take every move back.
    pub position: Position,
    weights: Arc<Weights>,
    /// For each cell and side.
    shapes: Vec<[[Shape; 4]; 2]>,
    /// For each side, the sum over empty cells when it is to move and when it is not.
    totals: [[i64; 2]; 2],
    /// For each side, the empty cells that would make an open four.
    open_fours: [i32; 2],
}

impl ShapeBoard {
    pub fn new(position: &Position, weights: Arc<Weights>) -> ShapeBoard {
        let cells = position.rules().cells();
        let shapes = cells.clone().map(|cell| Player::BOTH.map(|side| position.shapes(cell, side)));
        let mut board = ShapeBoard {
            position: position.clone(),
            weights,
            shapes: shapes.collect(),
            totals: [[0; 2]; 2],
            open_fours: [0; 2],
        };
        cells
            .filter(|&cell| position.stone(cell).is_none())
            .for_each(|cell| board.count_both(cell, 1));
        board
    }

    pub fn mix(&self, cell: Cell, player: Player) -> Mix {
        mix(self.shapes[cell.index()][player.index()])
    }

    pub fn play(&mut self, cell: Cell) {
        self.count_both(cell, -1);
        self.position.play_unchecked(cell);
        self.refresh_around(cell);
    }

    pub fn undo(&mut self) {
        if let Some(cell) = self.position.undo() {
            self.refresh_around(cell);
            // The cell's own shapes were left as they stood before the stone came.
            self.count_both(cell, 1);
        }
    }

    /// The balance of shapes for the side to move, in thousandths.
    pub fn evaluate(&self) -> i64 {
        let mover = self.position.mover();
        self.totals[mover.index()][0] - self.totals[(!mover).index()][1]
    }

    /// Whether `player` has an allowed move that leaves two winning cells on one line. Under
    /// gravity those need not be playable, so the answer there is no.
    pub fn has_open_four_move(&self, player: Player) -> bool {
        let position = &self.position;
        let rules = self.position.rules();
        let allowed = |cell: Cell| {
            self.shapes[cell.index()][player.index()].contains(&Shape::OpenFour)
                && !position.is_foul(cell, player)
        };
        self.open_fours[player.index()] > 0
            && !rules.gravity()
            && (!rules.has_fouls(player) || position.open_cells().any(allowed))
    }

    /// The same for the side to move: a win in three plies unless the opponent has a four.
    pub fn can_make_open_four(&self) -> bool {
        self.has_open_four_move(self.position.mover())
    }

    fn count_both(&mut self, cell: Cell, sign: i32) {
        Player::BOTH.into_iter().for_each(|player| self.count(cell, player, sign));
    }

    #[inline]
    fn count(&mut self, cell: Cell, player: Player, sign: i32) {
        let side = player.index();
        let shapes = self.shapes[cell.index()][player.index()];
        let score = self.weights.of_mix(mix(shapes));
        self.totals[side] =
            [0, 1].map(|role| self.totals[side][role] + i64::from(sign) * score[role]);
        self.open_fours[side] += sign * i32::from(shapes.contains(&Shape::OpenFour));
    }

    fn refresh_around(&mut self, centre: Cell) {
        let rules = self.position.rules();
        let ((x, y), reach) = (rules.xy(centre), rules.k() as i32);
        for (direction, (dx, dy)) in DIRECTIONS.into_iter().enumerate() {
            for offset in -reach..=reach {
                let near = rules.cell(x + offset * dx, y + offset * dy);
                let Some(cell) = near.filter(|&c| c != centre && self.position.stone(c).is_none())
                else {
                    continue;
                };
                for player in Player::BOTH {
                    let shape = self.position.shape(cell, direction, player);
                    if shape != self.shapes[cell.index()][player.index()][direction] {
                        self.count(cell, player, -1);
                        self.shapes[cell.index()][player.index()][direction] = shape;
                        self.count(cell, player, 1);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, seq::IteratorRandom};

    use super::*;

    #[test]
    fn kept_totals_match_a_fresh_count() {
        let mut rng = inarow_base::seed::stream("shape board", &[]);
        let weights = Weights::evaluation(None).unwrap();
        for game in [
            "gomoku:size=9",
            "renju:size=8",
            "caro:size=9",
            "connect4",
            "mnk:size=9,k=6,rule=standard",
        ] {
            let mut board = ShapeBoard::new(&Position::new(game.parse().unwrap()), weights.clone());
            for _ in 0..400 {
                match board.position.legal_moves().choose(&mut rng) {
                    Some(cell) if rng.random_bool(0.6) => board.play(cell),
                    _ => board.undo(),
                }
                let fresh = ShapeBoard::new(&board.position, weights.clone());
                assert_eq!((board.totals, board.open_fours), (fresh.totals, fresh.open_fours));
            }
        }
    }
}
