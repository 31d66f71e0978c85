//! How a timed run shares out its time.
//!
//! Self-play goes on until the time that is left just suffices to train on the games so far.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use inarow_base::{Cancel, Clock};

use crate::history::Generation;

/// Until training's speed is known, self-play takes at most this share of the time that is left.
const FIRST_SELFPLAY_SHARE: f64 = 0.3;
/// Of the budget: the least that is worth another generation.
const STUB_SHARE: f64 = 0.01;

#[derive(Default)]
struct Estimates {
    train_seconds_a_game: Option<f64>,
    generation_seconds: f64,
    /// Kept back for what follows the last training.
    closing_seconds: f64,
    /// Played, and still to be trained on.
    untrained_games: f64,
}

/// Self-play and training both tell it what they do, perhaps from two threads.
pub(crate) struct Pace {
    clock: Clock,
    /// Infinite without a time limit.
    end: f64,
    started: f64,
    estimates: Mutex<Estimates>,
    /// The bits of an `f64`, as searches read it thousands of times a second.
    selfplay_ends: Arc<AtomicU64>,
}

impl Pace {
    pub fn new(clock: &Clock, end: f64) -> Pace {
        Pace {
            clock: clock.clone(),
            end,
            started: clock.seconds(),
            estimates: Mutex::default(),
            selfplay_ends: Arc::default(),
        }
    }

    fn with_estimates<T>(&self, act: impl FnOnce(&mut Estimates) -> T) -> T {
        let estimates = &mut *self.estimates.lock().unwrap_or_else(PoisonError::into_inner);
        let result = act(estimates);
        self.selfplay_ends.store(self.end_of_selfplay(estimates).to_bits(), Relaxed);
        result
    }

    fn end_of_work(&self, estimates: &Estimates) -> f64 {
        self.end - estimates.closing_seconds
    }

    fn end_of_selfplay(&self, estimates: &Estimates) -> f64 {
        let end_of_work = self.end_of_work(estimates);
        match estimates.train_seconds_a_game {
            Some(seconds) => end_of_work - seconds * estimates.untrained_games.max(0.0),
            None if estimates.untrained_games > 0.0 => {
                self.started + FIRST_SELFPLAY_SHARE * (end_of_work - self.started)
            }
            None => end_of_work,
        }
    }

    pub fn learn_from(&self, generation: &Generation, closing_seconds: f64) {
        self.with_estimates(|estimates| {
            if generation.played.games > 0 {
                let games = generation.played.games as f64;
                estimates.train_seconds_a_game = Some(generation.train_seconds / games);
            }
            estimates.generation_seconds = generation.selfplay_seconds + generation.train_seconds;
            estimates.closing_seconds = closing_seconds;
        });
    }

    pub fn note_played(&self, games: f64) {
        self.with_estimates(|estimates| estimates.untrained_games += games);
    }

    pub fn note_trained(&self, games: f64) {
        self.note_played(-games);
    }

    /// It holds even in the middle of a move, however long that is.
    pub fn selfplay_deadline(&self) -> Cancel {
        if self.end.is_infinite() {
            return Cancel::new();
        }
        let clock = self.clock.clone();
        let ends = self.selfplay_ends.clone();
        Cancel::new().or_when(move || clock.seconds() >= f64::from_bits(ends.load(Relaxed)))
    }

    /// For self-play and training.
    pub fn seconds_left(&self) -> f64 {
        self.with_estimates(|estimates| self.end_of_work(estimates)) - self.clock.seconds()
    }

    /// Whether a generation `growth` times the last one would leave only a stub of time.
    pub fn is_last_generation(&self, growth: f64) -> bool {
        self.seconds_left() < 1.6 * growth * self.with_estimates(|known| known.generation_seconds)
    }

    pub fn is_out_of_time(&self) -> bool {
        self.seconds_left() < STUB_SHARE * self.end
    }

    pub fn end(&self) -> f64 {
        self.end
    }
}
