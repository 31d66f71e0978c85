//! The settings that a new run takes from its machine. docs/scaling.md lists them.

use inarow_zero::train::Backend;
use serde::{Deserialize, Serialize};

use super::Config;
use crate::host::Host;

/// With fewer, the stages fill the cores in turn, and a lag would only make the games staler.
const CORES_FOR_OVERLAP: usize = 4;
/// Smaller shares of a batch cost more to hand out than they save.
const MOST_TRAIN_THREADS: usize = 8;

/// A GPU takes about as long for a step on one position as on thousands. So a step gets about as many
/// as the cores play meanwhile.
const BATCH_FOR_A_CORE: usize = 128;
const MOST_BATCH: usize = 2048;
/// Even the first generation then has some dozens of steps.
const FIRST_GAMES_FOR_A_CORE: usize = 64;
const MOST_GAMES_FOR_A_CORE: usize = 256;
/// Where the GPU plays too.
const LEAST_GAMES_IN_FLIGHT: usize = 2048;
/// The longest games of a generation end alone, in batches that are nearly empty. So in the end each
/// place in a batch gets this many games.
const GAMES_FOR_A_PLACE: usize = 4;
/// A generation that the clock cuts short loses its games in flight, so the first is a small one.
const PLACES_FOR_A_FIRST_GAME: usize = 4;
/// A limit on games is still to give this many generations.
const LEAST_GENERATIONS: u64 = 20;
/// The steps of a teacher, whose size costs a GPU little.
const GPU_BLOCKS: [[u64; 2]; 2] = [[12_000, 8], [100_000, 12]];
const GPU_CHANNELS: [[u64; 2]; 2] = [[12_000, 64], [100_000, 96]];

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
    let Config { selfplay, train, grow, origin, total_games, .. } = config;
    let names_any = |keys: &[&str]| keys.iter().any(|key| origin.names(key));
    let plays_in_flights = selfplay.batch > 0 && !selfplay.has_opponents();
    if plays_in_flights && !origin.names("selfplay.batch") {
        selfplay.batch = selfplay.batch.max(LEAST_GAMES_IN_FLIGHT / cores);
    }
    if !names_any(&["selfplay.games", "selfplay.most_games"]) {
        let for_a_core = match plays_in_flights {
            true => [selfplay.batch / PLACES_FOR_A_FIRST_GAME, selfplay.batch * GAMES_FOR_A_PLACE],
            false => [FIRST_GAMES_FOR_A_CORE, MOST_GAMES_FOR_A_CORE],
        };
        let limit = if *total_games > 0 { *total_games / LEAST_GENERATIONS } else { u64::MAX };
        let [first, most] = for_a_core.map(|games| limit.min((games * cores) as u64));
        selfplay.games = selfplay.games.max(first);
        selfplay.most_games = selfplay.most_games.max(most);
    }
    if !names_any(&["train.batch", "grow.batch"]) {
        // A small generation has too few positions for large batches.
        let batch = (BATCH_FOR_A_CORE * cores).min(MOST_BATCH).min(2 * selfplay.games as usize);
        train.batch = train.batch.max(batch);
        grow.batch.retain(|&[_, later]| later > train.batch as u64);
    }
    if grow.student && !names_any(&["net.blocks", "net.channels", "grow.blocks", "grow.channels"]) {
        grow.blocks = GPU_BLOCKS.into();
        grow.channels = GPU_CHANNELS.into();
    }
}
