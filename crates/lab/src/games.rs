//! One generation's self-play. It needs no claim on the run, so its parts can go to other machines.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use inarow_base::settings::leaves;
use inarow_base::{Cancel, Result};
use inarow_data::store::Record;
use inarow_engines::{Blueprint, DEFAULT_CACHE_MB, FixedSearch, play_settings};
use inarow_zero::replay::Played;
use inarow_zero::selfplay::{Job, Manifest, Part, Recipe};

use crate::budget::total;
use crate::checkpoints::{Checkpoints, generation_name};
use crate::config::{Config, SelfPlay};

/// The search settings that a game's `engine` always names. It names any other only where that is
/// not the `net` engine's default, so that a new setting changes no stored game.
const ALWAYS_NAMED: [&str; 11] = [
    "search",
    "noise",
    "considered",
    "value_scale",
    "policy_temperature",
    "exploration",
    "tactics",
    "fours",
    "graph",
    "optimism",
    "reuse",
];

pub(crate) fn shard_folder(run_folder: &Path, generation: u64) -> PathBuf {
    run_folder.join("shards").join(generation_name(generation))
}

/// The checkpoint that plays a generation. It depends on numbers alone, never on which stage
/// finished first, and that is why overlapping stages still repeat exactly.
pub(crate) fn player_of(generation: u64, lag: u64) -> u64 {
    generation.saturating_sub(1 + lag)
}

/// The `net` engine that would play these games.
fn engine_text(selfplay: &SelfPlay, simulations: u32) -> String {
    let mut text = format!("net:sims={simulations}");
    for ((key, value), (_, default)) in
        leaves(&selfplay.search).into_iter().zip(leaves(&play_settings()))
    {
        if value != default || ALWAYS_NAMED.contains(&key.as_str()) {
            text += &format!(",{key}={}", value.to_string().trim_matches('"'));
        }
    }
    text
}

fn recipe(config: &Config, generation: u64) -> Recipe {
    let mut recipe = Recipe::new(config.game);
    recipe.seed = config.seed;
    recipe.generation = generation;
    recipe.batch = config.selfplay.batch;
    recipe.random_plies = config.selfplay.random_plies;
    recipe.balance = config.selfplay.balance;
    recipe.temperature = config.selfplay.temperature as f32;
    recipe.temperature_plies = config.selfplay.temperature_plies;
    recipe
}

pub(crate) struct GenerationGames<'a> {
    recipe: Recipe,
    engine: Blueprint,
    checkpoints: &'a Checkpoints,
    player: u64,
    count: u64,
    pub folder: PathBuf,
}

impl<'a> GenerationGames<'a> {
    /// The generation after those `played`, which begin with generation 0.
    pub fn new(
        config: &Config,
        checkpoints: &'a Checkpoints,
        played: &[Played],
        count: u64,
    ) -> Result<Self> {
        let selfplay = &config.selfplay;
        let generation = played.len() as u64;
        let simulations = config.sims_after(total(played).games);
        let folder = shard_folder(&checkpoints.run_folder, generation);
        // The text is only a label, and the run's recorded settings decide the search. So a
        // generation that another release began keeps that release's wording.
        let label = Manifest::peek(&folder)?
            .map_or_else(|| engine_text(selfplay, simulations), |begun| begun.engine);
        let search = FixedSearch { settings: selfplay.search.clone(), simulations };
        let player = player_of(generation, selfplay.lag);
        let engine = checkpoints.load(player)?.searching(search, DEFAULT_CACHE_MB).named(&label);
        Ok(GenerationGames {
            recipe: recipe(config, generation),
            engine,
            checkpoints,
            player,
            count,
            folder,
        })
    }

    /// Those that lack games, of `parts` or of as many as the generation was begun in.
    pub fn unfinished_parts(&self, parts: u64) -> Result<Vec<u64>> {
        Job::unfinished_parts(&self.recipe, &self.engine, self.count, parts, &self.folder)
    }

    /// Plays one of those parts on the current rayon pool.
    pub fn play(
        &self,
        index: u64,
        cancel: &Cancel,
        deadline: &Cancel,
        after_game: impl Fn() + Sync,
    ) -> Result<()> {
        let Some(&part) = Part::all_of(&self.folder, 1)?.get(index as usize) else { return Ok(()) };
        let job = Job::open(&self.recipe, &self.engine, self.count, part, &self.folder)?;
        let job = job.cancelled_by(cancel).ending_at(deadline);
        let after_game = || {
            after_game();
            ControlFlow::Continue(())
        };
        match self.recipe.batch {
            0 => job.run(after_game),
            batch => job.run_shared(self.checkpoints.batch_nets(self.player, batch)?, after_game),
        }
    }
}
