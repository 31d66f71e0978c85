//! One generation's self-play. It needs no claim on the run, so its parts can go to other machines.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use inarow_base::{Cancel, Error, Result};
use inarow_data::SHARD_SUFFIX;
use inarow_data::store::files;
use inarow_engines::{Blueprint, DEFAULT_CACHE_MB};
use inarow_game::Cell;
use inarow_net::Cost;

use crate::checkpoints::{Checkpoint, Checkpoints, generation_name, is_landmark};
use crate::compute;
use crate::method::Method;
use crate::own_search::SearchNet;
use crate::pacer::Pacer;
use crate::replay::{Games, Played};
use crate::selfplay::{Job, Opponents, Part, Recipe, Repeats};
use crate::train::SharedNets;

/// Games against an earlier checkpoint are shared among so many of the newest landmarks.
const EARLIER_OPPONENTS: usize = 4;
/// The last generation of a timed run may have several times the usual games.
const OPENINGS_FOR_A_USUAL_GAME: u64 = 5;

pub fn shard_folder(run_folder: &Path, generation: u64) -> PathBuf {
    run_folder.join("shards").join(generation_name(generation))
}

/// The checkpoint that plays a generation. It depends on numbers alone, never on which stage
/// finished first, and that is why overlapping stages still repeat exactly.
pub fn player_of(generation: u64, lag: u64) -> u64 {
    generation.saturating_sub(1 + lag)
}

/// The list goes on where the `games_before` have left it.
fn openings_of(method: &Method, generation: u64, games_before: u64) -> Vec<Vec<Cell>> {
    let all = &method.given.openings;
    let first = games_before.checked_rem(all.len() as u64).unwrap_or(0) as usize;
    let enough = OPENINGS_FOR_A_USUAL_GAME * method.selfplay.games_in(generation);
    all[first..].iter().chain(&all[..first]).take(enough as usize).cloned().collect()
}

fn recipe(method: &Method, generation: u64, games_before: u64) -> Recipe {
    let mut recipe = Recipe::new(method.game);
    recipe.repeats = Repeats::Allowed;
    recipe.seed = method.seed;
    recipe.generation = generation;
    if method.given.search.is_none() && !method.selfplay.has_opponents() {
        recipe.batch = method.selfplay.batch;
    }
    recipe.openings = openings_of(method, generation, games_before);
    recipe.resign = method.selfplay.resign;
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

/// A `checkpoint` with the search that self-play has after so many games.
fn searching(
    method: &Method,
    checkpoints: &Checkpoints,
    checkpoint: &Checkpoint,
    games_before: u64,
) -> Result<Blueprint> {
    let Some(own) = &method.given.search else {
        let mut search = method.selfplay.search.clone();
        search.considered = method.considered_after(games_before);
        return Ok(checkpoint.player(&search, method.sims_after(games_before), DEFAULT_CACHE_MB));
    };
    let engine = match own.games_at_once(method.selfplay.batch).filter(|&games| games > 1) {
        Some(games) => {
            let nets = checkpoints.batch_nets(checkpoint.generation, games)?;
            let nets = Arc::new(SharedNets::awaiting(method.game, nets, games)?);
            own.player(move || SearchNet::in_batches(nets.clone()))
        }
        None => {
            let evaluators = checkpoint.evaluators.clone();
            own.player(move || SearchNet::alone(&evaluators))
        }
    };
    Ok(engine.with_fingerprint(checkpoint.fingerprint.clone()))
}

/// Those of the checkpoint `player`.
fn opponents(
    method: &Method,
    checkpoints: &Checkpoints,
    player: u64,
    games_before: u64,
) -> Result<Opponents> {
    let mut opponents = Opponents::default();
    if let Some(engine) = &method.given.opponent {
        opponents.add(engine.clone(), method.selfplay.opponent_share);
    }
    if method.selfplay.earlier_share > 0.0 {
        let landmarks = (0..player).rev().filter(|&number| is_landmark(number));
        let earlier: Vec<_> = landmarks.take(EARLIER_OPPONENTS).collect();
        for &number in &earlier {
            let engine = searching(method, checkpoints, &checkpoints.load(number)?, games_before)?;
            let share = method.selfplay.earlier_share / earlier.len() as f64;
            opponents.add(engine.named(&generation_name(number)), share);
        }
    }
    Ok(opponents)
}

pub struct GenerationGames<'a> {
    recipe: Recipe,
    engine: Blueprint,
    opponents: Opponents,
    /// Where each game needs a thread of its own.
    games_at_once: Option<usize>,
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
        let checkpoint = checkpoints.load(player)?;
        let engine = searching(method, checkpoints, &checkpoint, games_before)?;
        let opponents = opponents(method, checkpoints, player, games_before)?;
        let games_at_once = match &method.given.search {
            Some(own) => own.games_at_once(method.selfplay.batch),
            None if !method.selfplay.has_opponents() => None,
            None => Blueprint::games_at_once(opponents.engines.iter().chain([&engine])),
        };
        let label = engine.resolved().to_owned();
        Ok(GenerationGames {
            recipe: recipe(method, generation, games_before),
            engine: engine.named(&label),
            opponents,
            games_at_once,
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
            0 => job.run_against(&self.opponents, self.games_at_once, after_game),
            batch => job.run_shared(self.checkpoints.batch_nets(self.player, batch)?, after_game),
        }
    }

    /// The games that have been played, with what they cost.
    pub fn load(&self, method: &Method) -> Result<Games> {
        let mut games = Games::load(&self.folder, method, self.games_before)?;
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
    let load = || Games::load(&folder, method, Played::total(before).games);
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
