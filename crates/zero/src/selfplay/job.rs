//! Fills a folder with shards, and takes up where it stopped.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;

use crate::train::{BatchNet, SharedNets};
use inarow_base::{Cancel, Error, Result};
use inarow_data::GameRecord;
use inarow_data::parallel::{self as parallel, Queue};
use inarow_data::store::{Folder, Lock};
use inarow_engines::{Blueprint, NetSearch};
use inarow_game::Position;
use inarow_search::BatchEvaluator;

use crate::selfplay::batched::{self, Batched};
use crate::selfplay::game::play_until;
use crate::selfplay::manifest::Manifest;
use crate::selfplay::opponents::Opponents;
use crate::selfplay::part::{MOST_PARTS, Part};
use crate::selfplay::recipe::{Recipe, Repeats};
use crate::selfplay::shards::Shards;
use crate::selfplay::variety::Variety;

const NOT_FOR_BATCHES: &str = "batched self-play needs the engine net with sims above 0, and without ms=, book= or temperature=";

/// A claim on one part of a dataset, held until it is dropped.
pub struct Job {
    recipe: Recipe,
    engine: Blueprint,
    shards: Shards,
    cancel: Cancel,
    deadline: Cancel,
    _lock: Lock,
}

impl Job {
    /// Claims `part` of a dataset of `games` games. A folder made in another way is refused. The
    /// options that `engine` leaves out are as the folder records them.
    pub fn open(
        recipe: &Recipe,
        engine: &Blueprint,
        games: u64,
        part: Part,
        folder: &Path,
    ) -> Result<Job> {
        if recipe.batch > 0 && engine.fixed_search().is_none() {
            return Err(Error::usage(NOT_FOR_BATCHES));
        }
        // The parts share the folder, so each holds it only for this moment, and then a lock of its own.
        let claim = Folder::claim_in_turn(folder)?;
        let _lock = Lock::take(&folder.join(format!(".lock-{}", part.index)), folder)?;
        if part.index > 0 && Manifest::recorded_parts(folder)? == Some(1) {
            // One part would be free to change, but not while it is being played.
            Lock::take(&folder.join(".lock-0"), folder)?;
        }
        let (recipe, engine) = Manifest::enter(&claim, recipe, engine, part.count)?;
        drop(claim);
        let is_new_work = recipe.repeats != Repeats::Allowed;
        let has_no_values =
            || engine.build().static_evaluation(&Position::new(recipe.game)).is_none();
        if is_new_work && recipe.balance > 1 && has_no_values() {
            return Err(Error::usage(
                "balance would do nothing: it needs an engine that values positions, such as net or alphabeta",
            ));
        }
        let places = games.saturating_sub(part.index).div_ceil(part.count);
        Ok(Job {
            recipe,
            engine,
            shards: Shards::missing(folder, part, places)?,
            cancel: Cancel::new(),
            deadline: Cancel::new(),
            _lock,
        })
    }

    /// The work then ends with [`Error::Interrupted`], and the unfinished shard is played again later.
    pub fn cancelled_by(self, cancel: &Cancel) -> Job {
        Job { cancel: cancel.clone(), ..self }
    }

    /// Once `deadline` is cancelled the work ends well, even in the middle of a move. The games
    /// before the first unfinished one are published.
    pub fn ending_at(self, deadline: &Cancel) -> Job {
        Job { deadline: deadline.clone(), ..self }
    }

    /// Begins the dataset in `parts` parts if it is new, and lists those that lack games.
    #[doc(hidden)]
    pub fn unfinished_parts(
        recipe: &Recipe,
        engine: &Blueprint,
        games: u64,
        parts: u64,
        folder: &Path,
    ) -> Result<Vec<u64>> {
        let mut unfinished = Vec::new();
        for part in Part::all_of(folder, parts)? {
            if Job::open(recipe, engine, games, part, folder)?.games_left() > 0 {
                unfinished.push(part.index);
            }
        }
        Ok(unfinished)
    }

    /// With the options that the folder records.
    pub fn engine(&self) -> &Blueprint {
        &self.engine
    }

    pub fn games_left(&self) -> u64 {
        self.shards.games()
    }

    /// Plays the missing games on the current rayon pool. `after_game` may break to end early,
    /// and what has been played is then published. Under a clock, no more threads search than there are cores.
    pub fn run(&self, after_game: impl FnMut() -> ControlFlow<()> + Send) -> Result<()> {
        self.run_against(&Opponents::default(), None, after_game)
    }

    /// The same with `opponents` in some games. Any `games_at_once` each get a thread, and their
    /// leaves join into batches.
    pub(crate) fn run_against(
        &self,
        opponents: &Opponents,
        games_at_once: Option<usize>,
        after_game: impl FnMut() -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let stop = self.cancel_or_deadline();
        let build =
            if games_at_once.is_some() { Blueprint::build_batched } else { Blueprint::build };
        let worker = |queue: &Queue<GameRecord>| {
            let mut engine = None;
            let mut others = HashMap::new();
            while let Some(item) = queue.claim() {
                let engine = engine.get_or_insert_with(|| build(&self.engine));
                let number = self.shards.game_number(item);
                let mut against = String::new();
                let opponent = opponents.of_game(&self.recipe, number).map(|(which, side)| {
                    let blueprint = &opponents.engines[which];
                    against = format!(" against {}", blueprint.name());
                    let other = others.entry(which).or_insert_with(|| build(blueprint));
                    (other.as_mut() as _, side)
                });
                let played = play_until(&self.recipe, engine.as_mut(), opponent, number, &stop);
                queue.deliver(
                    item,
                    played.map(|mut record| {
                        record.engine = against;
                        record
                    }),
                );
            }
        };
        let all: Vec<_> = opponents.engines.iter().chain([&self.engine]).collect();
        let wanted = games_at_once.unwrap_or_else(rayon::current_num_threads);
        let threads = Blueprint::games_on_the_clock(&all, false, wanted)?.or(games_at_once);
        parallel::on_threads(threads, || self.write_games(worker, after_game))
    }

    /// The same with `Recipe::batch` games in flight on each thread, which has one of `evaluators`.
    pub fn run_batched<E: BatchEvaluator>(
        &self,
        evaluators: impl Fn(&NetSearch) -> E + Sync,
        after_game: impl FnMut() -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let search = self.engine.net_search().ok_or_else(|| Error::usage(NOT_FOR_BATCHES))?;
        self.run_in_flights(|| evaluators(search), after_game)
    }

    /// The same with `nets` that all threads share. While no net is free, the waiting threads'
    /// leaves join into one batch.
    pub fn run_shared(
        &self,
        nets: Vec<Box<dyn BatchNet>>,
        after_game: impl FnMut() -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let shared = SharedNets::new(self.recipe.game, nets, usize::MAX)?;
        self.run_in_flights(|| &shared, after_game)
    }

    fn run_in_flights<E: BatchEvaluator>(
        &self,
        evaluator: impl Fn() -> E + Sync,
        after_game: impl FnMut() -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let search = self.engine.fixed_search().filter(|_| self.recipe.batch > 0);
        // Or else the first thread could take all the games of a small job.
        let fair_share = self.games_left().div_ceil(rayon::current_num_threads() as u64);
        let batched = Batched {
            recipe: &self.recipe,
            search: search.ok_or_else(|| Error::usage("the recipe has no batch"))?,
            in_flight: self.recipe.batch.min(fair_share as usize),
            cancel: &self.cancel_or_deadline(),
        };
        let worker = |queue: &Queue<GameRecord>| {
            batched::work(&batched, &mut evaluator(), queue, |item| self.shards.game_number(item));
        };
        self.write_games(worker, after_game)
    }

    fn cancel_or_deadline(&self) -> Cancel {
        let deadline = self.deadline.clone();
        self.cancel.or_when(move || deadline.is_cancelled())
    }

    /// Runs `worker` on each thread, and writes the games, which come in order, into their shards.
    fn write_games(
        &self,
        worker: impl Fn(&Queue<GameRecord>) + Sync,
        mut after_game: impl FnMut() -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let count = usize::try_from(self.games_left()).map_err(Error::failed)?;
        let mut writer = self.shards.writer();
        let mut variety = Variety::new(&self.recipe, &self.shards.published, count);
        let played = parallel::with_workers(count, worker, |item, mut record| {
            variety.check(&record)?;
            record.engine.insert_str(0, self.engine.name());
            record.model = self.engine.fingerprint();
            writer.push(item, &record)?;
            Ok(after_game())
        });
        match played {
            Ok(()) => writer.publish(),
            Err(Error::Interrupted) if !self.cancel.is_cancelled() => writer.publish(),
            Err(error) => Err(error),
        }
    }
}

impl Part {
    /// The parts that the dataset in `folder` was begun in, or `count` of them for a new one.
    #[doc(hidden)]
    pub fn all_of(folder: &Path, count: u64) -> Result<Vec<Part>> {
        let count = Manifest::recorded_parts(folder)?.unwrap_or(count).clamp(1, MOST_PARTS);
        Ok((0..count).map(|index| Part { index, count }).collect())
    }
}
