use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use inarow_base::{Cancel, Clock};
use inarow_game::Position;

/// What a match or a manager allows for one move. An engine's own `sims=` or `nodes=` wins over
/// the counts here; a clock always holds.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Limits {
    pub simulations: Option<u32>,
    pub nodes: Option<u64>,
    pub depth: Option<u32>,
    pub move_time: Option<Duration>,
    /// The whole game's allowance, and what remains of it.
    pub game_time: Option<Duration>,
    pub time_left: Option<Duration>,
    /// Added to `time_left` after each move.
    pub increment: Duration,
    /// Cuts a search short. Unlike `move_time`, it is not an allowance to be used up.
    pub longest_time: Option<Duration>,
    pub memory_bytes: Option<u64>,
    /// Asks for every move's score, where that costs extra.
    pub explain: bool,
    /// Asks for the position's value, so that even a forced move is searched. `explain` does too.
    pub wants_value: bool,
    /// Asks for the search's own policy, to train on, so that no separate solver takes its place.
    pub wants_policy: bool,
    /// For one of many quick looks: at most about so many simulations, whatever the engine's options say.
    pub(crate) ceiling: Option<u32>,
    /// Set from another thread to have the move at once.
    pub hurry: Option<Arc<AtomicBool>>,
    /// Ends the search with no move, and [`Error::Interrupted`](inarow_base::Error::Interrupted).
    pub cancel: Cancel,
    /// What all times are measured on.
    pub clock: Clock,
}

/// When a search must end.
#[derive(Debug, Clone, Default)]
pub(crate) struct Deadline {
    started: Duration,
    time: Option<Duration>,
    limits: Limits,
}

impl Limits {
    /// No limit but this handle.
    pub fn cancelled_by(cancel: &Cancel) -> Limits {
        Limits { cancel: cancel.clone(), ..Limits::default() }
    }

    /// The time to spend on this move, given the engine's own `ms=`.
    pub(crate) fn allowance(&self, own: Option<Duration>, position: &Position) -> Option<Duration> {
        [own, self.move_time, self.share_of_clock(position)].into_iter().flatten().min()
    }

    pub(crate) fn share_of_clock(&self, position: &Position) -> Option<Duration> {
        let own_moves_left = (position.rules().cell_count() - position.ply()).div_ceil(2);
        // Games are mostly decided early, so each move takes a fixed share of what is left.
        let share = self.time_left? / (own_moves_left as u32 + 1).min(15);
        // The increment comes only after the move, so it may be spent only as far as it is there.
        Some((share + self.increment).min(self.time_left? / 2))
    }

    pub(crate) fn deadline(&self, allowance: Option<Duration>) -> Deadline {
        let time = allowance.into_iter().chain(self.longest_time).min();
        let started = time.map_or(Duration::ZERO, |_| self.clock.now());
        Deadline { started, time, limits: self.clone() }
    }

    /// The same with a share of each time and count, for one of several searches in a move.
    #[doc(hidden)]
    pub fn share(&self, share: f64, position: &Position) -> Limits {
        let part = |time: Duration| time.mul_f64(share);
        Limits {
            move_time: self.allowance(None, position).map(part),
            longest_time: self.longest_time.map(part),
            nodes: self.nodes.map(|nodes| (nodes as f64 * share).ceil() as u64),
            ..self.clone()
        }
    }

    pub(crate) fn searches_forced_moves(&self) -> bool {
        self.wants_value || self.explain
    }
}

impl Deadline {
    /// 0 without a clock, and 1 or more once the search must end.
    pub fn share_passed(&self) -> f64 {
        let Limits { hurry, cancel, clock, .. } = &self.limits;
        let is_hurried = hurry.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed));
        match self.time {
            _ if is_hurried || cancel.is_cancelled() => 1.0,
            Some(Duration::ZERO) => 1.0,
            Some(time) => clock.since(self.started).div_duration_f64(time),
            None => 0.0,
        }
    }

    /// `None` without a clock.
    pub fn time_left(&self) -> Option<Duration> {
        self.time.map(|time| time.mul_f64((1.0 - self.share_passed()).max(0.0)))
    }

    pub fn passed(&self) -> bool {
        self.share_passed() >= 1.0
    }
}
