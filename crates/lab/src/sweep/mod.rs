//! Runs of several settings and seeds at one cost, rated together.

mod across_seeds;
mod config;
mod differences;
mod effects;
mod figures;
mod fraction;
mod manifest;
mod output;
mod plan;
mod rating;
mod spread;
mod tables;
mod variants;
mod verdict;

use std::path::{Path, PathBuf};

use crate::slurm::Round;
use inarow_base::settings::{LARGEST_TOML_MB, to_json};
use inarow_base::{Error, Result, VERSION};
use inarow_data::store::{Folder, Record, check_unchanged, files, read};
use inarow_zero::train::Backend;

use crate::budget::Budget;
use crate::config::{Config as RunConfig, Machine};
use crate::events::Event;
use crate::history::History;
use crate::host::Host;
use crate::players::Players;
use crate::resolve::resolve;
use crate::run::Run;
use manifest::Manifest;
pub use output::Conclusion;
use plan::{Plan, Trial};

/// What a sweep reports as it goes.
#[non_exhaustive]
pub enum SweepEvent<'a> {
    /// Run `number`, from 1, begins or goes on.
    RunStarts {
        number: usize,
        of: usize,
        setting: &'a str,
        seed: u64,
    },
    Run(Event<'a>),
    Rating {
        games: u64,
        of: u64,
    },
}

type Listener<'a> = &'a (dyn Fn(SweepEvent) + Sync);

/// The backend of each setting. One backend serves them all.
pub trait Backends {
    fn of(&self, setting: &str) -> &dyn Backend;
}

impl<B: Backend> Backends for B {
    fn of(&self, _: &str) -> &dyn Backend {
        self
    }
}

pub struct Sweep {
    plan: Plan,
    folder: PathBuf,
    host: Host,
}

impl Sweep {
    /// Reads and checks the sweep's file. `overrides` change its own keys.
    pub fn load(file: &Path, overrides: &[String], folder: &Path, host: &Host) -> Result<Sweep> {
        let plan = Plan::parse(read::text(file, LARGEST_TOML_MB)?, file, overrides, folder)?;
        Sweep::of(plan, folder, host)
    }

    /// The same from the text of such a file, which errors call `name`.
    pub fn parse(text: &str, name: &Path, folder: &Path, host: &Host) -> Result<Sweep> {
        Sweep::of(Plan::parse(text.to_owned(), name, &[], folder)?, folder, host)
    }

    fn of(plan: Plan, folder: &Path, host: &Host) -> Result<Sweep> {
        let is_new = |trial: &&Trial| !folder.join(&trial.place).exists();
        // A sweep that was begun without milestones goes on as it is, and is warned about instead.
        if Manifest::peek(folder)?.is_none_or(|begun| begun.milestones > 0) {
            plan.trials.iter().filter(is_new).try_for_each(|trial| plan.check_budget(trial))?;
        }
        Ok(Sweep { plan, folder: folder.to_owned(), host: host.clone() })
    }

    /// One run after another, each on the whole rayon pool, and then their rating.
    pub fn run(&self, backends: &dyn Backends, listener: Listener) -> Result<Conclusion> {
        let _claim = self.claim(backends)?;
        for index in self.unfinished(backends)? {
            self.learn(index, backends, listener)?;
        }
        self.conclude(backends, listener)
    }

    pub fn report_path(&self) -> PathBuf {
        self.folder.join(output::REPORT)
    }

    /// Every run's settings are checked before the folder is touched.
    fn claim(&self, backends: &dyn Backends) -> Result<Folder<Manifest>> {
        let fresh = self.new_manifest(backends)?;
        rating::opponents(&self.plan, &self.host)?;
        let begun = Manifest::peek(&self.folder)?;
        if let Some(begun) = &begun {
            check_unchanged(
                &self.folder,
                &to_json(&begun.identity()),
                &to_json(&fresh.identity()),
            )?;
        }
        for trial in &self.plan.trials {
            self.config_of(trial, begun.as_ref().unwrap_or(&fresh), backends)?;
        }
        let claim = Folder::claim(&self.folder)?;
        let mut manifest = claim.resume_or_begin(fresh)?;
        manifest.config = self.plan.config.clone();
        manifest.earlier_budgets = self.plan.budgets[..self.plan.budgets.len() - 1].to_vec();
        manifest.players.note_revision(u64::MAX);
        claim.save(&manifest)?;
        Ok(claim)
    }

    fn new_manifest(&self, backends: &dyn Backends) -> Result<Manifest> {
        let plan = &self.plan;
        Ok(Manifest {
            program: VERSION.to_owned(),
            game: plan.game(),
            config: plan.config.clone(),
            players: Players::new(&[], &[], plan.game(), &self.host.registry)?,
            machine: Machine::of(&self.host, backends.of(&plan.settings[0].name)),
            milestones: plan.config.points as u64,
            earlier_budgets: Vec::new(),
            sims_of_plain_names: None,
        })
    }

    fn manifest(&self) -> Result<Manifest> {
        Manifest::peek(&self.folder)?.ok_or_else(|| Error::in_file(&self.folder, "holds no sweep"))
    }

    /// The first seed of a setting resolves it, and the others take that record, whatever the
    /// defaults have become.
    fn config_of(
        &self,
        trial: &Trial,
        manifest: &Manifest,
        backends: &dyn Backends,
    ) -> Result<RunConfig> {
        let own = self.folder.join(&trial.place);
        let seeds = files::list(files::parent(&own))?;
        for folder in std::iter::once(&own).chain(&seeds).filter(|folder| folder.is_dir()) {
            if let Some(History { record, .. }) = History::peek(folder)? {
                return record.for_seed_of(&trial.config, folder);
            }
        }
        let backend = backends.of(self.plan.setting_of(trial));
        let machine = Machine { selfplay_batch: backend.selfplay_batch(), ..manifest.machine };
        let mut config = RunConfig { milestones: manifest.milestones, ..trial.config.clone() };
        if manifest.milestones > 1 {
            config.spacing = manifest.config.spacing;
        }
        resolve(&config, machine, backend).map_err(|cause| {
            Error::usage(format!("in the setting {:?}, {cause}", self.plan.setting_of(trial)))
        })
    }

    /// The sweep's budgets, from the one that the trial's run has now.
    fn budgets_left(&self, trial: &Trial) -> Result<Vec<Budget>> {
        let unit = self.plan.config.unit;
        let mut budgets: Vec<_> =
            self.plan.budgets.iter().map(|&amount| unit.budget(amount)).collect();
        let present = History::peek(&self.folder.join(&trial.place))?;
        let Some(present) = present.map(|history| Budget::of(&history.record.config)) else {
            return Ok(budgets);
        };
        // One that is not among them has been replaced by the last.
        let passed = budgets.iter().position(|&budget| budget == present);
        Ok(budgets.split_off(passed.unwrap_or(budgets.len() - 1)))
    }

    fn open(&self, trial: &Trial, budget: Budget, backends: &dyn Backends) -> Result<Run> {
        let config = budget.put_into(&self.config_of(trial, &self.manifest()?, backends)?);
        let backend = backends.of(self.plan.setting_of(trial));
        Run::open(&config, &trial.command, &self.folder.join(&trial.place), backend, &self.host)
    }

    /// The places of the unfinished trials. Opening a run also checks its settings.
    fn unfinished(&self, backends: &dyn Backends) -> Result<Vec<u64>> {
        let mut unfinished = Vec::new();
        for (index, trial) in (0..).zip(&self.plan.trials) {
            let is_begun = self.folder.join(&trial.place).exists();
            let budgets = self.budgets_left(trial)?;
            let run = is_begun.then(|| self.open(trial, budgets[0], backends)).transpose()?;
            let is_done = |run: Run| run.is_finished() && run.is_reported() && run.generation() > 0;
            if budgets.len() > 1 || !run.is_some_and(is_done) {
                unfinished.push(index);
            }
        }
        Ok(unfinished)
    }

    /// One trial, which on a cluster is one task.
    pub fn learn(&self, index: u64, backends: &dyn Backends, listener: Listener) -> Result<()> {
        let trial = self.plan.trials.get(index as usize);
        let trial = trial.ok_or_else(|| Error::failed("the sweep's file has changed"))?;
        listener(SweepEvent::RunStarts {
            number: index as usize + 1,
            of: self.plan.trials.len(),
            setting: self.plan.setting_of(trial),
            seed: trial.config.seed,
        });
        for budget in self.budgets_left(trial)? {
            self.open(trial, budget, backends)?.learn(|event| listener(SweepEvent::Run(event)))?;
        }
        Ok(())
    }

    fn conclude(&self, backends: &dyn Backends, listener: Listener) -> Result<Conclusion> {
        let after_pair = |games, of| listener(SweepEvent::Rating { games, of });
        let manifest = self.manifest()?;
        let mut points = Vec::new();
        for trial in &self.plan.trials {
            let backend = backends.of(self.plan.setting_of(trial));
            points.extend(rating::points_of(&self.plan, trial, &self.folder, backend, &manifest)?);
        }
        let opponents =
            rating::rate(&self.plan, &mut points, &self.folder, &self.host, after_pair)?;
        output::publish(&self.plan, &points, &opponents, &self.folder)
    }
}

/// On a cluster, the runs are the tasks of one round, and the rating gathers them.
impl Sweep {
    pub fn slurm(&self) -> &crate::slurm::Settings {
        &self.plan.config.slurm
    }

    pub fn run_count(&self) -> u64 {
        self.plan.trials.len() as u64
    }

    pub fn next_round(&self, backends: &dyn Backends) -> Result<Option<Round>> {
        let _claim = self.claim(backends)?;
        let tasks = self.unfinished(backends)?;
        let is_done = tasks.is_empty() && output::is_current(&self.plan, &self.folder)?;
        Ok((!is_done).then(|| Round::gathering_after("the sweep".to_owned(), tasks)))
    }

    /// The conclusion, unless runs are unfinished.
    pub fn gather(
        &self,
        backends: &dyn Backends,
        listener: Listener,
    ) -> Result<Option<Conclusion>> {
        let _claim = self.claim(backends)?;
        let is_ready = self.unfinished(backends)?.is_empty();
        is_ready.then(|| self.conclude(backends, listener)).transpose()
    }
}
