//! Cells that a symmetry of the stones makes the same move.

use crate::{Cell, Position};

type Point = (i32, i32);

/// The eight ways to turn and mirror the plane.
fn turned(way: usize, (x, y): Point) -> Point {
    let x = if way & 1 == 0 { x } else { -x };
    let y = if way & 2 == 0 { y } else { -y };
    if way & 4 == 0 { (x, y) } else { (y, x) }
}

impl Position {
    /// Whether a symmetry of the board keeps every stone's colour in place, and takes `one` to `other`.
    pub fn are_twins_on_the_board(&self, one: Cell, other: Cell) -> bool {
        let rules = self.rules();
        rules.symmetries().iter().any(|symmetry| {
            symmetry.apply(rules, one) == other
                && self
                    .placed()
                    .all(|(cell, side)| self.stone(symmetry.apply(rules, cell)) == Some(side))
        })
    }

    /// The same about any axis or centre, as if the board had no edges.
    pub fn are_twins_by_shape(&self, one: Cell, other: Cell) -> bool {
        let rules = self.rules();
        let (to_x, to_y) = rules.xy(other);
        (0..8).any(|way| {
            let (from_x, from_y) = turned(way, rules.xy(one));
            self.placed().all(|(cell, side)| {
                let (x, y) = turned(way, rules.xy(cell));
                let image = rules.cell(x - from_x + to_x, y - from_y + to_y);
                image.is_some_and(|image| self.stone(image) == Some(side))
            })
        })
    }
}
