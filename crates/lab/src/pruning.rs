//! The two `keep` rules. Nothing else removes a run's files.

use inarow_base::Result;
use inarow_data::store::files;

use crate::checkpoints::Checkpoints;
use crate::config::Config;
use crate::games::shard_folder;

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
                checkpoints.prune(self.next_checkpoint)?;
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
