//! A trainer and a model source that need no libtorch, and that spend time on a clock of their own.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use inarow_base::{Clock, Error, Result};
use inarow_game::{Cell, Position};
use inarow_net::Cost;
use inarow_search::{EvalError, Evaluator, Evaluators};
use inarow_zero::replay::Batch;
use inarow_zero::train::{Backend, Losses, ModelSource, Notes, Start, Trainer, TrainerState};

const EVALUATION: Duration = Duration::from_micros(100);
pub const MULTIPLY_ADDS: u64 = 1000;
const STEP: Duration = Duration::from_millis(30);

/// Its net likes the cells that many lines run through, and has a whim that depends on every batch
/// that it was trained on.
#[derive(Clone, Default)]
pub struct StandIn {
    microseconds: Arc<AtomicU64>,
    /// From this generation on it likes the worst cells.
    pub collapses_at: Option<u64>,
}

impl StandIn {
    /// It moves only when the stand-in works.
    pub fn clock(&self) -> Clock {
        let microseconds = self.microseconds.clone();
        Clock::new(move || Duration::from_micros(microseconds.load(Relaxed)))
    }

    fn spend(&self, time: Duration) {
        self.microseconds.fetch_add(time.as_micros() as u64, Relaxed);
    }
}

impl Backend for StandIn {
    fn trainer(&self, _: &Start) -> Result<Box<dyn Trainer>> {
        Ok(Box::new(Training { stand_in: self.clone(), whim: 0, steps: 0, samples: 0 }))
    }

    fn models(&self, _: &Start) -> Result<Arc<dyn ModelSource>> {
        Ok(Arc::new(self.clone()))
    }
}

struct Training {
    stand_in: StandIn,
    whim: u16,
    steps: u64,
    samples: u64,
}

impl Trainer for Training {
    fn describe(&self) -> String {
        "A stand-in".to_owned()
    }

    fn cost(&self) -> Option<Cost> {
        Some(Cost::fixed(MULTIPLY_ADDS))
    }

    fn step(&mut self, parts: &[Batch], _: f64) -> Result<()> {
        self.stand_in.spend(STEP);
        for &reply in &parts[0].reply {
            self.whim = self.whim.wrapping_mul(31).wrapping_add(reply as u16);
        }
        self.steps += 1;
        self.samples += parts[0].len() as u64;
        Ok(())
    }

    fn take_losses(&mut self) -> Result<Losses> {
        Ok(Losses::from_sums(std::mem::take(&mut self.samples), 1.0, 1.0, 0.0))
    }

    fn checkpoint(&self, notes: &Notes) -> Result<Vec<u8>> {
        Ok(format!("{} {}", notes["generation"], self.whim).into_bytes())
    }

    fn save(&self) -> Result<TrainerState> {
        Ok(TrainerState::new(self.steps, vec![("whim".to_owned(), vec![self.whim.into()])]))
    }

    fn restore(&mut self, state: &TrainerState) -> Result<()> {
        self.whim = state.tensor("whim", 1)?[0] as u16;
        self.steps = state.steps;
        self.samples = 0;
        Ok(())
    }
}

impl ModelSource for StandIn {
    fn extension(&self) -> &str {
        "txt"
    }

    fn cost(&self, _: &[u8]) -> Result<Option<Cost>> {
        Ok(Some(Cost::fixed(MULTIPLY_ADDS)))
    }

    fn evaluators(&self, checkpoint: &[u8]) -> Result<Evaluators> {
        let text = String::from_utf8_lossy(checkpoint);
        let (generation, whim) = text.split_once(' ').ok_or_else(|| Error::failed("damaged"))?;
        let has_collapsed =
            self.collapses_at.is_some_and(|at| generation.parse::<u64>().unwrap() >= at);
        let taste = if has_collapsed { -1.0 } else { 1.0 };
        let net = Net { stand_in: self.clone(), whim: whim.parse().unwrap(), taste };
        Ok(Arc::new(move || Box::new(net.clone())))
    }
}

#[derive(Clone)]
struct Net {
    stand_in: StandIn,
    whim: usize,
    taste: f32,
}

impl Evaluator for Net {
    fn evaluate(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        self.stand_in.spend(EVALUATION);
        for (logit, &cell) in logits.iter_mut().zip(moves) {
            let worth = |side| {
                at.live_windows(cell, side).iter().fold(0.0, |sum, &n| 4.0 * sum + f32::from(n))
            };
            let whim = (self.whim * (cell.index() + 1) % 101) as f32 / 101.0;
            *logit = self.taste * (2.0 * worth(at.mover()) + worth(!at.mover())) / 16.0 + whim;
        }
        Ok(0.0)
    }

    /// The fuller the board, the likelier a draw.
    fn evaluate_with_draw(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<(f32, Option<f32>), EvalError> {
        let draw = at.ply() as f32 / at.rules().cell_count() as f32;
        Ok((self.evaluate(at, moves, logits)?, Some(draw)))
    }
}
