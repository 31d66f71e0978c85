//! The engines of a match that are built, and not playing.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use inarow_engines::{Blueprint, Engine};

/// Outside programs beyond these are ended, and started again for their next game.
const MOST_WAITING_PROGRAMS: usize = 4;

type Waiting<'a> = VecDeque<(&'a str, Box<dyn Engine>)>;

/// By name, the longest waiting first.
pub(crate) struct Bench<'a> {
    waiting: Mutex<Waiting<'a>>,
    build: fn(&Blueprint) -> Box<dyn Engine>,
}

impl<'a> Bench<'a> {
    pub fn new(is_batched: bool) -> Bench<'a> {
        let build = if is_batched { Blueprint::build_batched } else { Blueprint::build };
        Bench { waiting: Mutex::default(), build }
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting<'a>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take_or_build(&self, blueprint: &Blueprint) -> Box<dyn Engine> {
        let mut waiting = self.waiting();
        let place = waiting.iter().rposition(|(name, _)| *name == blueprint.name());
        let built = place.and_then(|place| waiting.remove(place));
        drop(waiting);
        built.map_or_else(|| (self.build)(blueprint), |(_, engine)| engine)
    }

    pub fn put_back(&self, blueprint: &'a Blueprint, engine: Box<dyn Engine>) {
        let mut waiting = self.waiting();
        waiting.push_back((blueprint.name(), engine));
        let programs = (0..waiting.len()).filter(|&place| waiting[place].1.holds_a_process());
        let one_too_many = programs.rev().nth(MOST_WAITING_PROGRAMS);
        let dismissed = one_too_many.and_then(|place| waiting.remove(place));
        // A program takes a moment to end, for which the other threads need not wait.
        drop(waiting);
        drop(dismissed);
    }
}
