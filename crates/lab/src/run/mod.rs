//! A run: the loop of `inarow-zero`, with a budget and a folder.

mod folder;
mod given;
mod models;
mod output;
mod pace;
mod pruning;
mod rater;
mod sitting;

use std::path::{Path, PathBuf};
use std::time::Duration;

use inarow_base::settings::Change;
use inarow_base::{Cancel, Error, Result};
use inarow_data::store::{Folder, files};
use inarow_engines::{Blueprint, DEFAULT_CACHE_MB};
use inarow_net::Model;
use inarow_zero::train::{Backend, Saved, Trainer};
use inarow_zero::{Checkpoints, Loop};

use crate::accuracy;
use crate::budget::Budget;
use crate::config::{Config, Machine};
use crate::events::{Event, Reporter, Summary};
use crate::history::History;
use crate::host::Host;
use crate::ladder::Ladder;
use crate::players::Players;
use crate::record::RunRecord;
use crate::resolve::{first_model, resolve, unused};
use folder::{RunFolder, window_after};
pub(crate) use given::{OwnParts, method_of, read_openings};
use rater::Rater;
pub(crate) use sitting::pace_of;

/// A claim on a run's folder.
pub struct Run {
    pub(crate) learning: Loop,
    pub(crate) folder: RunFolder,
    config: Config,
    kept_settings: Vec<Change>,
}

/// The record of a run that is to begin, and the models of `init` and `init_teacher`.
fn begin(
    asked: &Config,
    command: &str,
    backend: &dyn Backend,
    host: &Host,
) -> Result<(RunRecord, [Option<Model>; 2])> {
    let config = resolve(asked, Machine::of(host, backend), backend)?;
    let (init, init_hash) = first_model(&config.init)?.unzip();
    let (teacher, teacher_hash) = first_model(&config.init_teacher)?.unzip();
    let (_, openings_hash) = read_openings(config.selfplay.openings.as_ref(), &config)?;
    let hashes = [init_hash, teacher_hash, Some(openings_hash)].map(Option::unwrap_or_default);
    let players =
        Players::new(&config.rating.ladder, &config.rating.opponents, config.game, &host.registry)?
            .with_selfplay_opponent(&config.selfplay.opponent, config.game, &host.registry)?;
    Ok((RunRecord::new(config, command, hashes, OwnParts::of(backend), players), [init, teacher]))
}

/// The record of the run in `folder`, as it is to go on.
fn go_on(mut history: History, asked: &Config, command: &str, folder: &Path) -> Result<RunRecord> {
    history.forget_spent_budget();
    let mut record = history.record.clone();
    record.check(asked, folder)?;
    record.go_on(asked)?;
    let new_budget = record.new_budget(asked)?;
    if let Some(budget) = new_budget {
        record.config = budget.put_into(&record.config);
    }
    let is_extended = new_budget.is_some_and(|budget| !history.has_spent(budget, history.seconds));
    if is_extended || record.command.is_empty() {
        command.clone_into(&mut record.command);
    }
    record.players.note_revision(history.latest() + 1);
    Ok(record)
}

/// Or else a limit on them would never be reached, or too late.
fn check_flops_are_counted(trainer: &dyn Trainer, folder: &Path) -> Result<()> {
    let has_gaps = |history: History| history.costs().iter().any(|costs| costs.flops.is_none());
    match trainer.cost().is_none() || History::peek(folder)?.is_some_and(has_gaps) {
        true => Err(Error::usage("this run's flops are not all counted; give another limit")),
        false => Ok(()),
    }
}

/// What a run in `folder` would work with: `asked` itself, unless a run is there already.
pub fn settings_in_force(asked: &Config, folder: &Path) -> Result<Config> {
    match History::peek(folder)? {
        Some(history) => Ok(go_on(history, asked, "", folder)?.config),
        None => Ok(asked.clone()),
    }
}

impl Run {
    /// Starts a run in `path`, or takes up the one that is there. `command` goes into its models.
    pub fn open(
        asked: &Config,
        command: &str,
        path: &Path,
        backend: &dyn Backend,
        host: &Host,
    ) -> Result<Run> {
        let opened_at = host.clock.now();
        // All that can be refused is tried before the folder is touched.
        asked.check().map_err(Error::Usage)?;
        let asked = &asked.with_changed_fields_named();
        let (mut record, [init, teacher]) = match History::peek(path)? {
            Some(history) => (go_on(history, asked, command, path)?, [None, None]),
            None => begin(asked, command, backend, host)?,
        };
        let config = record.resolved();
        if Budget::of(&config) == Budget::default() {
            return Err(Error::usage("a run needs a limit above zero: minutes or generations"));
        }
        let rungs = record.players.rungs(config.game, &host.registry)?;
        let opponents = record.players.opponents(config.game, &host.registry)?;
        let method = method_of(&record, path, backend, &host.registry)?;
        let mut start = config.start();
        start.init = init.as_ref();
        start.teacher = teacher.as_ref();
        let mut trainer = backend.trainer(&start)?;
        let models = backend.models(&start)?;
        if config.total_flops > 0.0 {
            check_flops_are_counted(trainer.as_ref(), path)?;
        }

        let fresh = Saved { trainer: trainer.save()?, progress: History::new(record.clone()) };
        let claim = Folder::claim(path)?;
        let mut saved = claim.resume_or_begin(fresh)?;
        trainer.restore(&saved.trainer).map_err(|cause| Error::in_file(path, cause))?;
        given::keep_openings(&method, path)?;
        let kept_settings = record.kept_against(asked);
        let history = &mut saved.progress;
        history.read_archives(path)?;
        history.forget_spent_budget();
        history.record = record;
        history.follow_budget();

        let earlier = Duration::try_from_secs_f64(history.seconds);
        let earlier = earlier.map_err(|cause| Error::in_file(path, cause))?;
        let clock = host.clock.set_to(earlier + host.clock.since(opened_at));
        let cancel = host.cancel.child();
        let checkpoints = Checkpoints::new(path, models, history.checkpoint_hashes());
        let rater = Rater {
            ladder: Ladder::open(path, config.game, rungs, opponents)?,
            solved: accuracy::own_sample(config.game)?,
            checkpoints: checkpoints.clone(),
            cancel: cancel.clone(),
        };
        let folder = RunFolder::open(
            claim,
            saved,
            trainer.as_ref(),
            rater,
            clock,
            unused(&config, backend),
        )?;
        let learning = Loop {
            method,
            trainer,
            checkpoints,
            window: window_after(folder.history()),
            played: folder.history().played(),
            cancel,
        };
        Ok(Run { learning, folder, config, kept_settings })
    }

    /// Works on the current rayon pool until the budget is spent.
    pub fn learn(&mut self, listener: impl Fn(Event) + Sync) -> Result<()> {
        let reporter = Reporter::new(&listener);
        let mut outcome = self.folder.rate_and_report(&reporter);
        while outcome.is_ok() && !self.is_finished() {
            outcome = sitting::sit(&mut self.learning, &mut self.folder, &reporter);
        }
        outcome.or_else(|error| self.return_to_newest_checkpoint().and(Err(error)))?;
        if self.generation() > 0 {
            return Ok(());
        }
        // Nobody must take the first weights for what the run has learned.
        files::remove(&self.model_path())?;
        files::remove(&self.learning.checkpoints.path_named("best"))?;
        Err(Error::failed(
            "no game ended in time, so nothing was learned; give more minutes, or begin again with fewer selfplay.sims",
        ))
    }

    /// After an error, so that `learn` can be called again.
    fn return_to_newest_checkpoint(&mut self) -> Result<()> {
        self.learning.window = window_after(self.history());
        self.learning.played = self.history().played();
        // The first error is the one to report, and the next sitting writes these again.
        let _ = self.folder.report_so_far();
        self.learning.trainer.restore(&self.folder.saved.trainer)
    }

    pub(crate) fn history(&self) -> &History {
        self.folder.history()
    }

    /// The settings in force: the recorded ones for a run that goes on.
    pub fn config(&self) -> &Config {
        &self.config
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
        self.folder.summary.as_ref()
    }

    pub fn cancel_handle(&self) -> Cancel {
        self.learning.cancel.clone()
    }

    /// The newest checkpoint, or the best one if the newest is clearly worse.
    pub fn model_path(&self) -> PathBuf {
        self.learning.checkpoints.path_named("model")
    }

    /// The number of that checkpoint.
    pub fn model_generation(&self) -> u64 {
        self.history().model()
    }

    /// The best rated checkpoint, once one has been rated.
    pub fn best_model_path(&self) -> Option<PathBuf> {
        self.history().best.map(|_| self.learning.checkpoints.path_named("best"))
    }

    /// The model, as `net:sims=N` would play it.
    pub fn engine(&self, simulations: u32) -> Result<Blueprint> {
        let checkpoints = &self.learning.checkpoints;
        let bytes = models::model_bytes(checkpoints, self.history())?;
        let model = checkpoints.parse(&bytes, self.model_generation())?;
        Ok(model.player(&Default::default(), simulations, DEFAULT_CACHE_MB))
    }

    /// What to tell the user before a sitting.
    pub fn greetings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.is_finished() {
            lines.push("This run is finished. More minutes or generations extend it.".to_owned());
        } else if self.generation() > 0 {
            lines.push(format!("Going on from generation {}.", self.generation()));
        }
        let shown = |kept: &Change| Some(format!("{}={}", kept.key, kept.before.as_ref()?));
        let kept: Vec<_> = self.kept_settings.iter().filter_map(shown).collect();
        if !kept.is_empty() {
            lines.push(format!("It keeps what it began with: {}.", kept.join(", ")));
        }
        lines
    }

    /// What to tell the user after it.
    pub fn warnings(&self) -> Vec<String> {
        let regression = self.summary().and_then(|summary| summary.regression.as_ref());
        regression.iter().map(ToString::to_string).collect()
    }
}
