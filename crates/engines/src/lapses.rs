//! Any engine with a beginner's lapses: the option `lapses`.

use inarow_base::seed::Stream;
use inarow_game::{Cell, Position};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Analysis;

/// How much a window of one's own draws the eye, if it lacks 1, 2, 3 and 4 stones.
const APPEAL: [f64; 4] = [1000.0, 6.0, 3.0, 1.0];

fn touches_a_stone(position: &Position, cell: Cell) -> bool {
    let rules = position.rules();
    let (x, y) = rules.xy(cell);
    let around = (-1..=1).flat_map(|dx| (-1..=1).filter_map(move |dy| rules.cell(x + dx, y + dy)));
    around.into_iter().any(|neighbour| position.stone(neighbour).is_some())
}

/// With this `chance`, the move of someone who is taken up with their own rows. It adds to one of
/// them, beside the stones that are there, and overlooks whatever the opponent threatens.
pub(crate) fn lapse(position: &Position, chance: f64, rng: &mut Stream) -> Option<Analysis> {
    if chance == 0.0 || !rng.random_bool(chance) {
        return None;
    }
    let appeal = |&cell: &Cell| -> f64 {
        let windows = position.live_windows(cell, position.mover());
        windows.into_iter().zip(APPEAL).map(|(count, appeal)| f64::from(count) * appeal).sum()
    };
    let near: Vec<_> =
        position.legal_moves().filter(|&cell| touches_a_stone(position, cell)).collect();
    near.choose_weighted(rng, appeal).ok().map(|&cell| Analysis::new(cell))
}

#[cfg(test)]
mod tests {
    use inarow_base::seed;
    use inarow_game::Rules;

    use super::*;

    #[test]
    fn a_lapse_builds_on_a_row_of_its_own_and_overlooks_a_four() {
        let position = Position::from_notation(Rules::GOMOKU, "h8a1i9a2j8a3o15a4").unwrap();
        let rng = &mut seed::stream("test", &[]);
        for _ in 0..50 {
            let (x, _) = Rules::GOMOKU.xy(lapse(&position, 1.0, rng).unwrap().best);
            assert!(x >= 6);
        }
        assert!(lapse(&position, 0.0, rng).is_none());
        assert!(lapse(&Position::new(Rules::GOMOKU), 1.0, rng).is_none());
    }
}
