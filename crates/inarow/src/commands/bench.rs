use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use inarow_base::settings::within;
use inarow_base::text::table::Table;
use inarow_base::{Error, Result, seed};
use inarow_data::GameRecord;
use inarow_engines::{Limits, NetEvaluator, read_model, starts};
use inarow_game::{Position, Rules};
use inarow_net::{Architecture, Int8Net, Model, NetKind, Network};
use inarow_search::{Mcts, Settings};
use inarow_zero::selfplay::{Recipe, Repeats};
use rand::Rng;

use super::arguments::Game;
use crate::console::{self, Format};

/// The measures take turns, so that a noisy machine disturbs them alike.
const ROUNDS: u32 = 10;
const POSITIONS: usize = 256;
const SIMULATIONS: u32 = 400;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    game: Game,

    /// The net to measure [default: 4 plain blocks of 32 channels, with random weights]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,

    /// Time for each measure
    #[arg(long, value_name = "S", default_value_t = 1.0)]
    seconds: f64,

    /// How to print the figures
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

/// Does a little work, and says how many units that was.
type Work<'a> = Box<dyn FnMut() -> Result<usize> + 'a>;

/// The median rate of each piece of work.
fn rates(work: &mut [Work], each: Duration) -> Result<Vec<f64>> {
    let mut rounds = vec![Vec::new(); work.len()];
    work.iter_mut().try_for_each(|warm_up| warm_up().map(drop))?;
    for _ in 0..ROUNDS {
        for (work, rates) in work.iter_mut().zip(&mut rounds) {
            let started = Instant::now();
            let mut units = 0;
            while started.elapsed() < each / ROUNDS {
                units += work()?;
            }
            rates.push(units as f64 / started.elapsed().as_secs_f64());
        }
    }
    rounds.iter_mut().for_each(|rates| rates.sort_by(f64::total_cmp));
    Ok(rounds.iter().map(|rates| rates[rates.len() / 2]).collect())
}

/// Games of the table, and their undecided positions.
fn sample(rules: Rules) -> Result<(Vec<GameRecord>, Vec<Position>)> {
    let mut table = inarow::registry().prepare("table", rules)?.build();
    let mut recipe = Recipe::new(rules);
    recipe.repeats = Repeats::Allowed;
    let games = (0..32).map(|number| inarow_zero::selfplay::play(&recipe, table.as_mut(), number));
    let games: Vec<_> = games.collect::<Result<_>>()?;
    let prefixes =
        games.iter().flat_map(|game| (0..game.moves.len().min(40)).map(|ply| &game.moves[..ply]));
    let positions = prefixes
        .filter_map(|moves| Position::from_moves(rules, moves).ok())
        .filter(|position| !starts::is_decided(position));
    let positions = positions.take(POSITIONS).collect();
    Ok((games, positions))
}

fn native_work<'a>(
    model: &Model,
    rules: Rules,
    positions: &'a [Position],
) -> Result<Vec<(&'static str, String, Work<'a>)>> {
    let mut net = Int8Net::new(model);
    let path = net.path();
    let mut evaluator = NetEvaluator(Int8Net::new(model));
    let mut table = inarow::registry().prepare("table", rules)?.build();
    // The trees have a fixed shape, so that tuning the search does not pass for a change in speed.
    let mut settings = Settings::default();
    settings.policy_temperature = 1.0;
    settings.exploration = 1.5;
    settings.first_play_reduction = 0.3;
    settings.optimism = 0.0;
    settings.fours = 0;
    settings.reuse_tree = false;
    let mut mcts = Mcts::new(settings);
    let [mut search_rng, mut table_rng] = [0, 1].map(|n| seed::stream("bench", &[n]));
    let moves: Vec<Vec<_>> =
        positions.iter().map(|position| position.legal_moves().collect()).collect();
    let mut logits = vec![0.0; rules.cell_count()];
    let evaluate: Work = Box::new(move || {
        for (position, moves) in positions.iter().zip(&moves) {
            black_box(net.evaluate(position, moves, &mut logits[..moves.len()]));
        }
        Ok(positions.len())
    });
    let search: Work = Box::new(move || {
        let position = &positions[search_rng.random_range(0..positions.len())];
        Ok(mcts
            .search(position, SIMULATIONS, &mut evaluator, &mut search_rng)
            .map_err(Error::failed)?
            .evaluations as usize)
    });
    let choose: Work = Box::new(move || {
        positions.iter().try_for_each(|position| {
            table.think(position, &Limits::default(), &mut table_rng).map(drop)
        })?;
        Ok(positions.len())
    });
    Ok(vec![
        ("native_evals", format!("evaluations/s (int8, {}, one thread)", path), evaluate),
        ("search_sims", "simulations/s (one thread)".to_owned(), search),
        ("table_moves", "moves/s (one thread)".to_owned(), choose),
    ])
}

#[cfg(feature = "torch")]
fn libtorch_work(
    model: &Model,
    rules: Rules,
    games: &[GameRecord],
    positions: &[Position],
    each: Duration,
) -> Result<Vec<(&'static str, String, Work<'static>)>> {
    use inarow_torch::{Learner, bench};
    use inarow_zero::replay::ReplayBuffer;

    let settings = inarow_zero::train::Settings::default();
    let mut buffer = ReplayBuffer::default();
    games.iter().for_each(|game| buffer.add(game, settings.value_mix));
    let (mut labels, mut cases): (Vec<_>, Vec<_>) =
        bench::inference(model, positions).into_iter().unzip();
    let trial = rates(&mut cases, each / 10)?;
    let best = (0..trial.len()).max_by(|&a, &b| trial[a].total_cmp(&trial[b])).unwrap_or(0);
    let threads = settings.threads.min(rayon::current_num_threads());
    let on_one_batch = bench::steps_on_one_batch(
        Learner::from_model(rules, model, &settings)?,
        &settings,
        &buffer,
    );
    let mut learner = Learner::from_model(rules, model, &settings)?;
    let mut rng = seed::stream("bench", &[]);
    let train: Work =
        Box::new(
            move || Ok(learner.step_on_sample(&[&buffer], 0.99, &mut rng)?.samples() as usize),
        );
    Ok(vec![
        (
            "libtorch_evals",
            format!("evaluations/s ({}, one thread)", labels.swap_remove(best)),
            cases.swap_remove(best),
        ),
        ("train_samples", format!("samples/s ({threads} threads)"), train),
        ("train_samples_one_batch", format!("samples/s ({threads} threads)"), on_one_batch),
    ])
}

#[cfg(not(feature = "torch"))]
fn libtorch_work(
    _: &Model,
    _: Rules,
    _: &[GameRecord],
    _: &[Position],
    _: Duration,
) -> Result<Vec<(&'static str, String, Work<'static>)>> {
    Ok(Vec::new())
}

impl Arguments {
    fn model(&self, rules: Rules) -> Result<Model> {
        let mut rng = seed::stream("bench weights", &[]);
        let random = |spec: &inarow_net::TensorSpec, _| {
            rng.random_range(-1.0..1.0) / ((spec.size() / spec.shape[0]).max(100) as f32).sqrt()
        };
        let model = match &self.model {
            Some(path) => read_model(path)?.0,
            None => {
                let mut net = Architecture::default();
                net.kind = NetKind::Plain;
                net.blocks = 4;
                net.channels = 32;
                Model::from_fn(rules, net, random).map_err(Error::failed)?
            }
        };
        model.check_plays(rules).map_err(Error::failed).map(|()| model)
    }

    pub fn run(self) -> Result<()> {
        let rules = self.game.rules()?;
        within("--seconds", self.seconds, 0.01..=3600.0).map_err(Error::Usage)?;
        let (model, each, (games, positions)) =
            (self.model(rules)?, Duration::from_secs_f64(self.seconds), sample(rules)?);
        let mut all = native_work(&model, rules, &positions)?;
        all.extend(libtorch_work(&model, rules, &games, &positions, each)?);
        let (labels, mut work): (Vec<_>, Vec<_>) =
            all.into_iter().map(|(name, unit, work)| ((name, unit), work)).unzip();
        let mut table = Table::new(["name", "value", "unit"]);
        for ((name, unit), rate) in labels.into_iter().zip(rates(&mut work, each)?) {
            table.push([name.to_owned(), format!("{rate:.0}"), unit.replace(", ", "; ")]);
        }
        console::print_table(&table, self.format)
    }
}
