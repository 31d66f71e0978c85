use std::ops::{ControlFlow, RangeInclusive};
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use inarow_base::Result;
use inarow_base::settings::Layers;
use inarow_base::text::grouped;
use inarow_data::store::read;
use inarow_engines::Blueprint;
use inarow_game::Rules;
use inarow_lab::slurm::Round;
use inarow_zero::selfplay::{Job, Part, Recipe, Request};
use inarow_zero::train::BatchNet;
use serde::{Deserialize, Serialize};

use super::arguments::{Game, parse_plies};
use super::device::DeviceName;
use super::slurm::{Slurm, Work};
use crate::console;
use crate::ctrl_c::{self, CANCEL};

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

    /// The dataset's folder; an interrupted job goes on, and what is left out is as the folder records
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Plays only part I of N, with I from 0; the parts may share the folder
    #[arg(long, value_name = "I/N", default_value = "0/1", conflicts_with = "slurm")]
    shard: Part,

    /// Starts game n from opening n of this list, round and round; or renju26
    #[arg(long, value_name = "FILE", conflicts_with_all = ["random_plies", "balance"])]
    openings: Option<PathBuf>,

    /// Random stones to start from, such as 0 or 2-6 [default: up to 6, or 10 under gravity, and enough that the games differ]
    #[arg(long, value_name = "RANGE", value_parser = parse_plies)]
    random_plies: Option<RangeInclusive<usize>>,

    /// Tries this many random starts, and keeps the one that the engine finds most even [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    balance: Option<u16>,

    /// Draws each move from the search policy to the power 1/T; 0 plays the best [default: 0]
    #[arg(long, value_name = "T")]
    temperature: Option<f32>,

    /// How many moves after the start the temperature holds for [default: all]
    #[arg(long, value_name = "N")]
    temperature_plies: Option<usize>,

    /// The same seed gives the same games [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Evaluates through libtorch, with this many games in flight on each thread [default: 256 on a GPU; 64 for a .pt model; else int8, one at a time]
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

#[derive(Default, Serialize, Deserialize)]
struct Config {
    slurm: inarow_lab::slurm::Settings,
}

struct Plan<'a> {
    arguments: &'a Arguments,
    recipe: Recipe,
    engine: Blueprint,
    tasks: u64,
}

impl Plan<'_> {
    /// What the threads share in batched self-play; `None` for one position at a time.
    #[cfg(feature = "torch")]
    fn batch_nets(&self, engine: &Blueprint) -> Result<Option<Vec<Box<dyn BatchNet>>>> {
        use inarow_torch::{ScriptNet, TorchNet};
        use inarow_zero::train::Precision;

        let device = self.arguments.device.find()?;
        let Recipe { game, batch, .. } = self.recipe;
        let threads = rayon::current_num_threads();
        Ok(match (engine.net_search(), engine.torchscript()) {
            _ if batch == 0 => None,
            (Some(search), _) => {
                Some(TorchNet::shared(&search.model, device, batch, Precision::Auto, threads))
            }
            (_, Some(bytes)) => Some(ScriptNet::load(bytes, game, device)?.shared(batch, threads)?),
            _ => None,
        })
    }

    #[cfg(not(feature = "torch"))]
    fn batch_nets(&self, _: &Blueprint) -> Result<Option<Vec<Box<dyn BatchNet>>>> {
        Ok(None)
    }

    fn play(&self, part: Part) -> Result<()> {
        #[cfg(feature = "torch")]
        self.arguments.device.find()?;
        let Arguments { games, out, .. } = self.arguments;
        let job = Job::open(&self.recipe, &self.engine, *games, part, out)?.cancelled_by(&CANCEL);
        let batch_nets = self.batch_nets(job.engine())?;
        let games = job.games_left();
        let started = Instant::now();
        let bar = console::bar(games, "games");
        let count = || {
            bar.inc(1);
            ControlFlow::Continue(())
        };
        match batch_nets {
            Some(nets) => job.run_shared(nets, count)?,
            None => job.run(count)?,
        }
        let out = out.display();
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

    fn next_round(&self, _: f64) -> Result<Option<Round>> {
        let Arguments { games, out, .. } = self.arguments;
        let tasks = Job::unfinished_parts(&self.recipe, &self.engine, *games, self.tasks, out)?;
        Ok((!tasks.is_empty()).then(|| Round::of_tasks("self-play".to_owned(), tasks)))
    }

    fn task(&self, index: u64) -> Result<()> {
        Part::all_of(&self.arguments.out, self.tasks)?
            .get(index as usize)
            .map_or(Ok(()), |&part| self.play(part))
    }
}

impl Arguments {
    /// The batch of a new dataset, unless `--batch` names one.
    #[cfg(feature = "torch")]
    fn default_batch(&self, engine: &Blueprint, rules: Rules) -> Result<usize> {
        use inarow_torch::{Device, ScriptNet};

        if let Some(bytes) = engine.torchscript()
            && let Err(cause) = ScriptNet::load(bytes, rules, Device::CPU)?.check_takes_batches()
        {
            log::warn!("self-play will be slow, as {cause}");
            return Ok(0);
        }
        // A cluster's nodes differ, and all must make the same dataset.
        let finds_gpu = || self.device.find().is_ok_and(|device| device != Device::CPU);
        if self.device == DeviceName::Cuda || (!self.slurm.is_on() && finds_gpu()) {
            return Ok(Device::GPU_SELFPLAY_BATCH);
        }
        let needs_libtorch = engine.torchscript().is_some() && engine.fixed_search().is_some();
        Ok(if needs_libtorch { Device::CPU_SELFPLAY_BATCH } else { 0 })
    }

    #[cfg(not(feature = "torch"))]
    fn default_batch(&self, _: &Blueprint, _: Rules) -> Result<usize> {
        Ok(usize::from(self.device == DeviceName::Cuda))
    }

    fn recipe(&self, engine: &Blueprint, rules: Rules) -> Result<Recipe> {
        let request = Request {
            game: rules,
            seed: self.seed,
            random_plies: self.random_plies.as_ref().map(|plies| [*plies.start(), *plies.end()]),
            balance: self.balance.map(usize::from),
            temperature: self.temperature,
            temperature_plies: self.temperature_plies,
            openings: self.openings.clone(),
            batch: self.batch.map(usize::from),
        };
        let recipe = request.recipe(&self.out, || self.default_batch(engine, rules))?;
        #[cfg(not(feature = "torch"))]
        if recipe.batch > 0 {
            super::arguments::needs_libtorch("selfplay --batch")?;
        }
        Ok(recipe)
    }

    pub fn run(self) -> Result<()> {
        let mut layers = Layers::new(&Config::default(), |config| config.slurm.check())?;
        let settings = read::settings(&mut layers, self.config.as_deref(), &self.set)?.slurm;
        let rules = self.game.rules()?;
        let engine = ctrl_c::registry().prepare(&self.engine, rules)?;
        let recipe = self.recipe(&engine, rules)?;
        let plan = Plan { arguments: &self, recipe, engine, tasks: settings.tasks };
        if self.slurm.is_on() {
            self.slurm.run(&settings, self.device, &self.out, &plan)
        } else {
            plan.play(self.shard)
        }
    }
}
