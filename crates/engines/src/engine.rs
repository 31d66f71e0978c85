use inarow_base::seed::Stream;
use inarow_game::{Opening, Position};

use crate::negotiation::{self, Adviser, Insight};
use crate::{Analysis, Decision, EngineError, Limits};

/// A player. Without clocks, its moves must depend only on what it has been given since
/// `new_game`: that is what makes datasets and tournaments repeat.
pub trait Engine: Send {
    /// Forgets the last game. No clock runs meanwhile.
    fn new_game(&mut self) -> Result<(), EngineError> {
        Ok(())
    }

    /// Picks a move in a position that is not finished. All randomness comes from `rng`.
    fn think(
        &mut self,
        position: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError>;

    /// Makes the next choice that an opening rule asks for, and perhaps more of its own after it.
    /// By default it goes by `static_evaluation`, or without one by the balance of shapes.
    fn decide(
        &mut self,
        opening: &Opening,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Decision, EngineError> {
        negotiation::decide(self, Insight::STATIC, opening, limits, rng)
    }

    /// A value for the side to move at next to no cost, for balancing openings.
    fn static_evaluation(&mut self, _position: &Position) -> Option<f32> {
        None
    }

    /// The milliseconds by which it may overstep a clock before it forfeits.
    fn time_margin_ms(&self) -> u64 {
        1000
    }

    /// Whether it keeps a program running, so that a match keeps few of its kind waiting.
    fn holds_a_process(&self) -> bool {
        false
    }
}

impl<E: Engine + ?Sized> Adviser for E {
    fn search(
        &mut self,
        position: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        self.think(position, limits, rng)
    }

    fn value(&mut self, position: &Position) -> Option<f32> {
        self.static_evaluation(position)
    }
}
