//! The settings that a new run takes from its machine. docs/scaling.md lists them.

use inarow_zero::train::Backend;
use serde::{Deserialize, Serialize};

use super::Config;
use crate::host::Host;

/// With fewer, the stages fill the cores in turn, and a lag would only make the games staler.
const CORES_FOR_OVERLAP: usize = 4;
/// Smaller shares of a batch cost more to hand out than they save.
const MOST_TRAIN_THREADS: usize = 8;

/// A call to a GPU takes about as long for one position as for thousands.
const LEAST_GAMES_IN_FLIGHT: usize = 2048;
/// The longest games of a generation end alone, in batches that are nearly empty. So each place in a
/// batch gets this many games.
const GAMES_FOR_A_PLACE: usize = 4;
/// A limit on games is still to give this many generations.
const LEAST_GENERATIONS: u64 = 20;
const GPU_TRAIN_BATCH: usize = 1024;
/// The first net, and the steps of its teacher.
const GPU_NET: [usize; 2] = [4, 48];
const GPU_BLOCKS: [[u64; 2]; 2] = [[12_000, 8], [400_000, 12]];
const GPU_CHANNELS: [[u64; 2]; 3] = [[12_000, 64], [200_000, 96], [1_000_000, 128]];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub lag: u64,
    pub train_threads: usize,
    pub selfplay_batch: usize,
    /// `None` without one.
    pub cores_beside_a_gpu: Option<usize>,
}

impl Machine {
    pub fn of(host: &Host, backend: &dyn Backend) -> Machine {
        let has_gpu = host.expects_gpu || backend.trains_on_gpu();
        Machine {
            lag: u64::from(has_gpu || host.cores >= CORES_FOR_OVERLAP),
            train_threads: (host.cores / 2).clamp(2, MOST_TRAIN_THREADS),
            selfplay_batch: backend.selfplay_batch(),
            cores_beside_a_gpu: backend.trains_on_gpu().then_some(host.cores),
        }
    }

    /// Gives `config` its values for the settings that the user has not named.
    pub fn fill_in(self, config: &mut Config, backend: &dyn Backend) {
        if !config.origin.names("selfplay.lag") {
            config.selfplay.lag = if config.rating.ms.is_empty() { self.lag } else { 0 };
        }
        if !config.origin.names("selfplay.batch") {
            config.selfplay.batch = self.selfplay_batch;
        }
        if !config.origin.names("train.threads") {
            config.train.threads = self.train_threads;
        }
        // A preset that never grows has its sizes for a reason, and a user's search sets its own pace.
        if let Some(cores) = self.cores_beside_a_gpu
            && !config.grow.sims.is_empty()
            && backend.own_search().is_none()
        {
            fill_a_gpu(config, cores);
        }
    }
}

fn fill_a_gpu(config: &mut Config, cores: usize) {
    let Config { selfplay, train, net, grow, origin, total_games, .. } = config;
    let names_any = |keys: &[&str]| keys.iter().any(|key| origin.names(key));
    let plays_in_flights = selfplay.batch > 0 && !selfplay.has_opponents();
    if plays_in_flights && !origin.names("selfplay.batch") {
        selfplay.batch = selfplay.batch.max(LEAST_GAMES_IN_FLIGHT / cores);
    }
    if plays_in_flights && !names_any(&["selfplay.games", "selfplay.most_games"]) {
        let filling = (GAMES_FOR_A_PLACE * selfplay.batch * cores) as u64;
        let most = if *total_games > 0 { *total_games / LEAST_GENERATIONS } else { u64::MAX };
        selfplay.games = selfplay.games.max(filling.min(most));
        selfplay.most_games = selfplay.most_games.max(2 * selfplay.games);
    }
    // A small generation has too few positions for large batches.
    let is_large = selfplay.games >= GPU_TRAIN_BATCH as u64;
    if is_large && !names_any(&["train.batch", "grow.batch"]) {
        train.batch = GPU_TRAIN_BATCH;
        grow.batch.clear();
    }
    if !names_any(&["net.blocks", "net.channels", "grow.blocks", "grow.channels"]) {
        [net.blocks, net.channels] = GPU_NET;
        grow.blocks = GPU_BLOCKS.into();
        grow.channels = GPU_CHANNELS.into();
    }
}
