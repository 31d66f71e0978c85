//! The two `keep` rules. Nothing else removes a run's files.

use inarow_base::Result;
use inarow_data::store::files;
use inarow_zero::{Checkpoints, is_landmark, shard_folder};

use crate::config::Config;

/// Remembers how far it has come, so that a generation costs the same however long the run is.
#[derive(Default)]
pub(crate) struct Pruner {
    next_checkpoint: u64,
    next_shards: u64,
}

impl Pruner {
    pub fn prune(
        &mut self,
        config: &Config,
        checkpoints: &Checkpoints,
        newest: u64,
        oldest_in_window: u64,
    ) -> Result<()> {
        // The one before the newest always stays, and self-play needs those within its lag.
        let oldest_needed = newest.saturating_sub(config.selfplay.lag.max(1));
        while self.next_checkpoint < oldest_needed {
            if !self.next_checkpoint.is_multiple_of(config.keep.checkpoints_every) {
                remove(checkpoints, self.next_checkpoint)?;
            }
            self.next_checkpoint += 1;
        }
        while !config.keep.old_shards && self.next_shards < oldest_in_window {
            files::remove(&shard_folder(&checkpoints.run_folder, self.next_shards))?;
            self.next_shards += 1;
        }
        Ok(())
    }
}

/// A landmark is put aside, as rating still needs it.
fn remove(checkpoints: &Checkpoints, generation: u64) -> Result<()> {
    let path = checkpoints.path(generation);
    if is_landmark(generation) && path.exists() {
        files::publish(&checkpoints.landmark_path(generation), checkpoints.bytes(generation)?)?;
    }
    files::remove(&path)
}
