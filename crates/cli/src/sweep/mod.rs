//! Runs of several settings and seeds at one cost, rated together.

mod output;
mod plan;
mod rating;

use inarow::run::Run;
use inarow_slurm::Round;
use inarow_support::config::{VersionedFile, check_unchanged};
use inarow_support::files::{self, Lock};
use inarow_support::{Error, Result};
use serde_json::json;

pub use plan::Plan;
use plan::Trial;

use crate::commands::run::work::learn_with_bar;
use crate::commands::slurm::Work;
use crate::console::{self, Format};

const MANIFEST: &str = "sweep.json";
const REPORT: &str = "report.html";

impl Plan {
    /// Settings, seeds and rating games can be added later. The rest of the terms must stay.
    fn claim(&self) -> Result<Lock> {
        files::check_owned(&self.out, MANIFEST, "a sweep")?;
        let lock = Lock::take(&self.out.join(".lock"), &self.out)?;
        let config = &self.config;
        let terms = json!({ "terms": { "game": self.trials[0].config.game, "unit": config.unit, "budget": config.budget, "sims": config.rating.sims } });
        let file =
            VersionedFile { path: self.out.join(MANIFEST), format: "inarow-sweep", version: 1 };
        match file.load::<serde_json::Value>()? {
            Some(stored) => check_unchanged(&self.out, &stored["terms"], &terms["terms"])?,
            None => file.store(&terms)?,
        }
        Ok(lock)
    }

    fn open(&self, trial: &Trial) -> Result<Run> {
        Run::open(&trial.config, &trial.command, &self.out.join(&trial.place))
    }

    /// The places of the unfinished trials. Opening a run also checks its settings.
    fn unfinished(&self) -> Result<Vec<u64>> {
        let mut unfinished = Vec::new();
        for (index, trial) in (0..).zip(&self.trials) {
            let run = self.out.join(&trial.place).exists().then(|| self.open(trial)).transpose()?;
            unfinished.extend(
                run.is_none_or(|run| !(run.is_finished() && run.is_reported())).then_some(index),
            );
        }
        Ok(unfinished)
    }

    fn learn(&self, index: u64, device: inarow_train::Device) -> Result<()> {
        let trial = self
            .trials
            .get(index as usize)
            .ok_or_else(|| Error::failed("the sweep's file has changed"))?;
        let label = format!(
            "run {} of {}: {}, seed {}",
            index + 1,
            self.trials.len(),
            self.settings[trial.setting].name,
            trial.config.seed
        );
        console::note(&label);
        let mut run = self.open(trial)?;
        run.move_to(device);
        learn_with_bar(&mut run, |_| ())
    }

    fn conclude(&self, format: Format) -> Result<()> {
        let points = rating::rate(self)?;
        console::print_table(&output::publish(self, &points)?, format)?;
        console::note(&format!("Report: {}", self.out.join(REPORT).display()));
        Ok(())
    }

    /// One run after another, each on the whole rayon pool.
    pub fn run(&self, device: inarow_train::Device, format: Format) -> Result<()> {
        let _lock = self.claim()?;
        self.unfinished()?.into_iter().try_for_each(|index| self.learn(index, device))?;
        self.conclude(format)
    }
}

pub struct OnCluster<'a>(pub &'a Plan, pub crate::commands::device::DeviceName);

impl Work for OnCluster<'_> {
    const GATHERS: bool = true;

    fn task_count(&self) -> u64 {
        self.0.trials.len() as u64
    }

    fn next_round(&self) -> Result<Option<Round>> {
        let (_lock, tasks) = (self.0.claim()?, self.0.unfinished()?);
        let is_done = tasks.is_empty() && output::is_current(self.0)?;
        Ok((!is_done).then(|| Round { name: "the sweep".to_owned(), tasks, gathers: true }))
    }

    fn task(&self, index: u64) -> Result<()> {
        self.0.learn(index, self.1.find()?)
    }

    fn gather(&self, _: f64) -> Result<()> {
        let _lock = self.0.claim()?;
        match self.0.unfinished()?.is_empty() {
            true => self.0.conclude(Format::Table),
            false => console::print("Runs are unfinished, so rating waits for the next try.\n"),
        }
    }
}
