use std::path::PathBuf;

use clap::{Args, ValueEnum};
use inarow_base::{Error, Result};
use inarow_data::store::files;
use inarow_lab::accuracy::{Exam, Grouping, TestSet};
use inarow_lab::report::accuracy_report;

use super::arguments::Game;
use crate::console::{self, Format};
use crate::ctrl_c::{self, CANCEL};

#[derive(Clone, Copy, ValueEnum)]
enum By {
    File,
    /// The stones on the board
    Ply,
}

#[derive(Args)]
pub struct Arguments {
    /// Files as `solve` writes them, or any positions, such as Pons's test sets; at five in a row,
    /// those with a forced win count [default: the shipped set of connect4 or gomoku, or every
    /// position of a game of up to 12 cells]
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

    /// What to give a rate for
    #[arg(long, value_enum, default_value = "file")]
    by: By,

    /// Writes a CSV with a row for each position; the file must be new
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,

    /// Writes a page with the value's calibration and the worst positions; the file must be new
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// How to print the rates
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let rules = self.game.rules()?;
        let engine = ctrl_c::registry().prepare(&self.engine, rules)?;
        let sets = TestSet::read_all(&self.files, rules)?;
        if self.rows.is_some() && self.rows == self.report {
            return Err(Error::usage("--rows and --report need a file each"));
        }
        self.rows.iter().chain(&self.report).try_for_each(|path| files::check_new(path))?;
        let bar = console::bar(TestSet::positions(&sets), "positions");
        let exam = Exam { engine: &engine, rules, seed: self.seed, cancel: &CANCEL };
        let answers = exam.take(&sets, || bar.inc(1))?;
        bar.finish_and_clear();
        if let Some(path) = &self.rows {
            files::publish_new(path, answers.rows().csv())?;
        }
        if let Some(path) = &self.report {
            files::publish_new(path, accuracy_report(&answers, engine.name()))?;
        }
        let grouping = match self.by {
            By::File => Grouping::File,
            By::Ply => Grouping::Ply,
        };
        console::print_table(&answers.rates(grouping), self.format)
    }
}
