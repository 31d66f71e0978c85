use std::ops::{ControlFlow, RangeInclusive};
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use inarow_data::openings;
use inarow_selfplay::{Job, Part, Recipe};
use inarow_support::config::within;
use inarow_support::text::grouped;
use inarow_support::{Error, Result};

use super::{Game, parse_plies};
use crate::console;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    game: Game,

    /// The engine that plays both sides, such as table or net:search=gumbel,noise=1,sims=64
    #[arg(long)]
    engine: String,

    /// Games in the whole dataset; a larger number later adds to it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    games: u64,

    /// The dataset's folder; the same command finishes an interrupted job
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Plays only part I of N, with I from 0; the parts may share the folder
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Part,

    /// Starts game n from opening n of this list, round and round; or renju26
    #[arg(long, value_name = "FILE", conflicts_with_all = ["random_plies", "balance"])]
    openings: Option<PathBuf>,

    /// Random stones to start from, such as 0 or 2-6 [default: 1-6; up to 10 under gravity]
    #[arg(long, value_name = "RANGE", value_parser = parse_plies)]
    random_plies: Option<RangeInclusive<usize>>,

    /// Tries this many random starts, and keeps the one that the engine finds most even
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1000))]
    balance: u16,

    /// Draws each move from the search policy to the power 1/T; 0 plays the best
    #[arg(long, value_name = "T", default_value_t = 0.0)]
    temperature: f32,

    /// How many moves after the start the temperature holds for [default: all]
    #[arg(long, value_name = "N")]
    temperature_plies: Option<usize>,

    /// The same seed gives the same games
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let rules = self.game.rules()?;
        within("--temperature", self.temperature, 0.0..=100.0).map_err(Error::Usage)?;
        let engine = inarow::registry().prepare(&self.engine, rules)?;
        let mut recipe = Recipe::new(rules);
        (recipe.seed, recipe.balance, recipe.temperature) =
            (self.seed, self.balance.into(), self.temperature);
        recipe.random_plies =
            self.random_plies.map_or(recipe.random_plies, |range| [*range.start(), *range.end()]);
        recipe.temperature_plies = self.temperature_plies.unwrap_or(recipe.temperature_plies);
        recipe.openings =
            self.openings.map_or(Ok(Vec::new()), |path| openings::read(&path, rules))?;

        let job = Job::open(&recipe, &engine, self.games, self.shard, &self.out)?;
        let (games, started) = (job.games_left(), Instant::now());
        let bar = console::bar(games, "games");
        job.run(|| {
            bar.inc(1);
            ControlFlow::Continue(())
        })?;
        bar.finish_and_clear();
        console::print(&match games {
            0 => format!("{} already holds these games\n", self.out.display()),
            _ => format!(
                "Played {} games in {:.1} s into {}\n",
                grouped(games),
                started.elapsed().as_secs_f64(),
                self.out.display()
            ),
        })
    }
}
