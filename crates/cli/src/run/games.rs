//! A generation's self-play. It needs no claim on the run, so its parts can go to other machines.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use inarow_engines::Blueprint;
use inarow_selfplay::{Job, Part, Recipe};
use inarow_support::{Error, Result};
use inarow_train::{Checkpoint, Device, TorchNet};

use super::history::History;
use super::{Config, STATE_FILE, checkpoint_engine, shard_folder};

/// The games of a run's next generation.
pub struct NextGames {
    recipe: Recipe,
    engine: Blueprint,
    pub(super) count: u64,
    folder: PathBuf,
}

impl NextGames {
    /// For the run in `folder`, which must have its first checkpoint.
    pub fn of(folder: &Path) -> Result<NextGames> {
        let state = Checkpoint::load(&folder.join(STATE_FILE))?
            .ok_or_else(|| Error::in_file(folder, "holds no run"))?;
        NextGames::new(folder, &state.progress()?)
    }

    pub(super) fn new(folder: &Path, history: &History) -> Result<NextGames> {
        let (config, number) = (&history.identity, history.latest() + 1);
        let Config { game, seed, selfplay, .. } = config;
        let mut recipe = Recipe::new(*game);
        (recipe.seed, recipe.generation, recipe.batch) = (*seed, number, selfplay.batch);
        (recipe.random_plies, recipe.balance) = (selfplay.random_plies, selfplay.balance);
        (recipe.temperature, recipe.temperature_plies) =
            (selfplay.temperature as f32, selfplay.temperature_plies);
        Ok(NextGames {
            recipe,
            engine: checkpoint_engine(
                &crate::registry(),
                folder,
                config,
                &selfplay.search.engine(),
                number - 1,
            )?,
            count: history
                .schedules
                .last()
                .map_or(0, |schedule| schedule.next_games(config, &history.played())),
            folder: shard_folder(folder, number),
        })
    }

    /// Whether they are evaluated through libtorch, and so on a device.
    pub fn is_batched(&self) -> bool {
        self.recipe.batch > 0
    }

    /// Those that lack games, of `parts` or of as many as the generation was begun in.
    pub fn unfinished_parts(&self, parts: u64) -> Result<Vec<u64>> {
        Job::unfinished_parts(&self.recipe, &self.engine, self.count, parts, &self.folder)
    }

    /// Plays part `index` of those, on the current rayon pool, until `after_game` breaks.
    pub fn play(
        &self,
        index: u64,
        parts: u64,
        device: Device,
        after_game: impl FnMut() -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let Some(&part) = Part::all_of(&self.folder, parts)?.get(index as usize) else {
            return Ok(());
        };
        let job = Job::open(&self.recipe, &self.engine, self.count, part, &self.folder)?;
        match self.recipe.batch {
            0 => job.run(after_game),
            batch => job
                .run_batched(|search| TorchNet::batched(&search.model, device, batch), after_game),
        }
    }
}
