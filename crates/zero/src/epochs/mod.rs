//! Training on a dataset, in epochs, with validation and exact resume.

mod config;
mod index;
mod progress;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use inarow_base::settings::{Layers, Section, Unused, config_text, to_toml};
use inarow_base::text::table::Table;
use inarow_base::{Cancel, Error, Result, seed};
use inarow_data::Dataset;
use inarow_data::parallel;
use inarow_data::store::{Folder, Record, files};
use inarow_engines::{model_named, named_formerly};
use inarow_net::Model;
use rand::seq::SliceRandom;

pub use config::Config;
pub use progress::Epoch;

use crate::replay::{Batch, Pick, ReplayBuffer, with_random_symmetries};
use crate::train::{
    Backend, Losses, Notes, Saved, Start, Trainer, batch_threads, diverged, tensorboard,
};
use index::{Index, Labels, Side};
use progress::JobProgress;

const SAVE_EVERY: Duration = Duration::from_secs(10);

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
    unused: Vec<Unused>,
    index: Index,
    trainer: Box<dyn Trainer>,
    steps: u64,
    saved: Saved<JobProgress>,
    /// Of the epoch under way, those whose losses are still on the device included.
    samples: u64,
    out: PathBuf,
    folder: Folder<Saved<JobProgress>>,
    clock: Instant,
}

impl Job {
    /// Where the metrics and the checkpoint of the model `out` go.
    pub fn folder_of(out: &Path) -> PathBuf {
        out.with_extension("train")
    }

    fn recorded(out: &Path) -> Result<Option<JobProgress>> {
        Ok(Saved::peek(&Job::folder_of(out))?.map(|saved| saved.progress))
    }

    /// The fingerprint of the model that the work on `out` began with, if it has begun.
    fn recorded_init(out: &Path) -> Result<Option<String>> {
        Ok(Job::recorded(out)?.map(|recorded| recorded.init))
    }

    /// The model that `name` stands for, to give to `open`. Work that has begun needs none.
    #[doc(hidden)]
    pub fn init_named(name: Option<&Path>, out: &Path) -> Result<Option<(Model, String)>> {
        let recorded = Job::recorded_init(out)?.unwrap_or_default();
        name.filter(|name| !named_formerly(name, &recorded)).map(model_named).transpose()
    }

    /// What a user's settings go on top of: the record of the work on `out`, or else the defaults.
    pub fn settings(out: &Path, has_init: bool) -> Result<Layers<Config>> {
        let config = match Job::recorded(out)? {
            Some(recorded) => recorded.config,
            None if has_init => Config::for_tuning(),
            None => Config::default(),
        };
        Layers::new(&config, Config::check)
    }

    /// Checks the data, and takes up any earlier work on `out`. With `init`, a model and its
    /// fingerprint, the net has that model's shape. `on_damage` gets each shard that cannot be
    /// read: `Ok` skips it.
    pub fn open(
        dataset: &Dataset,
        settings: &Layers<Config>,
        init: Option<(Model, String)>,
        out: &Path,
        backend: &dyn Backend,
        mut on_damage: impl FnMut(Error) -> Result<()>,
    ) -> Result<Job> {
        let path = Job::folder_of(out);
        let recorded_init = Job::recorded_init(out)?;
        if path == out || (out.exists() && recorded_init.is_none()) {
            return Err(Error::failed(format!(
                "{} is not a model that this training wrote; choose a new file name",
                out.display()
            )));
        }
        let is_new = recorded_init.is_none();
        let (model, init) = init.unzip();
        let init = init.or(recorded_init).unwrap_or_default();
        let mut config = settings.finish()?;
        config.net = model.as_ref().map_or(config.net, Model::architecture);
        let index = Index::build(dataset, &config, &mut on_damage)?;
        let named = settings.named();
        let follows_value_mix =
            named.contains("train.value_mix") && !named.contains("relabelled_mix");
        if follows_value_mix && is_new && index.has_games(Labels::New) {
            config.relabelled_mix = config.train.value_mix;
        }
        let mut start = Start::new(index.rules, config.seed, config.net, &config.train);
        start.init = model.as_ref();
        let unused = [
            config.unused(index.has_games(Labels::New)),
            Unused::unless(
                index.has_games(Labels::AsPlayed) || !named.contains("relabelled_mix"),
                &["train.value_mix"],
                "every game has been labelled again, and takes relabelled_mix",
            ),
            Unused::unless(init.is_empty(), &["net"], "the net is that of init"),
            backend.unused_settings(&start),
        ]
        .concat();
        named.refuse_unused(&unused)?;

        let mut trainer = backend.trainer(&start)?;
        let folder = Folder::claim(&path)?;
        let progress = JobProgress::new(config.clone(), index.fingerprint.clone(), init);
        let mut saved = folder.resume_or_begin(Saved { trainer: trainer.save()?, progress })?;
        // Only `epochs` and `patience` can differ.
        saved.progress.config = config.clone();
        trainer.restore(&saved.trainer).map_err(|cause| Error::in_file(&path, cause))?;
        let samples = saved.progress.losses.samples();
        let steps = saved.trainer.steps;
        let (out, clock) = (out.to_owned(), Instant::now());
        let mut job =
            Job { config, unused, index, trainer, steps, saved, samples, out, folder, clock };
        job.begin_schedule_if_extended();
        Ok(job)
    }

    fn begin_schedule_if_extended(&mut self) {
        let planned_epochs = self.saved.progress.schedules.last().map(|&(_, until)| until);
        if planned_epochs != Some(self.config.epochs) && !self.is_finished() {
            let schedule = (self.epochs_done(), self.config.epochs);
            self.saved.progress.schedules.push(schedule);
        }
    }

    /// The training and the validation positions.
    pub fn positions(&self) -> (u64, u64) {
        (self.index.training_positions, self.index.validation_positions)
    }

    pub fn epochs(&self) -> &[Epoch] {
        &self.saved.progress.epochs
    }

    /// The held-out losses of the model that it began with.
    pub fn init_validation(&self) -> Option<Losses> {
        self.saved.progress.init_validation
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    fn epochs_done(&self) -> f64 {
        self.epochs().len() as f64 + self.samples as f64 / self.index.training_positions as f64
    }

    /// Whether the validation loss has failed to improve for `patience` epochs.
    pub fn ran_out_of_patience(&self) -> bool {
        let losses = self.epochs().iter().map(|epoch| self.config.loss(&epoch.validation));
        // Of equal losses the last counts, so that without held-out games patience never runs out.
        let best = losses.rev().enumerate().min_by(|(_, one), (_, other)| one.total_cmp(other));
        let since_best = best.map_or(0, |(since_best, _)| since_best as u64);
        self.config.patience > 0 && since_best >= self.config.patience
    }

    pub fn is_finished(&self) -> bool {
        self.epochs().len() as u64 >= self.config.epochs || self.ran_out_of_patience()
    }

    /// Trains to the end. When cancelled, it saves its place first.
    pub fn run(&mut self, cancel: &Cancel, mut report: impl FnMut(Event)) -> Result<()> {
        self.save()?;
        self.write_metrics()?;
        if self.steps() == 0 && !self.saved.progress.init.is_empty() {
            // The model that it begins with stands until an epoch does better.
            self.saved.progress.init_validation = Some(self.validate(cancel)?);
            self.publish_model(0)?;
        }
        while !self.is_finished() {
            match self.run_epoch(cancel, &mut report) {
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
                self.folder.path().display()
            ))),
        }
    }

    fn run_epoch(&mut self, cancel: &Cancel, report: &mut dyn FnMut(Event)) -> Result<()> {
        let loads = self.index.loads(&self.config, self.epochs().len() as u64);
        while let Some(load) = loads.get(self.saved.progress.load) {
            let buffer = self.index.read(load, Side::Training, &self.config, cancel)?;
            self.train_on(&buffer, cancel, report)?;
            self.saved.progress.load += 1;
            self.saved.progress.batch = 0;
        }
        self.read_losses_and_clock()?;
        let training_seconds = self.saved.progress.epoch_seconds;
        let validation = self.validate(cancel)?;
        self.finish_epoch(validation, training_seconds)
    }

    /// The model's losses on the held-out games.
    fn validate(&mut self, cancel: &Cancel) -> Result<Losses> {
        let mut losses = Losses::default();
        let loads = self.index.loads(&self.config, self.epochs().len() as u64);
        for load in loads.iter().filter(|_| self.index.validation_positions > 0) {
            let buffer = self.index.read(load, Side::HeldOut, &self.config, cancel)?;
            let (rules, form) = (self.index.rules, self.trainer.form());
            let picks: Vec<_> = (0..buffer.len()).map(|at| Pick::as_played(&buffer, at)).collect();
            let batches: Vec<_> = picks.chunks(self.config.train.batch).collect();
            let build = |batch: u64| Batch::parts(rules, batches[batch as usize], form);
            parallel::ahead(
                0..batches.len() as u64,
                batch_threads(),
                build,
                |batches| -> Result<()> {
                    for parts in batches {
                        losses += self.trainer.held_out_losses(&parts)?;
                    }
                    Ok(())
                },
            )?;
        }
        Ok(losses)
    }

    /// The remaining batches of one load, in its shuffled order.
    fn train_on(
        &mut self,
        buffer: &ReplayBuffer,
        cancel: &Cancel,
        report: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let seed = self.config.seed;
        let epoch = self.epochs().len() as u64;
        let mut order: Vec<_> = (0..buffer.len()).collect();
        order.shuffle(&mut seed::stream(
            "positions",
            &[seed, epoch, self.saved.progress.load as u64],
        ));

        // Batches of equal size, so that no small one is left over.
        let batches = order.len().div_ceil(self.config.train.batch) as u64;
        let start_of = |batch: u64| (batch * order.len() as u64 / batches) as usize;
        let done = self.saved.progress.batch as u64;
        let steps_before_load = self.steps() - done;
        let rules = self.index.rules;
        let form = self.trainer.form();
        let build = |batch: u64| {
            let indices = &order[start_of(batch)..start_of(batch + 1)];
            let picks = indices.iter().map(|&index| Pick::as_played(buffer, index)).collect();
            let rng = &mut seed::stream("step", &[seed, steps_before_load + batch]);
            Batch::parts(rules, &with_random_symmetries(rules, picks, rng), form)
        };
        parallel::ahead(done..batches, batch_threads(), build, |steps| {
            for parts in steps {
                cancel.check()?;
                self.step(&parts)?;
                let each = self.index.training_positions;
                report(Event::Samples(epoch * each + self.samples, self.config.epochs * each));
            }
            Ok(())
        })
    }

    fn step(&mut self, parts: &[Batch]) -> Result<()> {
        let schedule = self.saved.progress.schedules.last().copied();
        let (from, until) = schedule.unwrap_or((0.0, self.config.epochs));
        let progress = (self.epochs_done() - from) / (until as f64 - from);
        self.trainer.step(parts, self.config.train.rate_factor(progress))?;
        self.steps += 1;
        self.samples += parts.iter().map(|batch| batch.len() as u64).sum::<u64>();
        self.saved.progress.batch += 1;
        if self.clock.elapsed() > SAVE_EVERY { self.save() } else { Ok(()) }
    }

    fn finish_epoch(&mut self, validation: Losses, training_seconds: f64) -> Result<()> {
        if !validation.are_finite() {
            return Err(diverged(self.steps()));
        }
        let of_epochs = self.epochs().iter().map(|epoch| &epoch.validation);
        let mut earlier = of_epochs.chain(&self.saved.progress.init_validation);
        let loss = self.config.loss(&validation);
        let is_best = earlier.all(|earlier| loss < self.config.loss(earlier));
        let kept = is_best || validation.samples() == 0;
        let number = self.epochs().len() as u64 + 1;
        if kept {
            self.publish_model(number)?;
        }
        self.read_losses_and_clock()?;
        let progress = &mut self.saved.progress;
        let training = std::mem::take(&mut progress.losses);
        progress.epochs.push(Epoch {
            number,
            steps: self.steps,
            seconds: progress.seconds,
            samples_per_second: training.samples() as f64 / training_seconds.max(1e-9),
            training,
            validation,
            kept,
        });
        progress.load = 0;
        progress.epoch_seconds = 0.0;
        self.samples = 0;
        self.save()?;
        self.write_metrics()
    }

    fn publish_model(&self, epoch: u64) -> Result<()> {
        let notes = [
            ("command", "inarow train".to_owned()),
            ("config", to_toml(&self.config)?),
            ("data", self.index.fingerprint.clone()),
            ("epoch", epoch.to_string()),
            ("positions", self.index.training_positions.to_string()),
            ("init", self.saved.progress.init.clone()),
        ];
        let given = notes.into_iter().filter(|(_, text)| !text.is_empty());
        let notes: Notes = given.map(|(key, text)| (key.to_owned(), text)).collect();
        files::publish(&self.out, self.trainer.checkpoint(&notes)?)
    }

    fn read_losses_and_clock(&mut self) -> Result<()> {
        let progress = &mut self.saved.progress;
        progress.losses += self.trainer.take_losses()?;
        let elapsed = std::mem::replace(&mut self.clock, Instant::now()).elapsed().as_secs_f64();
        progress.seconds += elapsed;
        progress.epoch_seconds += elapsed;
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        self.read_losses_and_clock()?;
        self.saved.trainer = self.trainer.save()?;
        self.folder.save(&self.saved)
    }

    fn write_metrics(&self) -> Result<()> {
        let mut config = String::new();
        for (from, until) in &self.saved.progress.schedules {
            config += &format!("# Schedule: from epoch {from:.2} to {until}.\n");
        }
        self.folder.publish("config.toml", config + &config_text(&self.config, &self.unused)?)?;
        self.folder
            .publish("metrics.csv", Table::of_figures(&Epoch::FIGURES, self.epochs()).csv())?;
        tensorboard::write(self.folder.path(), &Epoch::FIGURES, self.epochs())
    }
}
