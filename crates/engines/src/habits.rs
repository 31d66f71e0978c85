//! Any engine with other habits: the options `book`, `choices` and `lapses`.

use std::sync::Arc;

use inarow_base::seed::Stream;
use inarow_base::spec::Spec;
use inarow_base::{Files, Result};
use inarow_game::{Opening, OpeningRule, Position, Rules};

use crate::book::Book;
use crate::lapses::lapse;
use crate::{Analysis, Blueprint, Decision, Engine, EngineError, Limits, negotiation};

#[derive(Clone)]
pub(crate) struct Habits {
    book: Option<Arc<Book>>,
    chooses_at_random: bool,
    lapses: f64,
}

impl Habits {
    pub fn read(spec: &Spec, rules: Rules, files: &dyn Files) -> Result<Habits> {
        let book = spec.text("book").map(|source| Book::load(source, rules, files));
        let choices = spec.choice("choices", &[("own", false), ("random", true)])?;
        Ok(Habits {
            book: book.transpose()?.map(Arc::new),
            chooses_at_random: choices.unwrap_or(false),
            lapses: spec.number("lapses", 0.0..=1.0)?.unwrap_or(0.0),
        })
    }

    pub fn spell_out(&self, spec: &mut Spec) {
        spec.set("choices", if self.chooses_at_random { "random" } else { "own" });
        spec.set("lapses", &self.lapses.to_string());
    }

    pub fn given_to(self, mut blueprint: Blueprint) -> Blueprint {
        if self.chooses_at_random {
            blueprint = blueprint.negotiating_only(OpeningRule::ALL);
        } else if self.book.is_none() && self.lapses == 0.0 {
            return blueprint;
        }
        blueprint
            .with_fingerprint(self.book.as_ref().map(|book| book.fingerprint.clone()))
            .wrapped(move |inner| WithHabits { habits: self.clone(), inner })
    }
}

struct WithHabits {
    habits: Habits,
    inner: Box<dyn Engine>,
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
        let from_the_book = self.habits.book.as_ref().and_then(|book| book.draw(at, rng));
        match from_the_book.or_else(|| lapse(at, self.habits.lapses, rng)) {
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
        match self.habits.chooses_at_random {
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
