use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use inarow_base::Result;
use inarow_base::text::{counted, grouped};
use inarow_zero::relabel::Job;

use super::arguments::Paths;
use crate::console;
use crate::ctrl_c::{self, CANCEL};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,

    /// The engine whose policies and values the games get
    #[arg(long)]
    engine: String,

    /// The new dataset's folder; the same command goes on, and more games add to it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Decides the engine's random choices [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let dataset = self.paths.open()?;
        let engine = ctrl_c::registry().prepare(&self.engine, dataset.first_rules()?)?;
        let job = Job::open(&dataset, &engine, self.seed, &self.out)?;
        let started = Instant::now();
        let bar = console::bar(job.shards(), "shards");
        let done = job.run(&CANCEL, || bar.inc(1))?;
        bar.finish_and_clear();
        if done.games_done_before > 0 {
            console::note(&format!(
                "{} had their labels already.",
                counted(done.games_done_before, "game")
            ));
        }
        console::print(&format!(
            "Labelled {} with {} evaluations in {:.1} s into {}\n",
            counted(done.games, "game"),
            grouped(done.evaluations),
            started.elapsed().as_secs_f64(),
            self.out.display()
        ))
    }
}
