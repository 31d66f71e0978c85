//! Puts a hand-written `Evaluator` under inarow's MCTS, and measures it on solved positions.
//!
//!     cargo run --release --example own_evaluator

use inarow::accuracy::{count_errors, own_positions};
use inarow::engines::{Blueprint, Searcher};
use inarow::game::{Cell, Position, Rules};
use inarow::search::{EvalError, Evaluator, Settings};

/// Likes cells that many lines run through, and positions with more cells that would win.
struct CountThreats;

impl Evaluator for CountThreats {
    fn evaluate(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        let mover = position.mover();
        for (logit, &cell) in logits.iter_mut().zip(moves) {
            *logit = 0.2 * f32::from(position.live_windows(cell, mover).iter().sum::<u8>());
        }
        let empty = position.rules().cells().filter(|&cell| position.stone(cell).is_none());
        let threats =
            |side| empty.clone().filter(|&cell| position.completes_line(cell, side)).count() as f32;
        Ok((0.4 * (threats(mover) - threats(!mover))).tanh())
    }
}

fn main() -> inarow::Result<()> {
    let positions = own_positions(Rules::CONNECT4)?.unwrap_or_default();
    for simulations in [0, 20, 400] {
        let engine =
            Blueprint::new(move || Searcher::new(CountThreats, Settings::default(), simulations));
        let errors = count_errors(&engine, Rules::CONNECT4, &positions, 0, || ())?;
        println!("{simulations:3} simulations: {errors} errors in {} positions", positions.len());
    }
    Ok(())
}
