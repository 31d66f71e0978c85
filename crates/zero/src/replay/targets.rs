//! What the value head should learn from a game.

use inarow_data::GameRecord;
use inarow_game::{Outcome, Player};

use crate::selfplay::DEAD_DRAW;

/// The chances of a win, a draw and a loss, for the side to move at each searched move.
///
/// The value runs back from the result, and takes `value_mix` of the search's value at each move:
/// TD(λ) with λ = 1 - `value_mix`. The chance of a draw runs back in the same way.
pub(crate) fn wdl_targets(record: &GameRecord, value_mix: f32) -> Vec<[f32; 3]> {
    let mut targets = vec![[0.0; 3]; record.searches.len()];
    let mut value = record.outcome.value_for(Player::at_ply(record.moves.len()));
    let mut drawn = f32::from(record.outcome == Outcome::Draw);
    // A dead draw is only what the searches expected, so it must not count for more than they did.
    if let Some(last) = record.searches.last().filter(|_| record.reason == DEAD_DRAW) {
        value = -last.value.unwrap_or(0.0);
        drawn = last.draw.unwrap_or(1.0);
    }
    for (target, search) in targets.iter_mut().zip(&record.searches).rev() {
        // One move earlier it is the other side's turn.
        value = -value;
        if let Some(searched) = search.value {
            value += value_mix * (searched - value);
        }
        if let Some(searched) = search.draw {
            drawn += value_mix * (searched - drawn);
        }
        let draw = drawn.min(1.0 - value.abs());
        let decisive = 1.0 - draw;
        let chances = [(decisive + value) / 2.0, draw, (decisive - value) / 2.0];
        // Rounding can leave a chance just below zero.
        *target = chances.map(|chance| chance.max(0.0));
    }
    targets
}

#[cfg(test)]
mod tests {
    use inarow_game::{Position, Rules};
    use rand::Rng;

    use super::*;

    #[test]
    fn a_search_can_call_a_position_drawn_in_a_game_that_was_won() {
        let end = Position::from_notation(Rules::TICTACTOE, "a1a2b1b2c1").unwrap();
        let mut record = GameRecord::from_moves(&end, 4, Outcome::Draw, "");
        record.searches[0].value = Some(0.0);
        record.searches[0].draw = Some(1.0);
        assert_eq!(wdl_targets(&record, 1.0), [[0.0, 1.0, 0.0]]);
        assert_eq!(wdl_targets(&record, 0.25), [[0.75, 0.25, 0.0]]);
    }

    #[test]
    fn a_dead_draw_counts_as_its_last_search_saw_it() {
        let end = Position::from_notation(Rules::GOMOKU, "h8h9").unwrap();
        let mut record = GameRecord::from_moves(&end, 0, Outcome::Draw, DEAD_DRAW);
        record.searches[1].value = Some(0.125);
        record.searches[1].draw = Some(0.875);
        assert_eq!(wdl_targets(&record, 0.0), [[0.0, 0.875, 0.125], [0.125, 0.875, 0.0]]);
    }

    #[test]
    fn the_targets_are_probabilities() {
        let mut rng = inarow_base::seed::stream("test", &[]);
        for moves in ["b2a1c1a3a2c2b1b3c3", "a1a2b1b2c1"].repeat(100) {
            let end = Position::from_notation(Rules::TICTACTOE, moves).unwrap();
            let mut record = GameRecord::from_moves(&end, 0, Outcome::Draw, "");
            for search in &mut record.searches {
                search.value = Some(rng.random_range(-1.0..=1.0));
                search.draw = rng.random_bool(0.5).then(|| rng.random());
            }
            for chances in wdl_targets(&record, rng.random()) {
                assert!(chances.iter().all(|&chance| chance >= 0.0), "{chances:?}");
                assert!((chances.iter().sum::<f32>() - 1.0).abs() < 1e-6, "{chances:?}");
            }
        }
    }
}
