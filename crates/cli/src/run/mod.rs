//! The learning loop: self-play, training and rating, generation after generation, in a folder.
//!
//! `state.safetensors` is the one record of how far a run has come. Whatever was written after it
//! is written again, the same, when the run goes on.

mod config;
mod games;
mod history;
mod ladder;
mod output;
mod replay;
mod schedule;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use inarow_data::solved::Solved;
use inarow_engines::{Blueprint, Registry, read_model};

use inarow_support::config::{check_unchanged, to_toml};
use inarow_support::files::{self, Lock};
use inarow_support::{Error, Result, seed, stop};
use inarow_train::{Checkpoint, Device, Learner};

pub use config::Config;
#[doc(hidden)]
pub use games::NextGames;
use history::{Generation, History};
use ladder::Ladder;
use replay::Window;
use schedule::{Budget, Schedule};

use crate::accuracy;

const STATE_FILE: &str = "state.safetensors";
/// In a timed run, rating games stop when they have taken this share of the time so far.
const RATING_SHARE: f64 = 0.12;

/// What a run reports as it goes.
#[non_exhaustive]
pub enum Event<'a> {
    /// The share of the schedule that has passed, and the stage under way.
    Progress(f64, &'a str),
    /// A line about the generation that has just been rated.
    Generation(&'a str),
}

type Listener<'a> = &'a (dyn Fn(Event) + Sync);

/// A claim on a run's folder.
pub struct Run {
    config: Config,
    command: String,
    folder: PathBuf,
    registry: Registry,
    learner: Learner,
    device: Device,
    history: History,
    window: Window,
    ladder: Ladder,
    solved: Vec<Solved>,
    clock: Clock,
    _lock: Lock,
}

/// The seconds of all sittings together.
#[derive(Clone, Copy)]
struct Clock {
    earlier: f64,
    started: Instant,
}

impl Clock {
    fn now(self) -> f64 {
        self.earlier + self.started.elapsed().as_secs_f64()
    }
}

fn checkpoint_name(generation: u64) -> String {
    format!("gen-{generation:04}")
}

#[doc(hidden)]
pub fn checkpoint_path(folder: &Path, generation: u64) -> PathBuf {
    folder.join("checkpoints").join(checkpoint_name(generation) + ".safetensors")
}

fn shard_folder(folder: &Path, generation: u64) -> PathBuf {
    folder.join("shards").join(checkpoint_name(generation))
}

/// The path stays out of the engine's description, so that a run's games do not depend on its place.
fn checkpoint_engine(
    registry: &Registry,
    folder: &Path,
    config: &Config,
    text: &str,
    generation: u64,
) -> Result<Blueprint> {
    registry.prepare_with(
        text,
        &[("model", &checkpoint_path(folder, generation).to_string_lossy())],
        config.game,
    )
}

impl Run {
    /// Starts a run in `folder`, or takes up the one that is there. `command` goes into its models.
    pub fn open(config: &Config, command: &str, folder: &Path) -> Result<Run> {
        let (started, registry) = (Instant::now(), crate::registry());
        config.check().map_err(Error::Usage)?;
        if config.budget() == Budget::default() {
            return Err(Error::usage("a run needs a limit above zero: --minutes or --generations"));
        }
        let rungs = ladder::prepare_rungs(config, &registry)?;
        let init =
            (!config.init.is_empty()).then(|| read_model(Path::new(&config.init))).transpose()?;
        let config = Config {
            net: init.as_ref().map_or(config.net, |init| init.0.architecture()),
            ..config.clone()
        };
        let mut learner = match &init {
            Some((model, _)) => Learner::from_model(config.game, model, &config.train)?,
            None => Learner::new(config.game, config.net, &config.train, config.seed)?,
        };
        let identity = Config {
            init: init.map(|init| init.1).unwrap_or_default(),
            ..config.lasting().with_budget(Some(0.0), None)?
        };

        files::check_owned(folder, STATE_FILE, "a run")?;
        let _lock = Lock::take(&folder.join(".lock"), folder)?;
        let state = folder.join(STATE_FILE);
        let mut history = History {
            identity: identity.clone(),
            schedules: Vec::new(),
            generations: Vec::new(),
            seconds: 0.0,
        };
        if let Some(checkpoint) = Checkpoint::load(&state)? {
            history = checkpoint.progress()?;
            check_unchanged(folder, &history.identity, &identity)?;
            checkpoint.restore(&mut learner)?;
        }
        let budget = config.budget();
        if history.schedules.last().is_none_or(|last| last.budget != budget) {
            let ran_out_of_time = budget.minutes > 0.0 && 60.0 * budget.minutes <= history.seconds;
            history.schedules.push(Schedule {
                from_generation: history.latest(),
                from_seconds: history.seconds,
                budget,
                ran_out_of_time,
            });
        }
        Checkpoint::save(&state, &learner, &history)?;

        let solved = accuracy::own_sample(config.game)?;
        let (ladder, clock) =
            (Ladder::open(folder, &config, rungs)?, Clock { earlier: history.seconds, started });
        let (command, folder, window) = (command.to_owned(), folder.to_owned(), Window::default());
        let mut run = Run {
            config,
            command,
            folder,
            registry,
            learner,
            device: Device::CPU,
            history,
            window,
            ladder,
            solved,
            clock,
            _lock,
        };
        if run.history.generations.is_empty() {
            run.commit(Generation::default())?;
        } else if !checkpoint_path(&run.folder, run.generation()).exists() {
            run.write_checkpoint(run.generation())?;
        }
        Ok(run)
    }

    /// The number of the newest checkpoint.
    pub fn generation(&self) -> u64 {
        self.history.latest()
    }

    fn schedule(&self) -> Schedule {
        self.history.schedules[self.history.schedules.len() - 1]
    }

    /// Whether the budget is spent.
    pub fn is_finished(&self) -> bool {
        self.schedule().is_spent(&self.history.played())
    }

    /// Whether the newest generation has been rated, and the files for people tell of it.
    #[doc(hidden)]
    pub fn is_reported(&self) -> bool {
        self.history.generations.last().is_some_and(|generation| generation.is_rated)
    }

    /// For training and for batched self-play. A run opens on the CPU.
    pub fn move_to(&mut self, device: Device) {
        self.learner.move_to(device);
        self.device = device;
    }

    /// Works on the current rayon pool until the budget is spent.
    pub fn learn(&mut self, listener: impl Fn(Event) + Sync) -> Result<()> {
        self.report_generation(&listener)?;
        while !self.is_finished() {
            self.advance(0.0, &listener)?;
            self.report_generation(&listener)?;
        }
        Ok(())
    }

    /// Learns one generation at most, for whose `NextGames` others have spent `seconds`.
    #[doc(hidden)]
    pub fn learn_once(&mut self, seconds: f64, listener: impl Fn(Event) + Sync) -> Result<()> {
        self.report_generation(&listener)?;
        if self.is_finished() {
            return Ok(());
        }
        self.clock.earlier += seconds;
        self.advance(seconds, &listener)?;
        self.report_generation(&listener)
    }

    fn report_generation(&mut self, listener: Listener) -> Result<()> {
        let path = checkpoint_path(&self.folder, self.generation());
        files::publish(
            &self.folder.join("model.safetensors"),
            files::read(&path, inarow_net::Model::LARGEST_FILE_MB)?,
        )?;
        self.rate(listener)?;
        self.prune()?;
        listener(Event::Generation(&self.publish()?));
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        self.history.seconds = self.clock.now();
        Checkpoint::save(&self.folder.join(STATE_FILE), &self.learner, &self.history)
    }

    fn write_checkpoint(&self, generation: u64) -> Result<()> {
        let mut model = self.learner.model()?;
        model.set_note("command", &self.command);
        model.set_note(
            "config",
            to_toml(&Config { init: self.history.identity.init.clone(), ..self.config.lasting() })?,
        );
        model.set_note("generation", generation);
        model.set_note("games", self.history.total(|generation| generation.played.games as f64));
        files::publish(&checkpoint_path(&self.folder, generation), model.to_bytes())
    }

    fn commit(&mut self, generation: Generation) -> Result<()> {
        self.history.generations.push(Generation { seconds: self.clock.now(), ..generation });
        self.write_checkpoint(self.generation())?;
        self.save()
    }

    /// Plays and trains one generation.
    fn advance(&mut self, seconds_elsewhere: f64, listener: Listener) -> Result<()> {
        let (schedule, clock, number) = (self.schedule(), self.clock, self.generation() + 1);
        let last = self.history.generations[number as usize - 1].clone();
        let started = clock.now() - seconds_elsewhere;
        // Time is kept back for the last rating, and the rest is shared as it was last time.
        let end = schedule.end_seconds()
            - (1.5 * last.rating_seconds + 0.05).min(0.1 * schedule.end_seconds());
        let (left, cost) = (end - started, last.selfplay_seconds + last.train_seconds);
        let selfplay_share = if number > 1 { last.selfplay_seconds / cost } else { 0.3 };
        // A generation that would leave only a stub of time takes that too.
        let is_last = left < 1.6 * cost * self.config.selfplay.growth;
        let mut games = NextGames::new(&self.folder, &self.history)?;
        if is_last {
            games.count = schedule.games_to_fill_the_time(games.count);
        }
        let cut_short = self.play(&games, started + selfplay_share * left, listener)?;
        let played = self.window.load(&self.folder, &self.config, number)?;
        let selfplay_seconds = clock.now() - started;

        let all_played = [self.history.played(), vec![played]].concat();
        let positions: Vec<_> = all_played.iter().map(|played| played.positions).collect();
        let pools = self.window.slide(&self.folder, &self.config, &positions)?;
        let steps = (self.config.replay.uses * played.positions as f64
            / self.config.train.batch as f64)
            .ceil() as u64;
        let mut generation = Generation {
            played,
            selfplay_seconds,
            window: pools.iter().map(|pool| pool.len() as u64).sum(),
            ..Generation::default()
        };
        let [from, to] = [number - 1, number]
            .map(|done| schedule.share_of_work(&self.config, &all_played[..=done as usize]));
        for step in (0..steps).take_while(|&step| step == 0 || clock.now() < end) {
            stop::check()?;
            let progress = (from + (to - from) * step as f64 / steps as f64)
                .max(schedule.share_of_time(clock.now()));
            generation.losses += self.learner.step_on_sample(
                &pools,
                progress,
                &mut seed::stream("run step", &[self.config.seed, number, step]),
            )?;
            generation.rate_factor = self.config.train.rate_factor(progress);
            listener(Event::Progress(progress, "training"));
        }
        generation.train_seconds = clock.now() - started - selfplay_seconds;
        if let Some(schedule) = self.history.schedules.last_mut() {
            schedule.ran_out_of_time = cut_short || clock.now() >= end;
        }
        self.commit(generation)
    }

    /// Returns whether the clock reached `until`.
    fn play(&self, games: &NextGames, until: f64, listener: Listener) -> Result<bool> {
        let (schedule, clock) = (self.schedule(), self.clock);
        let before = schedule.share_of_work(&self.config, &self.history.played());
        for part in games.unfinished_parts(1)? {
            games.play(part, 1, self.device, || {
                listener(Event::Progress(
                    before.max(schedule.share_of_time(clock.now())),
                    "self-play",
                ));
                if clock.now() < until { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        }
        Ok(clock.now() >= until)
    }

    fn rate(&mut self, listener: Listener) -> Result<()> {
        let (number, schedule, clock) = (self.generation(), self.schedule(), self.clock);
        if self.history.generations[number as usize].is_rated {
            return Ok(());
        }
        let (started, spent) =
            (clock.now(), self.history.total(|generation| generation.rating_seconds));
        listener(Event::Progress(
            schedule
                .share_of_work(&self.config, &self.history.played())
                .max(schedule.share_of_time(started)),
            "rating",
        ));
        let mut policy_error = None;
        if !self.solved.is_empty() {
            let bare = checkpoint_engine(
                &self.registry,
                &self.folder,
                &self.config,
                "net:sims=0,cache=0",
                number,
            )?;
            policy_error = Some(
                accuracy::count_errors(&bare, self.config.game, &self.solved, 0, || ())? as f64
                    / self.solved.len() as f64,
            );
        }
        if self.config.rating.games > 0.0 {
            let end = schedule.end_seconds();
            // The first ratings may borrow from the time to come.
            let allowed = || RATING_SHARE * clock.now().max(end / 10.0);
            let has_time = || spent + clock.now() - started < allowed() && clock.now() < end;
            self.ladder.rate(
                &self.config,
                &self.registry,
                number,
                self.config.selfplay.games_in(number),
                has_time,
            )?;
        }
        let generation = &mut self.history.generations[number as usize];
        (generation.policy_error, generation.rating_seconds, generation.is_rated) =
            (policy_error, clock.now() - started, true);
        Ok(())
    }

    fn prune(&self) -> Result<()> {
        let keep = &self.config.keep;
        let mut unwanted = (0..self.generation().saturating_sub(1))
            .filter(|number| !number.is_multiple_of(keep.checkpoints_every));
        unwanted.try_for_each(|number| files::remove(&checkpoint_path(&self.folder, number)))?;
        if keep.old_shards {
            return Ok(());
        }
        let positions: Vec<_> =
            self.history.generations.iter().map(|generation| generation.played.positions).collect();
        (1..replay::oldest(&self.config, &positions))
            .try_for_each(|number| files::remove(&shard_folder(&self.folder, number)))
    }
}
