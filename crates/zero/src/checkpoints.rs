//! A run's checkpoints: where they lie, and how they become players.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use inarow_base::{Error, Result, fingerprint};
use inarow_data::store::{files, read};
use inarow_engines::{Blueprint, FixedSearch, batching_net_engine, net_engine, timed_net_engine};
use inarow_net::Cost;
use inarow_search::{Batching, Evaluators, Settings as Search};

use crate::train::{BatchNet, ModelSource};

const LARGEST_CHECKPOINT_MB: u64 = 1024;

/// In file names, and in results.
pub fn generation_name(generation: u64) -> String {
    format!("gen-{generation:04}")
}

/// Landmarks are the checkpoints that later ones play against: 0, 1, 2, 3, 4, 6, 8, 12, 16, 24 and
/// so on. A run always keeps them.
pub fn is_landmark(generation: u64) -> bool {
    generation == 0 || generation >> generation.trailing_zeros() <= 3
}

/// A checkpoint that has been read.
pub struct Checkpoint {
    pub generation: u64,
    pub cost: Option<Cost>,
    pub(crate) cost_of_teacher: Cost,
    pub(crate) evaluators: Evaluators,
    batching: Option<Batching>,
    pub(crate) fingerprint: String,
}

impl Checkpoint {
    /// With no simulations it plays its bare policy.
    pub fn player(&self, search: &Search, simulations: u32, cache_mb: usize) -> Blueprint {
        let search = FixedSearch { settings: search.clone(), simulations };
        let evaluators = self.evaluators.clone();
        let engine = match self.batching.clone() {
            Some(batching) => batching_net_engine(evaluators, batching, search, cache_mb),
            None => net_engine(evaluators, search, cache_mb),
        };
        self.as_its_own(engine)
    }

    /// With so much `time` for each move.
    pub fn timed_player(&self, search: &Search, time: Duration, cache_mb: usize) -> Blueprint {
        self.as_its_own(timed_net_engine(self.evaluators.clone(), search.clone(), time, cache_mb))
    }

    fn as_its_own(&self, engine: Blueprint) -> Blueprint {
        engine.with_fingerprint(self.fingerprint.clone()).named(&generation_name(self.generation))
    }
}

#[derive(Clone)]
pub struct Checkpoints {
    pub run_folder: PathBuf,
    source: Arc<dyn ModelSource>,
    /// What each generation's file must hash to, where that is known. All clones share them.
    hashes: Arc<Mutex<HashMap<u64, String>>>,
}

impl Checkpoints {
    pub fn new(
        run_folder: &Path,
        source: Arc<dyn ModelSource>,
        hashes: HashMap<u64, String>,
    ) -> Checkpoints {
        let hashes = Arc::new(Mutex::new(hashes));
        Checkpoints { run_folder: run_folder.to_owned(), source, hashes }
    }

    /// Such as `model.safetensors`, in the run's folder.
    pub fn path_named(&self, stem: &str) -> PathBuf {
        self.run_folder.join(format!("{stem}.{}", self.source.extension()))
    }

    pub fn path(&self, generation: u64) -> PathBuf {
        self.path_named(&format!("checkpoints/{}", generation_name(generation)))
    }

    /// Where it is put aside, if rating needs it longer than `checkpoints` keeps it.
    pub fn landmark_path(&self, generation: u64) -> PathBuf {
        self.path_named(&format!("landmarks/{}", generation_name(generation)))
    }

    fn find(&self, generation: u64) -> Option<PathBuf> {
        let places = [self.path(generation), self.landmark_path(generation)];
        places.into_iter().find(|path| path.exists())
    }

    pub fn has(&self, generation: u64) -> bool {
        self.find(generation).is_some()
    }

    /// Returns its hash.
    pub fn publish(&self, generation: u64, bytes: &[u8]) -> Result<String> {
        files::publish(&self.path(generation), bytes)?;
        let mut hashes = self.hashes.lock().unwrap_or_else(PoisonError::into_inner);
        hashes.insert(generation, fingerprint(bytes));
        Ok(hashes[&generation].clone())
    }

    /// The content of `path`, which must be this generation's checkpoint or a copy of it.
    pub fn read_copy(&self, path: &Path, generation: u64) -> Result<Vec<u8>> {
        let bytes = read::bytes(path, LARGEST_CHECKPOINT_MB)?;
        let hashes = self.hashes.lock().unwrap_or_else(PoisonError::into_inner);
        if hashes.get(&generation).is_some_and(|hash| *hash != fingerprint(&bytes)) {
            let cause = "damaged: it is not the file that the run wrote. Restore it from a copy, or delete it if the run can do without";
            return Err(Error::in_file(path, cause));
        }
        Ok(bytes)
    }

    pub fn bytes(&self, generation: u64) -> Result<Vec<u8>> {
        self.read_copy(&self.find(generation).unwrap_or_else(|| self.path(generation)), generation)
    }

    pub fn load(&self, generation: u64) -> Result<Checkpoint> {
        self.parse(&self.bytes(generation)?, generation)
    }

    pub fn parse(&self, bytes: &[u8], generation: u64) -> Result<Checkpoint> {
        let evaluators = self.source.evaluators(bytes);
        let evaluators =
            evaluators.map_err(|cause| Error::in_file(&self.path(generation), cause))?;
        let batching = self.source.batching(bytes)?;
        let cost = self.source.cost(bytes)?;
        let cost_of_teacher = self.source.cost_of_teacher(bytes)?;
        Ok(Checkpoint {
            generation,
            cost,
            cost_of_teacher,
            evaluators,
            batching,
            fingerprint: fingerprint(bytes),
        })
    }

    /// For the threads of the current rayon pool.
    pub fn batch_nets(&self, generation: u64, batch: usize) -> Result<Vec<Box<dyn BatchNet>>> {
        self.source.batch_nets(&self.bytes(generation)?, batch, rayon::current_num_threads())
    }
}
