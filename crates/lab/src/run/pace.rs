//! How a timed run shares out its time.
//!
//! Self-play goes on until the time that is left just suffices to train on the games so far.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use inarow_base::{Cancel, Clock};
use inarow_zero::Pacer;
use inarow_zero::replay::Played;

use super::rater::closing_seconds;
use crate::budget::Schedule;
use crate::config::Config;
use crate::events::{Reporter, Stage};
use crate::generation_size::{games_after, games_to_fill_the_time};
use crate::history::History;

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
pub(crate) struct Pace<'a> {
    config: Config,
    schedule: Schedule,
    reporter: &'a Reporter<'a>,
    clock: Clock,
    /// The next milestone. It is infinite without a time limit.
    end: f64,
    started: f64,
    estimates: Mutex<Estimates>,
    /// The bits of an `f64`, as searches read it thousands of times a second.
    selfplay_ends: Arc<AtomicU64>,
}

impl<'a> Pace<'a> {
    /// Up to the next milestone that leaves time for a generation.
    pub fn new(
        history: &History,
        rating_games: usize,
        clock: &Clock,
        reporter: &'a Reporter,
    ) -> Self {
        let config = &history.record.config;
        let schedule = history.schedule();
        let up_to = |end| {
            let pace = Pace {
                config: config.clone(),
                schedule,
                reporter,
                clock: clock.clone(),
                end,
                started: clock.seconds(),
                estimates: Mutex::default(),
                selfplay_ends: Arc::default(),
            };
            pace.learn_from(history, rating_games);
            pace
        };
        let mut paces = config.milestones_of(schedule.budget.seconds()).map(up_to);
        let next = paces.find(|pace| pace.ends_the_run() || !pace.is_at_its_end());
        next.expect("the last milestone is the limit")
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

    /// Takes its estimates from the newest generation, and from all `rating_games` so far.
    pub fn learn_from(&self, history: &History, rating_games: usize) {
        let generation = history.newest();
        let closing_seconds =
            if self.ends_the_run() { closing_seconds(history, rating_games) } else { 0.0 };
        self.with_estimates(|estimates| {
            if generation.played.games > 0 {
                let games = generation.played.games as f64;
                estimates.train_seconds_a_game = Some(generation.train_seconds / games);
            }
            estimates.generation_seconds = generation.selfplay_seconds + generation.train_seconds;
            estimates.closing_seconds = closing_seconds;
        });
    }

    /// For self-play and training.
    fn seconds_left(&self) -> f64 {
        self.with_estimates(|estimates| self.end_of_work(estimates)) - self.clock.seconds()
    }

    /// Whether one more generation would leave only a stub of time.
    fn is_last_generation(&self) -> bool {
        let last = self.with_estimates(|estimates| estimates.generation_seconds);
        self.seconds_left() < 1.6 * self.config.selfplay.growth * last
    }

    fn is_at_its_end(&self) -> bool {
        self.seconds_left() < STUB_SHARE * self.end
    }

    fn ends_the_run(&self) -> bool {
        self.end == self.schedule.budget.seconds()
    }

    pub fn is_out_of_time(&self) -> bool {
        self.ends_the_run() && self.is_at_its_end()
    }
}

impl Pacer for Pace<'_> {
    fn games_after(&self, played: &[Played]) -> Option<u64> {
        if self.schedule.is_spent(played) {
            return None;
        }
        let planned = games_after(&self.config, played);
        Some(match self.is_last_generation() {
            true => games_to_fill_the_time(&self.config, planned),
            false => planned,
        })
    }

    fn selfplay_deadline(&self) -> Cancel {
        if self.end.is_infinite() {
            return Cancel::new();
        }
        let clock = self.clock.clone();
        let ends = self.selfplay_ends.clone();
        Cancel::new().or_when(move || clock.seconds() >= f64::from_bits(ends.load(Relaxed)))
    }

    fn share_of_work(&self, played: &[Played]) -> f64 {
        self.schedule.share_of_work(&self.config.selfplay, played)
    }

    fn progress(&self, share_of_work: f64) -> f64 {
        share_of_work.max(self.schedule.share_of_time(self.clock.seconds()))
    }

    fn note_played(&self, games: f64, progress: f64) {
        self.with_estimates(|estimates| estimates.untrained_games += games);
        self.reporter.working(progress, Stage::SelfPlay);
    }

    fn note_trained(&self, games: f64, progress: f64) -> ControlFlow<()> {
        self.with_estimates(|estimates| estimates.untrained_games -= games);
        self.reporter.working(progress, Stage::Training);
        if self.seconds_left() > 0.0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn seconds(&self) -> f64 {
        self.clock.seconds()
    }
}
