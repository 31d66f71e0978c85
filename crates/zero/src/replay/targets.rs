//! What the value head should learn from a game.

use inarow_data::GameRecord;
use inarow_game::{Outcome, Player};

/// The chances of a win, a draw and a loss, for the side to move at each searched move.
///
/// The value runs back from the result, and takes `value_mix` of the search's value at each move:
/// TD(λ) with λ = 1 - `value_mix`.
pub(crate) fn wdl_targets(record: &GameRecord, value_mix: f32) -> Vec<[f32; 3]> {
    let mut targets = vec![[0.0; 3]; record.searches.len()];
    let mut value = record.outcome.value_for(Player::at_ply(record.moves.len()));
    for (target, search) in targets.iter_mut().zip(&record.searches).rev() {
        // One move earlier it is the other side's turn.
        value = -value;
        if let Some(searched) = search.value {
            value += value_mix * (searched - value);
        }
        let draw = if record.outcome == Outcome::Draw { 1.0 - value.abs() } else { 0.0 };
        let decisive = 1.0 - draw;
        *target = [(decisive + value) / 2.0, draw, (decisive - value) / 2.0];
    }
    targets
}
