//! The rating stage, and the time that it may take.

use inarow_base::{Error, Result};

use super::Run;
use crate::accuracy;
use crate::checkpoints::Checkpoint;
use crate::events::{Reporter, Stage};
use crate::ladder::{Candidate, Standings};

/// In a timed run, rating games stop when they have taken this share of the time so far.
const RATING_SHARE: f64 = 0.09;
/// The most that it keeps back for the final rating, and without rating for its other last steps.
const FINAL_RATING_SHARE: f64 = 0.05;
const CLOSING_SHARE: f64 = 0.02;
const MOST_FINAL_GAMES: f64 = 2000.0;

impl Run {
    pub(super) fn rate(&mut self, newest: &Checkpoint, reporter: &Reporter) -> Result<()> {
        let schedule = self.history().schedule();
        let started = self.clock.seconds();
        let share_of_work = schedule.share_of_work(&self.config, &self.history().played());
        reporter.working(share_of_work.max(schedule.share_of_time(started)), Stage::Rating);

        let bare_policy = newest.player(0, 0);
        let policy_error =
            accuracy::error_rate(&bare_policy, self.config.game, &self.solved, &self.cancel)?;
        if self.config.rating.games > 0.0 {
            self.play_rating_games(newest, started)?;
        }
        let generation = self.saved.progress.newest_mut();
        generation.policy_error = policy_error;
        generation.rating_seconds += self.clock.seconds() - started;
        generation.is_rated = true;
        Ok(())
    }

    fn play_rating_games(&mut self, newest: &Checkpoint, started: f64) -> Result<()> {
        let end = self.time_limit();
        let spent_before = self.rating_seconds();
        let has_time = || {
            let now = self.clock.seconds();
            // The first ratings may borrow from the time to come.
            spent_before + now - started < RATING_SHARE * now.max(end / 4.0)
        };
        let clock = self.clock.clone();
        let at_the_end = self.cancel.or_when(move || end.is_finite() && clock.seconds() >= end);
        let candidate = Candidate {
            config: &self.config,
            checkpoints: &self.checkpoints,
            checkpoint: newest,
            cancel: &at_the_end,
        };
        let outcome = match self.is_finished() {
            true => self.ladder.rate_finally(&candidate, self.final_rating_games()),
            false => self.ladder.rate(&candidate, has_time),
        };
        match outcome {
            Err(Error::Interrupted) => self.cancel.check(),
            other => other,
        }
    }

    /// About half as many as all before them, or else all that fit the time which was kept back.
    fn final_rating_games(&self) -> f64 {
        let by_count = self.config.rating.games * self.history().total_games() as f64 / 2.0;
        let is_by_the_clock = self.history().schedule().ran_out_of_time;
        if is_by_the_clock { MOST_FINAL_GAMES } else { by_count.min(MOST_FINAL_GAMES) }
    }

    pub(super) fn keep_the_best(&mut self, standings: &Standings) -> Result<()> {
        let before = self.history().best;
        let is_at_hand =
            |generation| Some(generation) == before || self.checkpoints.is_kept(generation);
        let best = standings.best(is_at_hand).or(before);
        if let Some(generation) = best.filter(|_| best != before) {
            self.checkpoints.copy_to("best", generation)?;
        }
        self.saved.progress.best = best;
        Ok(())
    }

    fn rating_seconds(&self) -> f64 {
        self.history().generations().map(|generation| generation.rating_seconds).sum()
    }

    /// What must be kept back before `end` for the last rating and the report.
    pub(super) fn closing_seconds(&self, end: f64) -> f64 {
        let usual = 1.5 * self.history().newest().rating_seconds + 0.05;
        if end < self.time_limit() {
            return 0.0;
        } else if self.config.rating.games == 0.0 {
            return usual.min(CLOSING_SHARE * end);
        }
        // The final rating gets as much time as all before it, unless its games take less.
        let games_so_far = 2.0 * self.ladder.ledger.pairs().len().max(1) as f64;
        let final_rating = self.rating_seconds() * (MOST_FINAL_GAMES / games_so_far).min(1.0);
        usual.max(final_rating).min(FINAL_RATING_SHARE * end)
    }
}
