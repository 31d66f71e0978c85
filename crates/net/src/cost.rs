//! The multiply-adds of one evaluation, in its layers. Sums along lines, biases and ReLUs multiply
//! nothing, and are left out.

use inarow_game::{Position, Rules};
use serde::Serialize;

use crate::design::{Layer, Step};
use crate::sparse::Sparse;
use crate::{Architecture, NetKind};

/// The multiply-adds of an evaluation. A line net's depend on the position.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    pub fixed: u64,
    /// For each cell in focus.
    pub per_cell: u64,
    /// For each line that is read.
    pub per_line: u64,
}

impl Cost {
    /// Of a net that does the same work in every position.
    pub fn fixed(multiply_adds: u64) -> Cost {
        Cost { fixed: multiply_adds, ..Cost::default() }
    }

    /// Whether it is the same in every position.
    pub fn is_fixed(self) -> bool {
        self == Cost::fixed(self.fixed)
    }

    pub fn of(self, position: &Position) -> u64 {
        let mut sparse = Sparse::default();
        sparse.load(position);
        let (cells, lines) = (sparse.cells.len() as u64, sparse.line_count() as u64);
        self.fixed + cells * self.per_cell + lines * self.per_line
    }

    fn add_steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Dense(layer) => self.add_layer(layer),
                // A line goes through the one layer of its kind, and they are all of a size.
                Step::Lines(layers) => self.per_line += weights_of(&layers[0]),
                Step::Add(steps) => self.add_steps(steps),
                Step::Relu | Step::Sum | Step::MeanAndMax => {}
            }
        }
    }

    fn add_layer(&mut self, layer: &Layer) {
        match layer.side() {
            Some(_) => self.per_cell += weights_of(layer),
            None => self.fixed += weights_of(layer),
        }
    }
}

impl std::ops::Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        Cost {
            fixed: self.fixed + other.fixed,
            per_cell: self.per_cell + other.per_cell,
            per_line: self.per_line + other.per_line,
        }
    }
}

/// Each is used once for each row that the layer takes.
fn weights_of(layer: &Layer) -> u64 {
    layer.shape.iter().product::<usize>() as u64
}

impl Architecture {
    pub fn cost(&self, rules: Rules) -> Cost {
        let design = self.design();
        let mut cost = Cost::default();
        cost.add_steps(&design.trunk);
        cost.add_steps(&design.summary);
        design.heads.iter().for_each(|head| cost.add_layer(&head.layer));
        match self.kind {
            NetKind::Lines => cost,
            NetKind::Plain => Cost::fixed(cost.fixed + cost.per_cell * rules.cell_count() as u64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_nets_cost_what_a_count_by_hand_gives() {
        let rules = Rules::CONNECT4;
        let lines =
            Architecture { blocks: 2, channels: 16, value_hidden: 64, ..Default::default() };
        let plain = Architecture { kind: NetKind::Plain, ..lines };
        let cost_at = |net: Architecture, moves| {
            net.cost(rules).of(&Position::from_notation(rules, moves).unwrap())
        };

        let for_a_cell = 9 * 32 * 16 + 2 * 2 * 9 * 16 * 16 + 16;
        assert_eq!(cost_at(plain, "1"), 42 * for_a_cell + 32 * 64 + 64 * 3);

        // The corner stone leaves 41 cells, lies in three windows, and 34 cells have one above.
        let for_a_cell = 32 * 16 + 2 * 16 * 16 + 16;
        let line_count = 66 + 3 + 2 * 34 + 1;
        let expected = 41 * for_a_cell + line_count * 2 * 16 * 16 + 16 * 64 + 64 * 3;
        assert_eq!(cost_at(lines, "1"), expected);
    }
}
