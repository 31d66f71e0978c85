//! How much of the cores self-play keeps at a lag of 1, beside a trainer that only waits, as the
//! host does for a GPU. The trainer takes half as long as self-play.
//!
//!     cargo bench --bench overlap -- [PRESET [KEY=VALUE]...]

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use inarow::Result;
use inarow::engines::shipped;
use inarow::run::{Config, Event, Run, Stage};
use inarow::train::{
    Backend, Batch, BuiltIn, Device, Losses, ModelSource, Notes, Start, Trainer, TrainerState,
};

const ROUNDS: usize = 3;
const GENERATIONS: u64 = 6;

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

/// The clocks when a game ended, on the thread that wrote it down.
#[derive(Clone, Copy)]
struct Reading {
    wall: Instant,
    thread: f64,
    process: f64,
}

impl Reading {
    fn now() -> Reading {
        Reading {
            wall: Instant::now(),
            thread: ThreadTime::now().as_duration().as_secs_f64(),
            process: ProcessTime::now().as_duration().as_secs_f64(),
        }
    }
}

/// From a run's first finished game to its last. Processor times are summed over threads.
struct Measured {
    wall: f64,
    self_play: f64,
    process: f64,
    steps: usize,
}

fn measure(config: &Config, sleeper: &Sleeper) -> Result<Measured> {
    let readings = Mutex::new(Vec::new());
    let steps = AtomicUsize::new(0);
    let folder = tempfile::tempdir().expect("a scratch folder");
    Run::open_with(config, "bench", folder.path(), sleeper)?.learn(|event| match event {
        Event::Working(_, Stage::SelfPlay) => {
            readings.lock().unwrap().push((std::thread::current().id(), Reading::now()));
        }
        Event::Working(_, Stage::Training) => _ = steps.fetch_add(1, Relaxed),
        _ => {}
    })?;
    let readings = readings.into_inner().unwrap();
    let mut spans = HashMap::new();
    for &(thread, reading) in &readings {
        spans.entry(thread).or_insert([reading; 2])[1] = reading;
    }
    let [(_, first), .., (_, last)] = readings[..] else { panic!("too few games") };
    Ok(Measured {
        wall: (last.wall - first.wall).as_secs_f64(),
        self_play: spans.values().map(|[from, to]| to.thread - from.thread).sum(),
        process: last.process - first.process,
        steps: steps.into_inner(),
    })
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let preset = arguments.next().unwrap_or("connect4".to_owned());
    let settings: Vec<_> = arguments.chain(["selfplay.lag=1".to_owned()]).collect();
    let config = Config::load(&preset, &settings)?.with_budget(None, Some(GENERATIONS))?;
    let model = shipped::model(config.game)?.0.to_bytes();
    let mut sleeper = Sleeper { model, step: Duration::ZERO };
    // Round 0 only finds how long the trainer is to sleep.
    for round in 0..=ROUNDS {
        let Measured { wall, self_play, process, steps } = measure(&config, &sleeper)?;
        sleeper.step = Duration::from_secs_f64(wall / 2.0 / steps as f64);
        let percent = |seconds: f64| 100.0 * seconds / wall / rayon::current_num_threads() as f64;
        if round > 0 {
            println!(
                "{wall:.1} s: self-play has {:.1}% of the cores, and batches, rating and reports {:.1}%",
                percent(self_play),
                percent(process - self_play)
            );
        }
    }
    Ok(())
}
