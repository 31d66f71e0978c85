//! The settings that a new run takes from its machine. docs/scaling.md lists them.

use inarow_zero::train::Backend;
use serde::{Deserialize, Serialize};

use crate::host::Host;

/// With fewer, the stages fill the cores in turn, and a lag would only make the games staler.
const CORES_FOR_OVERLAP: usize = 4;
/// Smaller shares of a batch cost more to hand out than they save.
const MOST_TRAIN_THREADS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub lag: u64,
    pub train_threads: usize,
    pub selfplay_batch: usize,
}

impl Machine {
    pub fn of(host: &Host, backend: &dyn Backend) -> Machine {
        let has_gpu = host.expects_gpu || backend.trains_on_gpu();
        Machine {
            lag: u64::from(has_gpu || host.cores >= CORES_FOR_OVERLAP),
            train_threads: (host.cores / 2).clamp(2, MOST_TRAIN_THREADS),
            selfplay_batch: backend.selfplay_batch(),
        }
    }
}
