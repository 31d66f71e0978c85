//! A run: the loop, and the folder that it keeps its place in.

mod notices;
mod rating;

use std::path::{Path, PathBuf};
use std::time::Duration;

use inarow_base::settings::{Change, to_toml};
use inarow_base::{Cancel, Clock, Error, Result};
use inarow_data::solved::Solved;
use inarow_data::store::{Folder, files};
use inarow_engines::{Blueprint, DEFAULT_CACHE_MB};
use inarow_zero::replay::{Games, Sampler, Window};
use inarow_zero::train::{Backend, Notes, Saved, Trainer};

use crate::accuracy;
use crate::budget::{Budget, milestones};
use crate::checkpoints::{Checkpoint, Checkpoints};
use crate::config::{Config, Machine};
use crate::events::{Event, Reporter, Summary};
use crate::games::shard_folder;
use crate::history::{Generation, History};
use crate::host::Host;
use crate::ladder::{self, Ladder, Standings};
use crate::opening::{self, Resolved};
use crate::output::{Due, Output};
use crate::overlap::Feed;
use crate::pace::Pace;
use crate::pruning::Pruner;
use crate::selfplay::{NewGames, SelfPlayStage};
use crate::training::TrainingStage;

/// A claim on a run's folder.
pub struct Run {
    pub(crate) config: Config,
    command: String,
    kept_settings: Vec<Change>,
    folder: Folder<Saved<History>>,
    /// The trainer's part of this is as of the newest checkpoint.
    pub(crate) saved: Saved<History>,
    trainer: Box<dyn Trainer>,
    pub(crate) checkpoints: Checkpoints,
    window: Window,
    ladder: Ladder,
    solved: Vec<Solved>,
    pruner: Pruner,
    output_due: Due,
    summary: Option<Summary>,
    /// It shows the seconds of all sittings together.
    pub(crate) clock: Clock,
    cancel: Cancel,
}

fn window_after(config: &Config, history: &History) -> Window {
    let positions = history.generations().skip(1).map(|generation| generation.played.positions);
    Window::new(&config.replay, positions)
}

impl Run {
    /// Works on the current rayon pool until the budget is spent.
    pub fn learn(&mut self, listener: impl Fn(Event) + Sync) -> Result<()> {
        let reporter = Reporter::new(&listener);
        let mut outcome = self.rate_and_report(&reporter);
        while outcome.is_ok() && !self.is_finished() {
            outcome = self.learn_generations(&reporter);
        }
        outcome.or_else(|error| self.return_to_newest_checkpoint().and(Err(error)))
    }

    /// The loop. It ends with the budget, or once training has caught up with a generation that
    /// the clock cut short.
    fn learn_generations(&mut self, reporter: &Reporter) -> Result<()> {
        let pace = self.pace();
        let self_play = self.self_play(&pace, reporter);
        std::thread::scope(|scope| -> Result<()> {
            let mut feed = Feed::start(scope, self_play, self.generation())?;
            while !self.is_finished()
                && let Some(games) = feed.next_generation()?
            {
                self.train(games, &pace, reporter)?;
                feed.announce_checkpoint(self.generation());
                self.rate_and_report(reporter)?;
                pace.learn_from(self.history().newest(), self.closing_seconds(pace.end()));
            }
            Ok(())
        })?;
        if !self.is_finished() && self.is_out_of_time(&pace) {
            self.saved.progress.note_that_time_ran_out();
            // Its checkpoint has turned out to be the last.
            self.saved.progress.newest_mut().is_rated = false;
            self.rate_and_report(reporter)?;
        }
        Ok(())
    }

    fn time_limit(&self) -> f64 {
        self.history().schedule().budget.seconds()
    }

    fn is_out_of_time(&self, pace: &Pace) -> bool {
        pace.end() == self.time_limit() && pace.is_out_of_time()
    }

    /// Up to the next milestone.
    pub(crate) fn pace(&self) -> Pace {
        let ends = milestones(self.time_limit(), self.config.milestones);
        let paces = ends.map(|end| {
            let pace = Pace::new(&self.clock, end);
            pace.learn_from(self.history().newest(), self.closing_seconds(end));
            pace
        });
        let mut open =
            paces.filter(|pace| pace.end() == self.time_limit() || !pace.is_out_of_time());
        open.next().expect("the last milestone is the limit")
    }

    fn self_play<'a>(&self, pace: &'a Pace, reporter: &'a Reporter) -> SelfPlayStage<'a> {
        SelfPlayStage {
            config: self.config.clone(),
            checkpoints: self.checkpoints.clone(),
            schedule: self.history().schedule(),
            played: self.history().played(),
            clock: self.clock.clone(),
            cancel: self.cancel.clone(),
            pace,
            reporter,
            was_cut_short: false,
        }
    }

    /// Slides the window over the next generation, trains on it, and saves the new checkpoint.
    pub(crate) fn train(&mut self, new: NewGames, pace: &Pace, reporter: &Reporter) -> Result<()> {
        let played = new.games.played;
        self.window.push(new.games);
        let config = &self.config;
        let read_back = |generation| {
            let shards = shard_folder(self.folder.path(), generation);
            Games::load(&shards, config.game, config.train.value_mix)
        };
        let window = Sampler::new(self.window.buffers(read_back)?, config.train.settled)?;

        let started = self.clock.seconds();
        let history = &self.saved.progress;
        let stage = TrainingStage {
            config,
            schedule: history.schedule(),
            played: &[history.played(), vec![played]].concat(),
            clock: &self.clock,
            cancel: &self.cancel,
            pace,
            reporter,
        };
        let trained = stage.train(self.trainer.as_mut(), &window)?;
        let positions_in_window = window.positions();
        if self.is_out_of_time(pace) {
            self.saved.progress.note_that_time_ran_out();
        }
        let generation = Generation {
            played,
            losses: trained.losses,
            window: positions_in_window,
            rate_factor: trained.rate_factor,
            grown_net: trained.grown_net,
            selfplay_seconds: new.seconds,
            train_seconds: self.clock.seconds() - started,
            ..Generation::default()
        };
        self.commit(self.generation() + 1, generation)
    }

    fn commit(&mut self, number: u64, mut generation: Generation) -> Result<()> {
        self.write_checkpoint(number, self.history().total_games() + generation.played.games)?;
        let state = self.trainer.save()?;
        generation.seconds = self.clock.seconds();
        self.saved.progress.push(generation, self.folder.path())?;
        self.saved.trainer = state;
        self.save()
    }

    fn write_checkpoint(&self, generation: u64, games: u64) -> Result<()> {
        let config = Config { init: self.history().identity.init.clone(), ..self.config.lasting() };
        let notes = Notes::from([
            ("command".to_owned(), self.command.clone()),
            ("config".to_owned(), to_toml(&config)?),
            ("generation".to_owned(), generation.to_string()),
            ("games".to_owned(), games.to_string()),
        ]);
        files::publish(&self.checkpoints.path(generation), self.trainer.checkpoint(&notes)?)
    }

    pub(crate) fn save(&mut self) -> Result<()> {
        self.saved.progress.seconds = self.clock.seconds();
        self.folder.save(&self.saved)
    }

    /// After an error, so that the files tell of all finished work, and `learn` can be called again.
    fn return_to_newest_checkpoint(&mut self) -> Result<()> {
        self.window = window_after(&self.config, self.history());
        // The first error is the one to report, and the next sitting writes these again.
        let _ = self.write_output();
        self.trainer.restore(&self.saved.trainer)
    }

    pub(crate) fn rate_and_report(&mut self, reporter: &Reporter) -> Result<()> {
        let generation = self.generation();
        self.checkpoints.copy_to("model", generation)?;
        let newest = self.checkpoints.load(generation)?;
        let is_new = !self.is_reported();
        if is_new {
            self.rate(&newest, reporter)?;
        }
        let standings = self.ladder.standings(&self.history().played())?;
        if is_new || self.history().best.is_none() {
            self.keep_the_best(&standings)?;
        }
        if self.output_due.is_now(self.history(), self.clock.seconds()) {
            self.write_output_of(&newest, &standings)?;
        }
        self.save()?;
        self.pruner.prune(&self.config, &self.checkpoints, generation, self.window.oldest())?;
        let summary = self.summarise(&standings);
        reporter.rated(self.summary.insert(summary));
        Ok(())
    }

    fn summarise(&self, standings: &Standings) -> Summary {
        let generation = self.generation();
        let newest = self.history().newest();
        Summary {
            generation,
            seconds: newest.seconds,
            games: self.history().total_games(),
            losses: (generation > 0).then_some(newest.losses),
            rating: standings.of(generation).cloned(),
            policy_error: newest.policy_error,
            regression: self.history().best.and_then(|best| standings.regression_from(best)),
        }
    }

    fn write_output(&mut self) -> Result<()> {
        let standings = self.ladder.standings(&self.history().played())?;
        self.write_output_of(&self.checkpoints.load(self.generation())?, &standings)
    }

    fn write_output_of(&mut self, newest: &Checkpoint, standings: &Standings) -> Result<()> {
        let started = self.clock.seconds();
        let best_file = self.checkpoints.path_named("best");
        let best_file = best_file.file_name().unwrap_or_default().display();
        let regression = self.summarise(standings).regression;
        let output = Output {
            config: &self.config,
            history: self.history(),
            ladder: &self.ladder,
            standings,
            newest,
            net: self.trainer.describe(),
            warning: regression
                .map(|regression| format!("{regression} That one is kept as {best_file}.")),
        };
        output.write(self.folder.path())?;
        self.output_due = Due::after_writing(started, self.clock.seconds());
        Ok(())
    }
}

impl Run {
    /// Starts a run in `folder`, or takes up the one that is there. `command` goes into its models.
    pub fn open(
        config: &Config,
        command: &str,
        folder: &Path,
        backend: &dyn Backend,
        host: &Host,
    ) -> Result<Run> {
        let opened_at = host.clock.now();
        // All that can be refused is tried before the folder is touched.
        let Resolved { config, kept, init, identity } =
            opening::resolve(config, Machine::of(host, backend), folder)?;
        let rungs = ladder::prepare_rungs(&config, &host.registry)?;
        let mut start = config.start();
        start.init = init.as_ref();
        let mut trainer = backend.trainer(&start)?;
        let checkpoints = Checkpoints::new(folder, backend.models(&start)?);

        let budget = Budget::of(&config);
        let fresh = Saved { trainer: trainer.save()?, progress: History::new(identity, budget) };
        let claim = Folder::claim(folder)?;
        let mut saved = claim.resume_or_begin(fresh)?;
        trainer.restore(&saved.trainer).map_err(|cause| Error::in_file(folder, cause))?;
        let history = &mut saved.progress;
        history.read_archives(folder)?;
        history.origin = Some(config.origin.clone());
        history.work_towards(budget);
        let earlier = Duration::try_from_secs_f64(history.seconds)
            .map_err(|cause| Error::in_file(folder, cause))?;

        let mut run = Run {
            command: command.to_owned(),
            kept_settings: kept,
            folder: claim,
            trainer,
            checkpoints,
            window: window_after(&config, history),
            clock: host.clock.set_to(earlier + host.clock.since(opened_at)),
            ladder: Ladder::open(folder, config.game, rungs)?,
            solved: accuracy::own_sample(config.game)?,
            pruner: Pruner::default(),
            output_due: Due::default(),
            summary: None,
            cancel: host.cancel.child(),
            config,
            saved,
        };
        if run.history().is_empty() {
            run.commit(0, Generation::default())?;
            return Ok(run);
        }
        if !run.checkpoints.is_kept(run.generation()) {
            run.write_checkpoint(run.generation(), run.history().total_games())?;
        }
        // The budget may be new. The clock is left out, as looking at a run costs it nothing.
        run.folder.save(&run.saved)?;
        Ok(run)
    }

    pub(crate) fn history(&self) -> &History {
        &self.saved.progress
    }

    /// The settings in force: the recorded ones for a run that goes on.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Those of them that a new run would not get, as defaults, presets or the machine have changed.
    pub fn kept_settings(&self) -> &[Change] {
        &self.kept_settings
    }

    /// The number of the newest checkpoint.
    pub fn generation(&self) -> u64 {
        self.history().latest()
    }

    /// Whether the budget is spent.
    pub fn is_finished(&self) -> bool {
        self.history().is_finished()
    }

    /// Whether the newest generation has been rated.
    pub fn is_reported(&self) -> bool {
        self.history().newest().is_rated
    }

    /// What `learn` reported last.
    pub fn summary(&self) -> Option<&Summary> {
        self.summary.as_ref()
    }

    pub fn cancel_handle(&self) -> Cancel {
        self.cancel.clone()
    }

    pub fn model_path(&self) -> PathBuf {
        self.checkpoints.path_named("model")
    }

    /// The best rated checkpoint, once one has been rated.
    pub fn best_model_path(&self) -> Option<PathBuf> {
        self.history().best.map(|_| self.checkpoints.path_named("best"))
    }

    /// The newest checkpoint, as `net:sims=N` would play it.
    pub fn engine(&self, simulations: u32) -> Result<Blueprint> {
        Ok(self.checkpoints.load(self.generation())?.player(simulations, DEFAULT_CACHE_MB))
    }
}
