//! A run's checkpoints: where they lie, and how they become players.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use inarow_base::{Error, Result, fingerprint};
use inarow_data::store::{files, read};
use inarow_engines::{Blueprint, FixedSearch, batching_net_engine, net_engine, play_settings};
use inarow_search::{Batching, Evaluators};
use inarow_zero::train::{BatchNet, ModelSource};

const LARGEST_CHECKPOINT_MB: u64 = 1024;

/// In file names, and in results.
pub(crate) fn generation_name(generation: u64) -> String {
    format!("gen-{generation:04}")
}

/// In results: a checkpoint that plays without search.
pub(crate) fn bare_name(generation: u64) -> String {
    format!("{} bare policy", generation_name(generation))
}

/// Landmarks are the checkpoints that later ones are rated against: 0, 1, 2, 3, 4, 6, 8, 12, 16, 24
/// and so on. Each meets many, so that its own rating becomes firm.
fn is_landmark(generation: u64) -> bool {
    generation == 0 || generation >> generation.trailing_zeros() <= 3
}

pub(crate) fn generation_of(name: &str) -> Option<u64> {
    name.strip_prefix("gen-")?.parse().ok()
}

#[derive(Clone)]
pub(crate) struct Checkpoints {
    pub run_folder: PathBuf,
    source: Arc<dyn ModelSource>,
}

/// A checkpoint that has been read.
pub(crate) struct Checkpoint {
    pub generation: u64,
    evaluators: Evaluators,
    batching: Option<Batching>,
    fingerprint: String,
}

impl Checkpoint {
    pub fn searching(&self, search: FixedSearch, cache_mb: usize) -> Blueprint {
        let evaluators = self.evaluators.clone();
        let engine = match self.batching.clone() {
            Some(batching) => batching_net_engine(evaluators, batching, search, cache_mb),
            None => net_engine(evaluators, search, cache_mb),
        };
        engine.with_fingerprint(self.fingerprint.clone()).named(&generation_name(self.generation))
    }

    /// As `net:sims=N` plays it. With no simulations, that is its bare policy.
    pub fn player(&self, simulations: u32, cache_mb: usize) -> Blueprint {
        self.searching(FixedSearch { settings: play_settings(), simulations }, cache_mb)
    }
}

impl Checkpoints {
    pub fn new(run_folder: &Path, source: Arc<dyn ModelSource>) -> Checkpoints {
        Checkpoints { run_folder: run_folder.to_owned(), source }
    }

    /// Such as `model.safetensors`, in the run's folder.
    pub fn path_named(&self, stem: &str) -> PathBuf {
        self.run_folder.join(format!("{stem}.{}", self.source.extension()))
    }

    pub fn path(&self, generation: u64) -> PathBuf {
        self.path_named(&format!("checkpoints/{}", generation_name(generation)))
    }

    pub fn is_kept(&self, generation: u64) -> bool {
        self.path(generation).exists()
    }

    fn landmark_path(&self, generation: u64) -> PathBuf {
        self.path_named(&format!("landmarks/{}", generation_name(generation)))
    }

    /// Removes it from `checkpoints`. A landmark is put aside, as rating still needs it.
    pub fn prune(&self, generation: u64) -> Result<()> {
        if is_landmark(generation) && self.is_kept(generation) {
            files::publish(&self.landmark_path(generation), self.bytes(generation)?)?;
        }
        files::remove(&self.path(generation))
    }

    /// The last one up to `generation` that the run still has.
    pub fn landmark_up_to(&self, generation: u64) -> Result<Checkpoint> {
        for landmark in (1..=generation).rev().filter(|&number| is_landmark(number)) {
            let paths = [self.path(landmark), self.landmark_path(landmark)];
            if let Some(path) = paths.iter().find(|path| path.exists()) {
                return self.load_from(path, landmark);
            }
        }
        self.load(0)
    }

    fn bytes(&self, generation: u64) -> Result<Vec<u8>> {
        read::bytes(&self.path(generation), LARGEST_CHECKPOINT_MB)
    }

    pub fn copy_to(&self, stem: &str, generation: u64) -> Result<()> {
        files::publish(&self.path_named(stem), self.bytes(generation)?)
    }

    pub fn load(&self, generation: u64) -> Result<Checkpoint> {
        self.load_from(&self.path(generation), generation)
    }

    fn load_from(&self, path: &Path, generation: u64) -> Result<Checkpoint> {
        let bytes = read::bytes(path, LARGEST_CHECKPOINT_MB)?;
        let evaluators = self.source.evaluators(&bytes);
        let evaluators = evaluators.map_err(|cause| Error::in_file(path, cause))?;
        let batching = self.source.batching(&bytes)?;
        Ok(Checkpoint { generation, evaluators, batching, fingerprint: fingerprint(&bytes) })
    }

    /// For the threads of the current rayon pool.
    pub fn batch_nets(&self, generation: u64, batch: usize) -> Result<Vec<Box<dyn BatchNet>>> {
        self.source.batch_nets(&self.bytes(generation)?, batch, rayon::current_num_threads())
    }
}
