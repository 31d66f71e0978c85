//! What a run reports as it goes.

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use inarow_arena::Rating;
use inarow_zero::train::Losses;

#[non_exhaustive]
pub enum Event<'a> {
    /// The share of the schedule that has passed, and a stage under way. With a lag, two are.
    Working(f64, Stage),
    /// A generation has been trained, rated and saved.
    Rated(&'a Summary),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    SelfPlay,
    Training,
    Rating,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Stage::SelfPlay => "self-play",
            Stage::Training => "training",
            Stage::Rating => "rating",
        }
    }
}

/// Where a run stands after a generation.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Summary {
    pub generation: u64,
    /// Since the run began, when its checkpoint was ready.
    pub seconds: f64,
    /// Self-play games in all generations so far.
    pub games: u64,
    /// Of this generation's training, which generation 0 has none of.
    pub losses: Option<Losses>,
    pub rating: Option<Rating>,
    /// The bare policy's error rate, for a game that has solved positions.
    pub policy_error: Option<f64>,
    pub regression: Option<Regression>,
    /// The file of this generation's checkpoint.
    pub checkpoint: PathBuf,
    /// Its row of `metrics.csv`, without the figures that it lacks.
    pub metrics: Vec<(&'static str, f64)>,
}

/// The newest checkpoint is clearly worse than the best: their 95% intervals do not meet.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Regression {
    pub best_generation: u64,
    pub best: Rating,
    pub newest: Rating,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "generation {:3}  {:6.1} s  {:7} games",
            self.generation, self.seconds, self.games
        )?;
        if let Some(losses) = self.losses {
            write!(f, "  loss {:.3} + {:.3}", losses.policy(), losses.value())?;
        }
        if let Some(rate) = self.policy_error {
            write!(f, "  policy error {:.1}%", 100.0 * rate)?;
        }
        if let Some(rating) = &self.rating {
            write!(f, "  Elo {rating}")?;
        }
        if let Some(regression) = &self.regression {
            write!(f, "  clearly worse than generation {}", regression.best_generation)?;
        }
        Ok(())
    }
}

impl fmt::Display for Regression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Regression { best_generation: generation, best, newest } = self;
        write!(
            f,
            "The last checkpoint is clearly worse than generation {generation}: Elo {newest} against {best}. So the run's model is generation {generation}."
        )
    }
}

/// Passes events to the caller's listener.
pub(crate) struct Reporter<'a> {
    listener: &'a (dyn Fn(Event) + Sync),
    /// The bits of the largest share so far, which grow with it. Stages that overlap are at
    /// different places, and the share must not go back and forth.
    furthest: AtomicU64,
}

impl<'a> Reporter<'a> {
    pub fn new(listener: &'a (dyn Fn(Event) + Sync)) -> Reporter<'a> {
        Reporter { listener, furthest: AtomicU64::new(0) }
    }

    pub fn working(&self, share: f64, stage: Stage) {
        let before = self.furthest.fetch_max(share.abs().to_bits(), Relaxed);
        let share = share.max(f64::from_bits(before));
        (self.listener)(Event::Working(share, stage));
    }

    pub fn rated(&self, summary: &Summary) {
        (self.listener)(Event::Rated(summary));
    }
}
