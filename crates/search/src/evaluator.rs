use std::sync::Arc;

use inarow_game::{Cell, Position};
use rand::Rng;

pub type EvalError = Box<dyn std::error::Error + Send + Sync>;

/// Judges the positions at the edge of a search.
pub trait Evaluator {
    /// Writes a policy logit for each of `moves`, which are legal and at least one, and returns
    /// the value for the side to move, from -1 (lost) to 1 (won).
    fn evaluate(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError>;

    /// The same, with the chance of a draw if it knows one. That changes no move, and goes into
    /// the training targets.
    fn evaluate_with_draw(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<(f32, Option<f32>), EvalError> {
        Ok((self.evaluate(position, moves, logits)?, None))
    }
}

impl<E: Evaluator + ?Sized> Evaluator for Box<E> {
    fn evaluate(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        (**self).evaluate(at, moves, logits)
    }

    fn evaluate_with_draw(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<(f32, Option<f32>), EvalError> {
        (**self).evaluate_with_draw(at, moves, logits)
    }
}

/// Makes one evaluator for each thread.
pub type Evaluators = Arc<dyn Fn() -> Box<dyn Evaluator + Send> + Send + Sync>;

/// Evaluators whose questions join into batches, if enough games are played at once.
#[derive(Clone)]
#[non_exhaustive]
pub struct Batching {
    pub evaluators: Evaluators,
    /// How many games it takes to fill the batches. Each gets a thread, which mostly waits.
    pub games_at_once: usize,
}

impl Batching {
    pub fn new(evaluators: Evaluators, games_at_once: usize) -> Batching {
        Batching { evaluators, games_at_once }
    }
}

/// All that a net says of one position.
#[derive(Debug, Clone)]
pub struct Evaluation {
    pub value: f32,
    pub draw: Option<f32>,
    pub logits: Vec<f32>,
}

/// Judges many positions at once, as a GPU needs.
pub trait BatchEvaluator {
    /// For each position with its moves, the value and the logits that `Evaluator` would give.
    fn evaluate_all(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<(f32, Vec<f32>)>, EvalError>;

    /// The same, with each one's chance of a draw if it knows that.
    fn evaluate_all_with_draws(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<Evaluation>, EvalError> {
        let without_draw = |(value, logits)| Evaluation { value, draw: None, logits };
        Ok(self.evaluate_all(leaves)?.into_iter().map(without_draw).collect())
    }
}

/// Knows nothing: every move is alike and every position even.
#[derive(Debug, Clone, Copy)]
pub struct Uniform;

impl Evaluator for Uniform {
    fn evaluate(&mut self, _: &Position, _: &[Cell], logits: &mut [f32]) -> Result<f32, EvalError> {
        logits.fill(0.0);
        Ok(0.0)
    }
}

/// The result of one game of random moves.
#[derive(Debug, Clone)]
pub struct Rollouts<R>(pub R);

impl<R: Rng> Evaluator for Rollouts<R> {
    fn evaluate(
        &mut self,
        start: &Position,
        _: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        // A trace of noise, so that untried moves are tried in random order.
        logits.fill_with(|| self.0.random::<f32>() * 1e-3);
        let mut position = start.clone();
        let mut open: Vec<_> = position.open_cells().collect();
        loop {
            if let Some(outcome) = position.outcome() {
                return Ok(outcome.value_for(start.mover()));
            }
            let pick = self.0.random_range(0..open.len());
            let cell = open[pick];
            if position.is_foul(cell, position.mover()) {
                continue;
            }
            position.play_unchecked(cell);
            open.swap_remove(pick);
            if position.rules().gravity() {
                open.extend(position.landing(position.rules().xy(cell).0 as usize));
            }
        }
    }
}
