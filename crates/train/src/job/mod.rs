//! Training on a dataset, in epochs, with validation and exact resume.

mod index;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use inarow_data::Dataset;
use inarow_net::{Architecture, Model};
use inarow_support::config::{check_unchanged, to_toml, within};
use inarow_support::files::{self, Lock};
use inarow_support::table::Table;
use inarow_support::{Error, Result, seed, stop};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::{Checkpoint, Device, Learner, Losses, Pool, Settings, tensorboard};
use index::Index;

const SAVE_EVERY: Duration = Duration::from_secs(10);
const STATE_FILE: &str = "state.safetensors";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Config {
    pub seed: u64,
    pub epochs: u64,
    /// The share of games held out.
    pub validation: f64,
    /// Training stops after this many epochs without a better validation loss; 0 never does.
    pub patience: u64,
    /// The most megabytes of positions in memory at once.
    pub memory_mb: usize,
    pub net: Architecture,
    pub train: Settings,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            seed: 0,
            epochs: 5,
            validation: 0.05,
            patience: 3,
            memory_mb: 256,
            net: Architecture::default(),
            train: Settings::default(),
        }
    }
}

impl Config {
    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        within("epochs", self.epochs, 1..=100_000)?;
        within("validation", self.validation, 0.0..=0.9)?;
        within("memory_mb", self.memory_mb, 1..=16_384)?;
        self.net.check().and(self.train.check())
    }
}

/// What must stay the same for training to go on.
#[derive(Clone, Serialize, Deserialize)]
struct Identity {
    #[serde(flatten)]
    config: Config,
    data: String,
    init: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Epoch {
    pub number: u64,
    pub steps: u64,
    /// Since training began.
    pub seconds: f64,
    pub samples_per_second: f64,
    pub training: Losses,
    pub validation: Losses,
    /// Whether this epoch's model was the best so far, and so was written.
    pub kept: bool,
}

#[derive(Serialize, Deserialize)]
struct Progress {
    identity: Identity,
    /// Each schedule's first and last epoch, the first possibly a fraction.
    schedules: Vec<(f64, u64)>,
    epochs: Vec<Epoch>,
    /// The place within the epoch under way.
    load: usize,
    batch: usize,
    losses: Losses,
    seconds: f64,
    epoch_seconds: f64,
}

/// What a job reports as it goes.
#[non_exhaustive]
pub enum Event<'a> {
    /// Training samples done, and planned in all.
    Samples(u64, u64),
    Epoch(&'a Epoch),
}

/// A claim on a model's training folder.
pub struct Job {
    config: Config,
    index: Index,
    learner: Learner,
    progress: Progress,
    out: PathBuf,
    folder: PathBuf,
    clock: Instant,
    _lock: Lock,
}

impl Job {
    /// Where the metrics and the checkpoint of the model `out` go.
    pub fn folder_of(out: &Path) -> PathBuf {
        out.with_extension("train")
    }

    /// Checks the data, and takes up any earlier work on `out`. With `init`, a model and its
    /// fingerprint, the net has that model's shape. `on_damage` gets each shard that cannot be
    /// read: `Ok` skips it.
    pub fn open(
        dataset: &Dataset,
        config: &Config,
        init: Option<(Model, String)>,
        out: &Path,
        mut on_damage: impl FnMut(Error) -> Result<()>,
    ) -> Result<Job> {
        config.check().map_err(Error::Usage)?;
        let folder = Job::folder_of(out);
        let state = folder.join(STATE_FILE);
        if folder == out || (out.exists() && !state.exists()) {
            return Err(Error::failed(format!(
                "{} is not a model that this training wrote; choose a new file name",
                out.display()
            )));
        }
        files::check_owned(&folder, STATE_FILE, "a training folder")?;
        let index = Index::build(dataset, config, &mut on_damage)?;
        let mut learner = match &init {
            Some((model, _)) => Learner::from_model(index.rules, model, &config.train)?,
            None => Learner::new(index.rules, config.net, &config.train, config.seed)?,
        };
        let _lock = Lock::take(&folder.join(".lock"), out)?;
        let config = Config { net: learner.layout.architecture, ..config.clone() };
        let identity = Identity {
            config: Config { epochs: 1, patience: 0, ..config.clone() },
            data: index.fingerprint.clone(),
            init: init.map(|(_, fingerprint)| fingerprint).unwrap_or_default(),
        };
        let progress = match Checkpoint::load(&state)? {
            Some(checkpoint) => {
                let progress: Progress = checkpoint.progress()?;
                check_unchanged(out, &progress.identity, &identity)?;
                checkpoint.restore(&mut learner)?;
                progress
            }
            None => Progress {
                identity,
                schedules: Vec::new(),
                epochs: Vec::new(),
                load: 0,
                batch: 0,
                losses: Losses::default(),
                seconds: 0.0,
                epoch_seconds: 0.0,
            },
        };
        let mut job = Job {
            config,
            index,
            learner,
            progress,
            out: out.to_owned(),
            folder,
            clock: Instant::now(),
            _lock,
        };
        if job.progress.schedules.last().map(|schedule| schedule.1) != Some(job.config.epochs)
            && !job.is_finished()
        {
            job.progress.schedules.push((job.epochs_done(), job.config.epochs));
        }
        Ok(job)
    }

    /// A job starts on the CPU, and may go on on any device.
    pub fn move_to(&mut self, device: Device) {
        self.learner.move_to(device);
    }

    /// The training and the validation positions.
    pub fn positions(&self) -> (u64, u64) {
        (self.index.training_positions, self.index.validation_positions)
    }

    pub fn epochs(&self) -> &[Epoch] {
        &self.progress.epochs
    }

    pub fn steps(&self) -> u64 {
        self.learner.steps()
    }

    fn epochs_done(&self) -> f64 {
        self.epochs().len() as f64
            + self.progress.losses.samples() as f64 / self.index.training_positions as f64
    }

    /// Whether the validation loss has failed to improve for `patience` epochs.
    pub fn ran_out_of_patience(&self) -> bool {
        let since_best = self.epochs().iter().rev().take_while(|epoch| !epoch.kept).count();
        self.config.patience > 0 && since_best as u64 >= self.config.patience
    }

    pub fn is_finished(&self) -> bool {
        self.epochs().len() as u64 >= self.config.epochs || self.ran_out_of_patience()
    }

    /// Trains to the end. When interrupted, it saves its place first.
    pub fn run(&mut self, mut report: impl FnMut(Event)) -> Result<()> {
        self.save()?;
        self.write_metrics()?;
        let mut pool = Pool::default();
        while !self.is_finished() {
            match self.run_epoch(&mut pool, &mut report) {
                Err(Error::Interrupted) => return self.save().and(Err(Error::Interrupted)),
                other => other?,
            }
            self.epochs().last().into_iter().for_each(|epoch| report(Event::Epoch(epoch)));
        }
        // The averaged weights of the last epoch are still at hand if the model was deleted.
        match self.epochs().last() {
            _ if self.out.exists() => Ok(()),
            Some(last) if last.kept => self.publish_model(last.number),
            _ => Err(Error::failed(format!(
                "{} is gone; remove {} to train again",
                self.out.display(),
                self.folder.display()
            ))),
        }
    }

    fn run_epoch(&mut self, pool: &mut Pool, report: &mut dyn FnMut(Event)) -> Result<()> {
        let (seed, epoch) = (self.config.seed, self.epochs().len() as u64);
        let loads = self.index.loads(&self.config, epoch);
        let (from, until) =
            self.progress.schedules.last().copied().unwrap_or((0.0, self.config.epochs));
        while let Some(load) = loads.get(self.progress.load) {
            self.index.fill(pool, load, false, &self.config)?;
            let mut order: Vec<_> = (0..pool.len()).collect();
            order
                .shuffle(&mut seed::stream("positions", &[seed, epoch, self.progress.load as u64]));
            // Batches of equal size, so that no small one is left over.
            let batches = order.len().div_ceil(self.config.train.batch);
            for batch in self.progress.batch..batches {
                stop::check()?;
                let indices =
                    &order[batch * order.len() / batches..(batch + 1) * order.len() / batches];
                let positions: Vec<_> = indices.iter().map(|&index| (&*pool, index)).collect();
                let place = (self.epochs_done() - from) / (until as f64 - from);
                let rng = &mut seed::stream("step", &[seed, self.learner.steps()]);
                self.progress.losses += self.learner.step(&positions, place, rng)?;
                self.progress.batch += 1;
                let each = self.index.training_positions;
                report(Event::Samples(epoch * each + self.progress.losses.samples(), until * each));
                if self.clock.elapsed() > SAVE_EVERY {
                    self.save()?;
                }
            }
            (self.progress.load, self.progress.batch) = (self.progress.load + 1, 0);
        }
        self.read_clock();
        let training_seconds = self.progress.epoch_seconds;
        let mut validation = Losses::default();
        for load in loads.iter().filter(|_| self.index.validation_positions > 0) {
            self.index.fill(pool, load, true, &self.config)?;
            validation += self.learner.validate(pool);
        }
        self.finish_epoch(validation, training_seconds)
    }

    fn finish_epoch(&mut self, validation: Losses, training_seconds: f64) -> Result<()> {
        let loss =
            |losses: &Losses| losses.policy() + self.config.train.value_weight * losses.value();
        if !loss(&validation).is_finite() {
            return Err(self.learner.diverged());
        }
        let is_best =
            self.epochs().iter().all(|earlier| loss(&validation) < loss(&earlier.validation));
        let (number, kept) = (self.epochs().len() as u64 + 1, is_best || validation.samples() == 0);
        if kept {
            self.publish_model(number)?;
        }
        self.read_clock();
        let training = std::mem::take(&mut self.progress.losses);
        let samples_per_second = training.samples() as f64 / training_seconds.max(1e-9);
        let (steps, seconds) = (self.learner.steps(), self.progress.seconds);
        self.progress.epochs.push(Epoch {
            number,
            steps,
            seconds,
            samples_per_second,
            training,
            validation,
            kept,
        });
        (self.progress.load, self.progress.epoch_seconds) = (0, 0.0);
        self.save()?;
        self.write_metrics()
    }

    fn publish_model(&self, epoch: u64) -> Result<()> {
        let mut model = self.learner.model()?;
        model.set_note("command", "inarow train");
        model.set_note("config", to_toml(&self.config)?);
        model.set_note("data", &self.index.fingerprint);
        model.set_note("epoch", epoch);
        model.set_note("positions", self.index.training_positions);
        if !self.progress.identity.init.is_empty() {
            model.set_note("init", &self.progress.identity.init);
        }
        files::publish(&self.out, model.to_bytes())
    }

    fn read_clock(&mut self) {
        let elapsed = std::mem::replace(&mut self.clock, Instant::now()).elapsed().as_secs_f64();
        self.progress.seconds += elapsed;
        self.progress.epoch_seconds += elapsed;
    }

    fn save(&mut self) -> Result<()> {
        self.read_clock();
        Checkpoint::save(&self.folder.join(STATE_FILE), &self.learner, &self.progress)
    }

    fn write_metrics(&self) -> Result<()> {
        let header = "epoch,steps,seconds,samples_per_second,policy_loss,value_loss,agreement,\
                      validation_policy_loss,validation_value_loss,validation_agreement,kept";
        let mut table = Table::new(header.split(','));
        for epoch in self.epochs() {
            let figures = |losses: Losses| {
                [losses.policy(), losses.value(), losses.agreement()].map(|figure| {
                    if losses.samples() > 0 { format!("{figure:.5}") } else { String::new() }
                })
            };
            let counts = [
                epoch.number.to_string(),
                epoch.steps.to_string(),
                format!("{:.2}", epoch.seconds),
                format!("{:.0}", epoch.samples_per_second),
            ];
            let losses = figures(epoch.training).into_iter().chain(figures(epoch.validation));
            table.push(counts.into_iter().chain(losses).chain([u8::from(epoch.kept).to_string()]));
        }
        let schedules = self
            .progress
            .schedules
            .iter()
            .map(|(from, until)| format!("# Schedule: from epoch {from:.2} to {until}.\n"));
        files::publish(
            &self.folder.join("config.toml"),
            schedules.collect::<String>() + &to_toml(&self.config)?,
        )?;
        files::publish(&self.folder.join("metrics.csv"), table.csv())?;
        tensorboard::write(&self.folder, &table)
    }
}
