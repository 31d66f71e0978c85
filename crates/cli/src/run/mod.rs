//! The learning loop: self-play, training and rating, generation after generation, in a folder.
//!
//! `state.safetensors` is the one record of how far a run has come. Whatever was written after it
//! is written again, the same, when the run goes on.

mod config;
mod history;
mod ladder;
mod output;
mod replay;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use inarow_data::solved::Solved;
use inarow_engines::{Blueprint, Registry, read_model};
use inarow_selfplay::{Job, Part, Recipe};
use inarow_support::config::{check_unchanged, to_toml};
use inarow_support::files::{self, Lock};
use inarow_support::{Error, Result, seed, stop};
use inarow_train::{Checkpoint, Learner};

pub use config::Config;
use history::{Generation, History, Schedule};
use ladder::Ladder;
use replay::Window;

use crate::accuracy;

const STATE_FILE: &str = "state.safetensors";
/// In a timed run, rating games stop when they have taken this share of the time so far.
const RATING_SHARE: f64 = 0.12;
const MOST_MEASURED_POSITIONS: usize = 2000;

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

fn checkpoint_path(folder: &Path, generation: u64) -> PathBuf {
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
        if config.minutes == 0.0 && config.generations == 0 {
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
            minutes: 0.0,
            generations: 0,
            init: init.map(|init| init.1).unwrap_or_default(),
            ..config.clone()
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
            // What is kept changes nothing that is learned.
            check_unchanged(
                folder,
                &Config { keep: identity.keep.clone(), ..history.identity.clone() },
                &identity,
            )?;
            checkpoint.restore(&mut learner)?;
        }
        if history.schedules.last().is_none_or(|last| {
            (last.minutes, last.generations) != (config.minutes, config.generations)
        }) {
            let Config { minutes, generations, .. } = config;
            let ran_out_of_time = minutes > 0.0 && 60.0 * minutes <= history.seconds;
            history.schedules.push(Schedule {
                from_generation: history.latest(),
                from_seconds: history.seconds,
                minutes,
                generations,
                ran_out_of_time,
            });
        }
        Checkpoint::save(&state, &learner, &history)?;

        let mut solved = accuracy::own_positions(config.game)?.unwrap_or_default();
        let stride = solved.len().div_ceil(MOST_MEASURED_POSITIONS).max(1);
        solved = solved.into_iter().step_by(stride).collect();
        let (ladder, clock) =
            (Ladder::open(folder, &config, rungs)?, Clock { earlier: history.seconds, started });
        let (command, folder, window) = (command.to_owned(), folder.to_owned(), Window::default());
        Ok(Run {
            config,
            command,
            folder,
            registry,
            learner,
            history,
            window,
            ladder,
            solved,
            clock,
            _lock,
        })
    }

    /// The number of the newest checkpoint.
    pub fn generation(&self) -> u64 {
        self.history.latest()
    }

    fn schedule(&self) -> Schedule {
        self.history.schedules[self.history.schedules.len() - 1].clone()
    }

    pub fn is_finished(&self) -> bool {
        let schedule = self.schedule();
        schedule.ran_out_of_time || (1..=self.generation()).contains(&schedule.generations)
    }

    /// Works on the current rayon pool until the budget is spent.
    pub fn learn(&mut self, listener: impl Fn(Event) + Sync) -> Result<()> {
        if self.history.generations.is_empty() {
            self.commit(Generation::default())?;
        }
        loop {
            let path = checkpoint_path(&self.folder, self.generation());
            if !path.exists() {
                self.write_checkpoint(self.generation())?;
            }
            files::publish(
                &self.folder.join("model.safetensors"),
                files::read(&path, inarow_net::Model::LARGEST_FILE_MB)?,
            )?;
            self.rate(&listener)?;
            self.prune()?;
            listener(Event::Generation(&self.publish()?));
            if self.is_finished() {
                return Ok(());
            }
            self.advance(&listener)?;
        }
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
            to_toml(&Config { init: self.history.identity.init.clone(), ..self.config.clone() })?,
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
    fn advance(&mut self, listener: Listener) -> Result<()> {
        let (schedule, clock, number) = (self.schedule(), self.clock, self.generation() + 1);
        let last = self.history.generations[number as usize - 1].clone();
        let started = clock.now();
        // Time is kept back for the last rating, and the rest is shared as it was last time.
        let end = schedule.end_seconds()
            - (1.5 * last.rating_seconds + 0.05).min(0.1 * schedule.end_seconds());
        let (left, cost) = (end - started, last.selfplay_seconds + last.train_seconds);
        let selfplay_share = if number > 1 { last.selfplay_seconds / cost } else { 0.3 };
        // A generation that would leave only a stub of time takes that too.
        let is_last = left < 1.6 * cost * self.config.selfplay.growth;
        let games = self.config.selfplay.games_in(number) * if is_last { 3 } else { 1 };
        let cut_short = self.play(number, games, started + selfplay_share * left, listener)?;
        let played = self.window.load(&self.folder, &self.config, number)?;
        let selfplay_seconds = clock.now() - started;

        let positions: Vec<_> = self
            .history
            .generations
            .iter()
            .map(|g| g.played.positions)
            .chain([played.positions])
            .collect();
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
        let [from, to] =
            [number - 1, number].map(|done| schedule.share_of_games(&self.config, done));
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
    fn play(&self, number: u64, games: u64, until: f64, listener: Listener) -> Result<bool> {
        let (config, schedule, clock) = (&self.config, self.schedule(), self.clock);
        let engine = checkpoint_engine(
            &self.registry,
            &self.folder,
            config,
            &config.selfplay.search.engine(),
            number - 1,
        )?;
        let mut recipe = Recipe::new(config.game);
        (recipe.seed, recipe.generation) = (config.seed, number);
        (recipe.random_plies, recipe.balance) =
            (config.selfplay.random_plies, config.selfplay.balance);
        (recipe.temperature, recipe.temperature_plies) =
            (config.selfplay.temperature as f32, config.selfplay.temperature_plies);
        let before = schedule.share_of_games(config, number - 1);
        Job::open(&recipe, &engine, games, Part::WHOLE, &shard_folder(&self.folder, number))?.run(
            || {
                listener(Event::Progress(
                    before.max(schedule.share_of_time(clock.now())),
                    "self-play",
                ));
                if clock.now() < until { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        )?;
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
            schedule.share_of_games(&self.config, number).max(schedule.share_of_time(started)),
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
        self.save()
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
