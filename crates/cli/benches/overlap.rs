//! How much of the cores self-play keeps at a lag of 1, beside a trainer that only waits, as the
//! host does for a GPU. The trainer takes half as long as self-play.
//!
//!     cargo bench --bench overlap -- [PRESET [KEY=VALUE]...]

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use inarow::Result;
use inarow::data::Dataset;
use inarow::engines::shipped;
use inarow::run::{Config, Event, Run, Stage};
use inarow::selfplay::{Job, Manifest, Part};
use inarow::train::{
    Backend, Batch, BuiltIn, Device, Losses, ModelSource, Notes, Start, Trainer, TrainerState,
};
use inarow_store::Record;

const ROUNDS: usize = 5;
const GENERATIONS: u64 = 8;

/// Its checkpoint is always the shipped model.
#[derive(Clone)]
struct Sleeper {
    model: Vec<u8>,
    step: Duration,
}

impl Backend for Sleeper {
    fn trainer(&self, _: &Start) -> Result<Box<dyn Trainer>> {
        Ok(Box::new(self.clone()))
    }

    fn models(&self, start: &Start) -> Result<Arc<dyn ModelSource>> {
        BuiltIn(Device::CPU).models(start)
    }
}

impl Trainer for Sleeper {
    fn describe(&self) -> String {
        "A trainer that sleeps".to_owned()
    }

    fn step(&mut self, _: &[Batch], _: f64) -> Result<()> {
        std::thread::sleep(self.step);
        Ok(())
    }

    fn take_losses(&mut self) -> Result<Losses> {
        Ok(Losses::default())
    }

    fn checkpoint(&self, _: &Notes) -> Result<Vec<u8>> {
        Ok(self.model.clone())
    }

    fn save(&self) -> Result<TrainerState> {
        Ok(TrainerState::default())
    }

    fn restore(&mut self, _: &TrainerState) -> Result<()> {
        Ok(())
    }
}

/// The seconds from a run's first finished game to its last.
fn self_play_in_a_run(config: &Config, sleeper: &Sleeper, folder: &Path) -> Result<f64> {
    let games_ended = Mutex::new(Vec::new());
    Run::open_with(config, "bench", folder, sleeper)?.learn(|event| {
        if let Event::Working(_, Stage::SelfPlay) = event {
            games_ended.lock().unwrap().push(Instant::now());
        }
    })?;
    let ends = games_ended.into_inner().unwrap();
    Ok((ends[ends.len() - 1] - ends[0]).as_secs_f64())
}

/// Plays that run's games again with the cores to themselves. Returns the seconds, and the positions.
fn self_play_alone(run: &Path, folder: &Path) -> Result<(f64, usize)> {
    let mut seconds = 0.0;
    let mut positions = 0;
    for generation in 1..=GENERATIONS {
        let name = format!("shards/gen-{generation:04}");
        let mut games = 0;
        Dataset::open(&[run.join(&name)])?.for_each(|game| {
            games += 1;
            positions += game.positions().count();
            Ok(())
        })?;
        let manifest = Manifest::peek(&run.join(&name))?.expect("a generation has a manifest");
        let engine = inarow::registry().prepare(&manifest.engine, manifest.recipe.game)?;
        let job = Job::open(&manifest.recipe, &engine, games, Part::WHOLE, &folder.join(name))?;
        let started = Instant::now();
        job.run(|| ControlFlow::Continue(()))?;
        seconds += started.elapsed().as_secs_f64();
    }
    Ok((seconds, positions))
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let preset = arguments.next().unwrap_or("connect4".to_owned());
    let settings: Vec<_> = arguments.chain(["selfplay.lag=1".to_owned()]).collect();
    let config = Config::load(&preset, &settings)?.with_budget(None, Some(GENERATIONS))?;
    let uses = inarow_settings::to_json(&config)["replay"]["uses"].as_f64().unwrap_or(1.0);
    let model = shipped::model(config.game)?.0.to_bytes();
    let mut sleeper = Sleeper { model, step: Duration::ZERO };
    // Round 0 only finds how long the trainer is to sleep.
    for round in 0..=ROUNDS {
        let folder = tempfile::tempdir().expect("a scratch folder");
        let run = folder.path().join("run");
        let in_a_run = self_play_in_a_run(&config, &sleeper, &run)?;
        let (alone, positions) = self_play_alone(&run, &folder.path().join("alone"))?;
        let steps = uses * positions as f64 / config.train.batch as f64;
        sleeper.step = Duration::from_secs_f64(alone / 2.0 / steps);
        if round > 0 {
            let share = 100.0 * alone / in_a_run;
            println!("alone {alone:.2} s, in the run {in_a_run:.2} s: {share:.1}% of the cores");
        }
    }
    Ok(())
}
