//! `inarow.selfplay`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use inarow_base::settings::within;
use inarow_base::{Error, Result};
use inarow_game::Rules;
use inarow_zero::selfplay::{Job, Part, Recipe, Request};
use pyo3::prelude::*;

use crate::players::Player;
use crate::task::Task;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    games: i64,
    out: PathBuf,
    seed: Option<i64>,
    random_plies: Option<[i64; 2]>,
    balance: Option<i64>,
    temperature: Option<f32>,
    temperature_plies: Option<i64>,
    openings: Option<PathBuf>,
    batch: Option<i64>,
    /// For a new dataset whose net is Python's.
    usual_batch: usize,
}

impl Options {
    fn check(&self) -> Result<(), String> {
        within("games", self.games, 1..=1_000_000_000)?;
        within("seed", self.seed.unwrap_or(0), 0..=i64::MAX)?;
        within("balance", self.balance.unwrap_or(1), 1..=1000)?;
        within("temperature_plies", self.temperature_plies.unwrap_or(0), 0..=1000)?;
        within("batch", self.batch.unwrap_or(0), 0..=16_384)?;
        let [least, most] = self.random_plies.unwrap_or_default();
        within("the least random_plies", least, 0..=484)?;
        within("the most random_plies", most, least..=484)?;
        if self.openings.is_some() && (self.random_plies.is_some() || self.balance > Some(1)) {
            return Err("openings take the place of random_plies and balance".to_owned());
        }
        Ok(())
    }

    fn recipe(&self, rules: Rules, can_batch: bool) -> Result<Recipe> {
        self.check().map_err(Error::Usage)?;
        let count = |number: i64| number as usize;
        let request = Request {
            game: rules,
            seed: self.seed.map(|seed| seed as u64),
            random_plies: self.random_plies.map(|plies| plies.map(count)),
            balance: self.balance.map(count),
            temperature: self.temperature,
            temperature_plies: self.temperature_plies.map(count),
            openings: self.openings.clone(),
            batch: self.batch.map(count),
        };
        let usual_batch = if can_batch { self.usual_batch } else { 0 };
        let recipe = request.recipe(&self.out, || Ok(usual_batch))?;
        if recipe.batch > 0 && !can_batch {
            return Err(Error::usage(
                "batch is for a net from Python, with sims above 0 and no ms=, book= or temperature=",
            ));
        }
        Ok(recipe)
    }
}

#[pyfunction]
pub fn selfplay(py: Python, task: &Task, player: &Player, options: Options) -> PyResult<()> {
    task.work(py, [&player.raised], || {
        let engine = player.blueprint(&task.cancel)?;
        let nets = player.nets().filter(|_| engine.fixed_search().is_some());
        let recipe = options.recipe(player.rules, nets.is_some())?;
        let job = Job::open(&recipe, &engine, options.games as u64, Part::WHOLE, &options.out)?;
        let job = job.cancelled_by(&task.cancel);
        let count = task.counter(job.games_left(), "games");
        let after_game = || {
            count(1);
            ControlFlow::Continue(())
        };
        match nets.filter(|_| recipe.batch > 0) {
            Some(nets) => {
                let threads = rayon::current_num_threads();
                job.run_shared(nets.for_selfplay(recipe.batch, threads), after_game)
            }
            None => job.run(after_game),
        }
    })
}
