//! One generation's self-play. It needs no claim on the run, so its parts can go to other machines.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use inarow_base::{Cancel, Error, Result};
use inarow_data::SHARD_SUFFIX;
use inarow_data::store::files;
use inarow_engines::{Blueprint, DEFAULT_CACHE_MB};
use inarow_net::Cost;

use crate::checkpoints::{Checkpoints, generation_name};
use crate::compute;
use crate::method::Method;
use crate::pacer::Pacer;
use crate::replay::{Games, Played};
use crate::selfplay::{Job, Part, Recipe, Repeats};

pub fn shard_folder(run_folder: &Path, generation: u64) -> PathBuf {
    run_folder.join("shards").join(generation_name(generation))
}

/// The checkpoint that plays a generation. It depends on numbers alone, never on which stage
/// finished first, and that is why overlapping stages still repeat exactly.
pub fn player_of(generation: u64, lag: u64) -> u64 {
    generation.saturating_sub(1 + lag)
}

fn recipe(method: &Method, generation: u64) -> Recipe {
    let mut recipe = Recipe::new(method.game);
    recipe.repeats = Repeats::Allowed;
    recipe.seed = method.seed;
    recipe.generation = generation;
    recipe.batch = method.selfplay.batch;
    recipe.random_plies = method.selfplay.random_plies;
    recipe.balance = method.selfplay.balance;
    recipe.temperature = method.selfplay.temperature as f32;
    recipe.temperature_plies = method.selfplay.temperature_plies;
    if !method.game.gravity() {
        recipe.middle = method.selfplay.middle;
        recipe.prove = method.selfplay.prove;
        recipe.draw_chance = method.selfplay.draw_chance;
    }
    recipe
}

pub struct GenerationGames<'a> {
    recipe: Recipe,
    engine: Blueprint,
    checkpoints: &'a Checkpoints,
    player: u64,
    cost: Option<Cost>,
    cost_of_teacher: Cost,
    games_before: u64,
    count: u64,
    folder: PathBuf,
}

impl<'a> GenerationGames<'a> {
    /// The generation after those `played`, which begin with generation 0.
    pub fn new(
        method: &Method,
        checkpoints: &'a Checkpoints,
        played: &[Played],
        count: u64,
    ) -> Result<Self> {
        let generation = played.len() as u64;
        let player = player_of(generation, method.selfplay.lag);
        let games_before = Played::total(played).games;
        let simulations = method.sims_after(games_before);
        let mut search = method.selfplay.search.clone();
        search.considered = method.considered_after(games_before);
        let checkpoint = checkpoints.load(player)?;
        let engine = checkpoint.player(&search, simulations, DEFAULT_CACHE_MB);
        let label = engine.resolved().to_owned();
        Ok(GenerationGames {
            recipe: recipe(method, generation),
            engine: engine.named(&label),
            checkpoints,
            player,
            cost: checkpoint.cost,
            cost_of_teacher: checkpoint.cost_of_teacher,
            games_before,
            count,
            folder: shard_folder(&checkpoints.run_folder, generation),
        })
    }

    /// Those that lack games, of `parts` or of as many as the generation was begun in.
    pub fn unfinished_parts(&self, parts: u64) -> Result<Vec<u64>> {
        Job::unfinished_parts(&self.recipe, &self.engine, self.count, parts, &self.folder)
    }

    /// Plays one of those parts on the current rayon pool.
    pub fn play_part(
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

    /// The games that have been played, with what they cost.
    pub fn load(&self, method: &Method) -> Result<Games> {
        let mut games = Games::load(&self.folder, method.game, method.train.value_mix)?;
        if let Some(cost) = self.cost {
            compute::count(&mut games, cost, self.cost_of_teacher, method, self.games_before)?;
        }
        Ok(games)
    }

    fn play(&self, cancel: &Cancel, deadline: &Cancel, after_game: impl Fn() + Sync) -> Result<()> {
        let parts = self.unfinished_parts(1)?;
        parts.into_iter().try_for_each(|part| self.play_part(part, cancel, deadline, &after_game))
    }
}

/// The games of the last generation of those `played`. Any that have gone missing are played again.
pub fn read_back(
    method: &Method,
    checkpoints: &Checkpoints,
    played: &[Played],
    cancel: &Cancel,
) -> Result<Games> {
    let (recorded, before) = played.split_last().expect("generation 0 is always there");
    let folder = shard_folder(&checkpoints.run_folder, before.len() as u64);
    let load = || Games::load(&folder, method.game, method.train.value_mix);
    let as_recorded = |games| Games { played: *recorded, ..games };
    if let Ok(games) = load()
        && games.played.games == recorded.games
    {
        return Ok(as_recorded(games));
    }
    let fault = |what: String| {
        Error::in_file(&folder, format!("the run played {} games here, {what}", recorded.games))
    };
    let replayed = GenerationGames::new(method, checkpoints, before, recorded.games)
        .and_then(|generation| generation.play(cancel, &Cancel::new(), || ()));
    cancel.check()?;
    replayed.map_err(|cause| fault(format!("and cannot play the missing ones again: {cause}")))?;
    let games = load()?;
    if games.played.games != recorded.games {
        return Err(fault(format!("and now there are {}", games.played.games)));
    }
    log::warn!("{} lacked games, which have been played again", folder.display());
    Ok(as_recorded(games))
}

/// A generation that is ready for training.
pub struct NewGames {
    pub games: Games,
    pub seconds: f64,
}

/// One generation after another, as far as the pacer allows.
pub(crate) struct SelfPlayStage<'a> {
    pub method: Method,
    checkpoints: Checkpoints,
    /// Every generation from 0, trained on or not.
    played: Vec<Played>,
    pacer: &'a dyn Pacer,
    /// Whether the clock has ended a generation. What more fits is known once training has caught up.
    was_cut_short: bool,
}

impl<'a> SelfPlayStage<'a> {
    pub fn new(
        method: &Method,
        checkpoints: &Checkpoints,
        played: &[Played],
        pacer: &'a dyn Pacer,
    ) -> Self {
        let (method, checkpoints) = (method.clone(), checkpoints.clone());
        SelfPlayStage { method, checkpoints, played: played.to_vec(), pacer, was_cut_short: false }
    }

    /// Plays on the current rayon pool. `None` when the budget allows no more games.
    pub fn play_next(&mut self, cancel: &Cancel) -> Result<Option<NewGames>> {
        let pacer = self.pacer;
        let started = pacer.seconds();
        let Some(count) = pacer.games_after(&self.played).filter(|_| !self.was_cut_short) else {
            return Ok(None);
        };
        let generation =
            GenerationGames::new(&self.method, &self.checkpoints, &self.played, count)?;
        let work = pacer.share_of_work(&self.played);
        let games_seen = AtomicU64::new(0);
        generation.play(cancel, &pacer.selfplay_deadline(), || {
            games_seen.fetch_add(1, Relaxed);
            pacer.note_played(1.0, pacer.progress(work));
        })?;
        let is_shard = |name: &str| name.ends_with(SHARD_SUFFIX);
        if files::find(std::slice::from_ref(&generation.folder), &is_shard)?.is_empty() {
            return Ok(None);
        }

        let games = generation.load(&self.method)?;
        // An earlier sitting, or a cluster, may have played some of them.
        let unseen = games.played.games as f64 - games_seen.into_inner() as f64;
        pacer.note_played(unseen, pacer.progress(work));
        self.was_cut_short = games.played.games < count;
        self.played.push(games.played);
        Ok(Some(NewGames { games, seconds: pacer.seconds() - started }))
    }
}
