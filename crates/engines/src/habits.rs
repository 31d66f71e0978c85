//! Any engine with other habits: the options `book`, `choices` and `lapses`.

use std::sync::Arc;

use inarow_base::seed::Stream;
use inarow_game::{Opening, Position};

use crate::book::Book;
use crate::lapses::lapse;
use crate::{Analysis, Decision, Engine, EngineError, Limits, negotiation};

pub(crate) struct WithHabits {
    pub book: Option<Arc<Book>>,
    pub chooses_at_random: bool,
    pub lapses: f64,
    pub inner: Box<dyn Engine>,
}

impl Engine for WithHabits {
    fn new_game(&mut self) -> Result<(), EngineError> {
        self.inner.new_game()
    }

    fn think(
        &mut self,
        at: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let from_the_book = self.book.as_ref().and_then(|book| book.draw(at, rng));
        match from_the_book.or_else(|| lapse(at, self.lapses, rng)) {
            Some(analysis) => Ok(analysis),
            None => self.inner.think(at, limits, rng),
        }
    }

    fn decide(
        &mut self,
        opening: &Opening,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Decision, EngineError> {
        match self.chooses_at_random {
            true => negotiation::at_random(opening, rng),
            false => self.inner.decide(opening, limits, rng),
        }
    }

    fn static_evaluation(&mut self, position: &Position) -> Option<f32> {
        self.inner.static_evaluation(position)
    }

    fn time_margin_ms(&self) -> u64 {
        self.inner.time_margin_ms()
    }

    fn holds_a_process(&self) -> bool {
        self.inner.holds_a_process()
    }
}
