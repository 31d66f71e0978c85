//! A guide for games that have no net.

use inarow_game::{Cell, Position};

use inarow_search::{EvalError, Evaluator};

/// Likes a move for the nearly full windows that it lies in, and takes every position for even.
#[derive(Debug, Clone, Copy)]
pub struct ByWindows;

impl Evaluator for ByWindows {
    fn evaluate(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        for (logit, &cell) in logits.iter_mut().zip(moves) {
            let [_, fours, threes, twos] = at.live_windows(cell, at.mover()).map(f32::from);
            *logit = 1.5 * fours + threes + 0.2 * twos;
        }
        Ok(0.0)
    }
}
