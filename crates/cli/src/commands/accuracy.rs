use std::path::PathBuf;

use clap::Args;
use inarow_base::{Error, Result};
use inarow_lab::accuracy::{Exam, TestSet, own_positions};
use inarow_text::table::{Table, text_cell};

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
        let read = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Ok((text_cell(&name), TestSet::read(path, rules)?))
        };
        let mut sets: Vec<_> = self.files.iter().map(read).collect::<Result<_>>()?;
        if sets.is_empty() {
            let missing = || {
                Error::usage(format!(
                    "there are no solved positions of {rules} built in; name a file that `inarow solve` wrote"
                ))
            };
            sets.push((
                "built in".to_owned(),
                TestSet::Solved(own_positions(rules)?.ok_or_else(missing)?),
            ));
        }
        let total: usize = sets.iter().map(|set| set.1.positions()).sum();
        let bar = console::bar(total as u64, "positions");
        let mut table = Table::new(["file", "positions", "errors", "error_percent"]);
        let mut all_errors = 0;
        let mut mean = 0.0;
        let exam = Exam { engine: &engine, rules, seed: self.seed, cancel: &CANCEL };
        for (name, set) in &sets {
            let errors = exam.errors_in(set, || bar.inc(1))?;
            let percent = 100.0 * errors as f64 / set.positions() as f64;
            table.push([
                name.clone(),
                set.positions().to_string(),
                errors.to_string(),
                format!("{percent:.2}"),
            ]);
            all_errors += errors;
            mean += percent / sets.len() as f64;
        }
        bar.finish_and_clear();
        table.push([
            "mean".to_owned(),
            total.to_string(),
            all_errors.to_string(),
            format!("{mean:.2}"),
        ]);
        console::print_table(&table, self.format)
    }
}
