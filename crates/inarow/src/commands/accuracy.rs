use std::path::PathBuf;

use clap::Args;
use inarow_base::Result;
use inarow_lab::accuracy::{Exam, TestSet};

use super::arguments::Game;
use crate::console::{self, Format};
use crate::ctrl_c::{self, CANCEL};

#[derive(Args)]
pub struct Arguments {
    /// Files as `solve` writes them, or any positions of a game that can be solved, such as Pons's
    /// test sets [default: the shipped Connect Four set, or every position of a game of up to 12 cells]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    game: Game,

    /// The engine to measure
    #[arg(long, default_value = "net")]
    engine: String,

    /// Decides the engine's random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How to print the rates
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let rules = self.game.rules()?;
        let engine = ctrl_c::registry().prepare(&self.engine, rules)?;
        let sets = TestSet::read_all(&self.files, rules)?;
        let total: usize = sets.iter().map(|(_, set)| set.positions()).sum();
        let bar = console::bar(total as u64, "positions");
        let exam = Exam { engine: &engine, rules, seed: self.seed, cancel: &CANCEL };
        let table = exam.table(&sets, || bar.inc(1))?;
        bar.finish_and_clear();
        console::print_table(&table, self.format)
    }
}
