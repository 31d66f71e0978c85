//! The rating stage, and the time that it may take.

use inarow_base::{Cancel, Clock, Error, Result};
use inarow_zero::{Checkpoint, Checkpoints};

use crate::accuracy::{self, Question};
use crate::effort::Effort;
use crate::history::History;
use crate::ladder::{Candidate, Ladder};

/// In a timed run, rating games stop when they have taken this share of the time so far.
const RATING_SHARE: f64 = 0.09;
/// The most that it keeps back for the final rating, and without rating for its other last steps.
const FINAL_RATING_SHARE: f64 = 0.05;
const CLOSING_SHARE: f64 = 0.02;
const MOST_FINAL_GAMES: f64 = 2000.0;

pub(super) struct Rater {
    pub ladder: Ladder,
    pub solved: Vec<Question>,
    pub checkpoints: Checkpoints,
    pub cancel: Cancel,
}

impl Rater {
    /// Measures the `newest` checkpoint, and notes that in the history.
    pub fn rate(
        &mut self,
        newest: &Checkpoint,
        history: &mut History,
        clock: &Clock,
    ) -> Result<()> {
        let started = clock.seconds();
        let config = &history.record.config;
        let bare_policy = history.record.players.checkpoint(newest, Effort::BARE_POLICY, 0);
        let policy_error =
            accuracy::error_rate(&bare_policy, config.game, &self.solved, &self.cancel)?;
        if config.rating.games > 0.0 {
            self.play_games(newest, history, clock, started)?;
        }
        let generation = history.newest_mut();
        generation.policy_error = policy_error;
        generation.rating_seconds += clock.seconds() - started;
        generation.is_rated = true;
        Ok(())
    }

    fn play_games(
        &mut self,
        newest: &Checkpoint,
        history: &History,
        clock: &Clock,
        started: f64,
    ) -> Result<()> {
        let end = history.schedule().budget.seconds();
        let spent_before = rating_seconds(history);
        let has_time = || {
            let now = clock.seconds();
            // The first ratings may borrow from the time to come.
            spent_before + now - started < RATING_SHARE * now.max(end / 4.0)
        };
        let clock = clock.clone();
        let at_the_end = self.cancel.or_when(move || end.is_finite() && clock.seconds() >= end);
        let candidate = Candidate {
            config: &history.record.config,
            players: &history.record.players,
            checkpoints: &self.checkpoints,
            checkpoint: newest,
            cancel: &at_the_end,
        };
        let outcome = match history.is_finished() {
            true => self.ladder.rate_finally(&candidate, final_games(history)),
            false => self.ladder.rate(&candidate, has_time),
        };
        match outcome {
            Err(Error::Interrupted) => self.cancel.check(),
            other => other,
        }
    }

    pub fn games(&self) -> usize {
        2 * self.ladder.ledger.pairs().len()
    }
}

/// About half as many as all before them, or else all that fit the time which was kept back.
fn final_games(history: &History) -> f64 {
    let by_count = history.record.config.rating.games * history.total_games() as f64 / 2.0;
    let is_by_the_clock = history.schedule().ran_out_of_time;
    if is_by_the_clock { MOST_FINAL_GAMES } else { by_count.min(MOST_FINAL_GAMES) }
}

fn rating_seconds(history: &History) -> f64 {
    history.generations().map(|generation| generation.rating_seconds).sum()
}

/// What must be kept back before the time limit for the last rating and the report.
pub(super) fn closing_seconds(history: &History, rating_games: usize) -> f64 {
    let limit = history.schedule().budget.seconds();
    let usual = 1.5 * history.newest().rating_seconds + 0.05;
    if history.record.config.rating.games == 0.0 {
        return usual.min(CLOSING_SHARE * limit);
    }
    // The final rating gets as much time as all before it, unless its games take less.
    let share_of_time_so_far = (MOST_FINAL_GAMES / rating_games.max(2) as f64).min(1.0);
    let final_rating = rating_seconds(history) * share_of_time_so_far;
    usual.max(final_rating).min(FINAL_RATING_SHARE * limit)
}
