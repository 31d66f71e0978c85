//! The self-play stage: one generation after another, as far as the budget allows.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use inarow_base::{Cancel, Clock, Result};
use inarow_data::SHARD_SUFFIX;
use inarow_data::store::files;
use inarow_zero::replay::{Games, Played};

use crate::budget::Schedule;
use crate::checkpoints::Checkpoints;
use crate::config::Config;
use crate::events::{Reporter, Stage};
use crate::games::{GenerationGames, player_of};
use crate::pace::Pace;

/// A generation that is ready for training.
pub(crate) struct NewGames {
    pub games: Games,
    pub seconds: f64,
}

pub(crate) struct SelfPlayStage<'a> {
    pub config: Config,
    pub checkpoints: Checkpoints,
    pub schedule: Schedule,
    /// Every generation from 0, trained on or not.
    pub played: Vec<Played>,
    pub clock: Clock,
    pub cancel: Cancel,
    pub pace: &'a Pace,
    pub reporter: &'a Reporter<'a>,
    /// Whether the clock has ended a generation. What more fits is known once training has caught up.
    pub was_cut_short: bool,
}

impl SelfPlayStage<'_> {
    fn next_generation(&self) -> u64 {
        self.played.len() as u64
    }

    /// The checkpoint that must be there for the next generation to be played.
    pub fn next_player(&self) -> u64 {
        player_of(self.next_generation(), self.config.selfplay.lag)
    }

    fn games_to_play(&self) -> u64 {
        let planned = self.schedule.budget.next_games(&self.config, &self.played);
        match self.pace.is_last_generation(self.config.selfplay.growth) {
            true => self.schedule.budget.games_to_fill_the_time(planned),
            false => planned,
        }
    }

    /// Plays on the current rayon pool. `None` when the budget allows no more games.
    pub fn play_next(&mut self) -> Result<Option<NewGames>> {
        if self.was_cut_short || self.schedule.is_spent(&self.played) {
            return Ok(None);
        }
        let started = self.clock.seconds();
        let count = self.games_to_play();
        let generation =
            GenerationGames::new(&self.config, &self.checkpoints, &self.played, count)?;
        let share_of_work = self.schedule.share_of_work(&self.config, &self.played);
        let games_seen = AtomicU64::new(0);
        let after_game = || {
            games_seen.fetch_add(1, Relaxed);
            self.pace.note_played(1.0);
            let share_of_time = self.schedule.share_of_time(self.clock.seconds());
            self.reporter.working(share_of_work.max(share_of_time), Stage::SelfPlay);
        };
        let deadline = self.pace.selfplay_deadline();
        for part in generation.unfinished_parts(1)? {
            generation.play(part, &self.cancel, &deadline, after_game)?;
        }
        let is_shard = |name: &str| name.ends_with(SHARD_SUFFIX);
        if files::find(std::slice::from_ref(&generation.folder), &is_shard)?.is_empty() {
            return Ok(None);
        }

        let games = Games::load(&generation.folder, self.config.game, self.config.train.value_mix)?;
        // An earlier sitting, or a cluster, may have played some of them.
        self.pace.note_played(games.played.games as f64 - games_seen.into_inner() as f64);
        self.was_cut_short = games.played.games < count;
        self.played.push(games.played);
        Ok(Some(NewGames { games, seconds: self.clock.seconds() - started }))
    }
}
