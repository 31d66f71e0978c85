use std::ops::{ControlFlow, RangeInclusive};
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use inarow_data::openings;
use inarow_engines::Blueprint;
use inarow_selfplay::{Job, Part, Recipe};
use inarow_slurm::Round;
use inarow_support::config::{Layers, within};
use inarow_support::text::grouped;
use inarow_support::{Error, Result};
use serde::{Deserialize, Serialize};

use super::device::DeviceName;
use super::slurm::{Slurm, Work};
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
    #[arg(long, value_name = "I/N", default_value = "0/1", conflicts_with = "slurm")]
    shard: Part,

    /// Starts game n from opening n of this list, round and round; or renju26
    #[arg(long, value_name = "FILE", conflicts_with_all = ["random_plies", "balance"])]
    openings: Option<PathBuf>,

    /// Random stones to start from, such as 0 or 2-6 [default: 1-6; up to 10 under gravity; fewer on small boards]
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
    /// Evaluates through libtorch, with this many games in flight on each thread [default: 256 on a GPU; else int8, one at a time]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=16_384))]
    batch: Option<u16>,
    /// Where libtorch evaluates the batches
    #[arg(long, value_enum, default_value = "cpu")]
    device: DeviceName,
    #[command(flatten)]
    slurm: Slurm,
    /// A TOML file with a slurm section
    #[arg(long, value_name = "FILE", requires = "slurm")]
    config: Option<PathBuf>,
    /// Changes one Slurm setting, such as slurm.tasks=16
    #[arg(long, value_name = "KEY=VALUE", requires = "slurm")]
    set: Vec<String>,
}

const DEFAULT_BATCH: u16 = 256;

#[derive(Default, Serialize, Deserialize)]
struct Config {
    slurm: inarow_slurm::Settings,
}

struct Plan<'a> {
    arguments: &'a Arguments,
    recipe: Recipe,
    engine: Blueprint,
    tasks: u64,
}

impl Plan<'_> {
    fn open(&self, part: Part) -> Result<Job<'_>> {
        Job::open(&self.recipe, &self.engine, self.arguments.games, part, &self.arguments.out)
    }

    fn play(&self, part: Part) -> Result<()> {
        #[cfg(feature = "torch")]
        let device = self.arguments.device.find()?;
        let (job, out) = (self.open(part)?, self.arguments.out.display());
        let (games, started) = (job.games_left(), Instant::now());
        let bar = console::bar(games, "games");
        let count = || {
            bar.inc(1);
            ControlFlow::Continue(())
        };
        match self.recipe.batch {
            #[cfg(feature = "torch")]
            batch @ 1.. => job.run_batched(
                |search| inarow_train::TorchNet::batched(&search.model, device, batch),
                count,
            ),
            _ => job.run(count),
        }?;
        bar.finish_and_clear();
        console::print(&match games {
            0 => format!("{out} already holds these games\n"),
            _ => format!(
                "Played {} games in {:.1} s into {out}\n",
                grouped(games),
                started.elapsed().as_secs_f64()
            ),
        })
    }
}

impl Work for Plan<'_> {
    const GATHERS: bool = false;

    fn task_count(&self) -> u64 {
        self.tasks
    }

    fn next_round(&self) -> Result<Option<Round>> {
        let Arguments { games, out, .. } = self.arguments;
        let tasks = Job::unfinished_parts(&self.recipe, &self.engine, *games, self.tasks, out)?;
        Ok((!tasks.is_empty()).then(|| Round {
            name: "self-play".to_owned(),
            tasks,
            gathers: false,
        }))
    }

    fn task(&self, index: u64) -> Result<()> {
        Part::all_of(&self.arguments.out, self.tasks)?
            .get(index as usize)
            .map_or(Ok(()), |&part| self.play(part))
    }
}

impl Arguments {
    fn recipe(&self) -> Result<Recipe> {
        within("--temperature", self.temperature, 0.0..=100.0).map_err(Error::Usage)?;
        let mut recipe = Recipe::new(self.game.rules()?);
        (recipe.seed, recipe.balance, recipe.temperature) =
            (self.seed, self.balance.into(), self.temperature);
        recipe.random_plies = self
            .random_plies
            .as_ref()
            .map_or(recipe.random_plies, |range| [*range.start(), *range.end()]);
        recipe.temperature_plies = self.temperature_plies.unwrap_or(recipe.temperature_plies);
        recipe.openings = self
            .openings
            .as_ref()
            .map_or(Ok(Vec::new()), |path| openings::read(path, recipe.game))?;
        // A cluster's nodes differ, and all must make the same dataset.
        let on_gpu =
            self.device == DeviceName::Cuda || (!self.slurm.is_on() && self.device.finds_gpu());
        recipe.batch = self.batch.or(on_gpu.then_some(DEFAULT_BATCH)).map_or(0, usize::from);
        #[cfg(not(feature = "torch"))]
        if recipe.batch > 0 {
            super::needs_libtorch("selfplay --batch")?;
        }
        Ok(recipe)
    }

    pub fn run(self) -> Result<()> {
        let mut layers = Layers::new(&Config::default(), |config| config.slurm.check())?;
        self.config.as_ref().map_or(Ok(()), |path| layers.add_file(path))?;
        self.set.iter().try_for_each(|assignment| layers.add_override(assignment))?;
        let (settings, recipe) = (layers.finish()?.slurm, self.recipe()?);
        let engine = inarow::registry().prepare(&self.engine, recipe.game)?;
        let plan = Plan { arguments: &self, recipe, engine, tasks: settings.tasks };
        if self.slurm.is_on() {
            self.slurm.run(&settings, &self.out, &plan)
        } else {
            plan.play(self.shard)
        }
    }
}
