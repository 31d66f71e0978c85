//! What a run has done so far.
//!
//! It is saved with the trainer's state, in `state.safetensors`: the one record of how far the run
//! has come. Whatever was written after it is written again, the same, when the run goes on. Old
//! generations move to files of their own, so that saving costs the same however long the run is.

use std::collections::HashMap;
use std::path::Path;

use inarow_base::Result;
use inarow_data::store::{Record, VersionedFile};
use inarow_zero::FLOPS_OF_A_MULTIPLY_ADD;
use inarow_zero::replay::Played;
use inarow_zero::train::{Losses, Progress, Saved};
use serde::{Deserialize, Serialize};

use crate::budget::{Budget, Schedule};
use crate::record::RunRecord;
use crate::report::{Costs, Metrics};

const GENERATIONS_OF_AN_ARCHIVE: usize = 100;

/// Generation 0 is the untrained net.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Generation {
    pub played: Played,
    pub losses: Losses,
    pub window: u64,
    pub rate_factor: f64,
    /// Of its training; 0 where they were not counted.
    #[serde(default)]
    pub multiply_adds: f64,
    /// The net's description, where it grew before this generation's training.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grown_net: Option<String>,
    /// Of its checkpoint's file.
    pub hash: Option<String>,
    /// Since the run began, when its checkpoint was ready.
    pub seconds: f64,
    pub selfplay_seconds: f64,
    pub train_seconds: f64,
    pub rating_seconds: f64,
    pub is_rated: bool,
    pub policy_error: Option<f64>,
}

impl Generation {
    pub fn metrics(&self, number: u64) -> Metrics {
        Metrics {
            generation: number,
            seconds: self.seconds,
            played: self.played,
            losses: self.losses,
            window: self.window,
            rate_factor: self.rate_factor,
            training_multiply_adds: self.multiply_adds,
            selfplay_seconds: self.selfplay_seconds,
            train_seconds: self.train_seconds,
            rating_seconds: self.rating_seconds,
        }
    }

    /// Of its self-play and its training, if they were counted.
    fn flops(&self) -> Option<f64> {
        let is_counted = self.played.games == 0 || self.multiply_adds > 0.0;
        is_counted
            .then_some(FLOPS_OF_A_MULTIPLY_ADD * (self.played.multiply_adds + self.multiply_adds))
    }
}

/// A generation that a cluster has played, and that waits for its training.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub played: Played,
    pub seconds: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct History {
    pub record: RunRecord,
    pub schedules: Vec<Schedule>,
    pub seconds: f64,
    /// The checkpoint that `best.safetensors` holds.
    pub best: Option<u64>,
    /// Whether the newest checkpoint is clearly worse than that one.
    pub has_regressed: bool,
    pub waiting: Vec<Waiting>,
    /// The files in `history`, which hold the generations before `recent`.
    archives: usize,
    #[serde(skip)]
    archived: Vec<Generation>,
    #[serde(rename = "generations")]
    recent: Vec<Generation>,
}

impl Progress for History {
    const FOLDER_KIND: &str = "a run";
    const FORMAT: &str = "inarow-run";
    const FORMAT_VERSION: u64 = 6;

    fn identity(&self) -> impl Serialize {
        Budget::default().put_into(&self.record.config.lasting())
    }
}

#[derive(Serialize, Deserialize)]
struct Archive {
    generations: Vec<Generation>,
}

fn archive_file(folder: &Path, number: usize) -> VersionedFile {
    let name = format!("gen-{:04}.json", number * GENERATIONS_OF_AN_ARCHIVE);
    VersionedFile { path: folder.join("history").join(name), format: "inarow-history", version: 1 }
}

impl History {
    pub fn new(record: RunRecord) -> History {
        let mut history = History {
            record,
            schedules: Vec::new(),
            seconds: 0.0,
            best: None,
            has_regressed: false,
            waiting: Vec::new(),
            archives: 0,
            archived: Vec::new(),
            recent: Vec::new(),
        };
        history.follow_budget();
        history
    }

    /// That of the run in `folder`, if there is one, read without a claim on it.
    pub fn peek(folder: &Path) -> Result<Option<History>> {
        let Some(Saved::<History> { mut progress, .. }) = Saved::peek(folder)? else {
            return Ok(None);
        };
        progress.read_archives(folder)?;
        Ok(Some(progress))
    }

    pub fn read_archives(&mut self, folder: &Path) -> Result<()> {
        for number in 0..self.archives {
            self.archived.extend(archive_file(folder, number).load::<Archive>()?.generations);
        }
        Ok(())
    }

    /// Adds a generation. Those before it are final by now.
    pub fn push(&mut self, generation: Generation, folder: &Path) -> Result<()> {
        while let Some(oldest) = self.recent.first_chunk::<GENERATIONS_OF_AN_ARCHIVE>() {
            archive_file(folder, self.archives).store(&Archive { generations: oldest.to_vec() })?;
            self.archives += 1;
            self.archived.extend(self.recent.drain(..GENERATIONS_OF_AN_ARCHIVE));
        }
        self.recent.push(generation);
        if !self.waiting.is_empty() {
            self.waiting.remove(0);
        }
        Ok(())
    }

    /// Begins a new schedule, unless the present one has the record's budget.
    pub fn follow_budget(&mut self) {
        let budget = Budget::of(&self.record.config);
        if self.schedules.last().is_none_or(|last| last.budget != budget) {
            self.schedules.push(Schedule {
                from_generation: self.latest(),
                from_seconds: self.seconds,
                budget,
                ran_out_of_time: budget.seconds() <= self.seconds,
            });
        }
    }

    pub fn has_spent(&self, budget: Budget, seconds: f64) -> bool {
        budget.seconds() <= seconds || budget.is_work_done(&self.played())
    }

    /// A budget that was spent before it was given extends nothing, so it holds for that one sitting.
    pub fn forget_spent_budget(&mut self) {
        if let [.., before, last] = self.schedules[..]
            && last.from_generation == self.latest()
            && self.has_spent(last.budget, last.from_seconds)
        {
            self.schedules.pop();
            self.record.config = before.budget.put_into(&self.record.config);
        }
    }

    pub fn schedule(&self) -> Schedule {
        *self.schedules.last().expect("an open run has a schedule")
    }

    pub fn note_that_time_ran_out(&mut self) {
        self.schedules.last_mut().into_iter().for_each(|last| last.ran_out_of_time = true);
    }

    pub fn is_finished(&self) -> bool {
        self.schedule().is_spent(&self.played())
    }

    /// From generation 0.
    pub fn generations(&self) -> impl Iterator<Item = &Generation> {
        self.archived.iter().chain(&self.recent)
    }

    pub fn is_empty(&self) -> bool {
        self.recent.is_empty()
    }

    /// The number of the newest checkpoint.
    pub fn latest(&self) -> u64 {
        (self.archived.len() + self.recent.len()).saturating_sub(1) as u64
    }

    /// The checkpoint that `model.safetensors` holds: the newest, unless it is clearly worse than the best.
    pub fn model(&self) -> u64 {
        self.best.filter(|_| self.has_regressed).unwrap_or(self.latest())
    }

    pub fn newest(&self) -> &Generation {
        self.recent.last().expect("an open run has generation 0")
    }

    pub fn newest_mut(&mut self) -> &mut Generation {
        self.recent.last_mut().expect("an open run has generation 0")
    }

    pub fn played(&self) -> Vec<Played> {
        self.generations().map(|generation| generation.played).collect()
    }

    /// The same, and then the generations that wait.
    pub fn played_and_waiting(&self) -> Vec<Played> {
        [self.played(), self.waiting.iter().map(|waiting| waiting.played).collect()].concat()
    }

    pub fn total_games(&self) -> u64 {
        self.generations().map(|generation| generation.played.games).sum()
    }

    pub fn checkpoint_hashes(&self) -> HashMap<u64, String> {
        let numbered = (0..).zip(self.generations());
        numbered.filter_map(|(number, one)| Some((number, one.hash.clone()?))).collect()
    }

    /// What the run had spent by each generation.
    pub fn costs(&self) -> Vec<Costs> {
        let mut so_far = Costs { flops: Some(0.0), ..Costs::default() };
        let mut rows = Vec::new();
        for (number, generation) in (0..).zip(self.generations()) {
            so_far.generation = number;
            so_far.seconds = generation.seconds;
            so_far.games += generation.played.games;
            so_far.evaluations += generation.played.evaluations;
            so_far.samples += generation.losses.samples();
            so_far.flops = so_far.flops.zip(generation.flops()).map(|(before, own)| before + own);
            rows.push(so_far);
        }
        rows
    }
}
