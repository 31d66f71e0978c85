//! A run as rounds of cluster jobs.
//!
//! Without a lag, a round plays a generation and then trains on it. With one, it plays one
//! generation while it trains on the one before. The games and the models are a local run's.

use std::path::Path;
use std::time::Duration;

use crate::slurm::Round;
use inarow_base::{Cancel, Error, Result};
use inarow_zero::train::Backend;

use crate::events::{Event, Reporter};
use crate::generation_size::games_after;
use crate::history::{History, Waiting};
use crate::host::Host;
use crate::run::{Run, method_of, pace_of};
use inarow_zero::{Checkpoints, GenerationGames, Method, NewGames, player_of, read_back};

/// The first generation that is neither trained on nor waiting, if it can be played now. Training
/// moves a generation from the second kind to the first, so it never changes which one this is.
fn next_games<'a>(
    history: &History,
    method: &Method,
    checkpoints: &'a Checkpoints,
) -> Result<Option<GenerationGames<'a>>> {
    let config = &history.record.config;
    let played = history.played_and_waiting();
    let generation = played.len() as u64;
    let has_player = player_of(generation, config.selfplay.lag) <= history.latest();
    if !has_player || history.schedule().is_spent(&played) {
        return Ok(None);
    }
    GenerationGames::new(method, checkpoints, &played, games_after(config, &played)).map(Some)
}

/// One task of a round. It needs no claim on the run. `backend` is told whether the games are
/// batched, as only those need a device.
pub fn play_part<B: Backend>(
    folder: &Path,
    index: u64,
    backend: impl FnOnce(bool) -> Result<B>,
    host: &Host,
) -> Result<()> {
    let history = History::peek(folder)?.ok_or_else(|| Error::in_file(folder, "holds no run"))?;
    let config = &history.record.config;
    let backend = backend(config.selfplay.batch > 0)?;
    let method = method_of(&history.record, folder, &backend, &host.registry)?;
    let models = backend.models(&config.start())?;
    let checkpoints = Checkpoints::new(folder, models, history.checkpoint_hashes());
    let Some(games) = next_games(&history, &method, &checkpoints)? else { return Ok(()) };
    games.play_part(index, &host.cancel, &Cancel::new(), || ())
}

/// For the jobs that hold the run's folder.
pub struct OnCluster<'a>(pub &'a mut Run);

impl OnCluster<'_> {
    fn overlaps(&self) -> bool {
        self.0.config().selfplay.lag > 0
    }

    /// Puts finished generations among those that wait, and returns the next one's unfinished parts.
    fn collect_games(&mut self, seconds: f64) -> Result<Vec<u64>> {
        let run = &mut *self.0;
        while let Some(games) =
            next_games(run.history(), &run.learning.method, &run.learning.checkpoints)?
        {
            let unfinished = games.unfinished_parts(run.config().slurm.tasks)?;
            if !unfinished.is_empty() {
                return Ok(unfinished);
            }
            let played = games.load(&run.learning.method)?.played;
            run.folder.saved.progress.waiting.push(Waiting { played, seconds });
            run.folder.save()?;
        }
        Ok(Vec::new())
    }

    /// The work that is missing, if any is. The round before it took `seconds`.
    pub fn next_round(&mut self, seconds: f64) -> Result<Option<Round>> {
        let trained = self.0.generation();
        if self.0.is_finished() {
            let last_rating = Round::gathering_after(format!("generation {trained}"), Vec::new());
            return Ok((!self.0.is_reported()).then_some(last_rating));
        }
        let tasks = self.collect_games(seconds)?;
        let mut round = Round::gathering_after(format!("generation {}", trained + 1), tasks);
        let waiting = self.0.history().waiting.len() as u64;
        if self.overlaps() {
            round.gather_waits = false;
            round.gathers = waiting > 0 || !self.0.is_reported();
            round.name = match waiting {
                0 => format!("the games of generation {}", trained + 1),
                _ if round.tasks.is_empty() => round.name,
                _ => format!("{}, and the games of {}", round.name, trained + 1 + waiting),
            };
        }
        Ok(Some(round))
    }

    /// Rates what is unrated, and trains on one generation if its games are there. Returns whether
    /// they were. The round began `seconds` ago.
    pub fn gather(&mut self, seconds: f64, listener: impl Fn(Event) + Sync) -> Result<bool> {
        let reporter = Reporter::new(&listener);
        self.0.folder.rate_and_report(&reporter)?;
        if !self.overlaps() {
            // Its tasks have ended, so their games can be looked at.
            self.collect_games(seconds)?;
        }
        let run = &mut *self.0;
        let waiting = run.history().waiting.first().copied().filter(|_| !run.is_finished());
        let Some(waiting) = waiting else { return Ok(run.is_finished()) };

        let mut seconds_elsewhere = seconds;
        if run.config().selfplay.lag > 0 {
            // The last round lasted until its games were played, and its training is counted already.
            let newest = run.history().newest();
            seconds_elsewhere +=
                (waiting.seconds - newest.train_seconds - newest.rating_seconds).max(0.0);
        }
        let Run { learning, folder, .. } = run;
        let clock = &mut folder.clock;
        *clock = clock.set_to(clock.now() + Duration::from_secs_f64(seconds_elsewhere));

        let played = [&learning.played[..], &[waiting.played]].concat();
        let games = read_back(&learning.method, &learning.checkpoints, &played, &learning.cancel)?;
        let new = NewGames { games, seconds: waiting.seconds };
        let learned = learning.learn_from(new, &pace_of(folder, &reporter))?;
        folder.add_generation(learning.trainer.as_ref(), learned)?;
        folder.rate_and_report(&reporter)?;
        Ok(true)
    }
}
