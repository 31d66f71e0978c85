use std::path::PathBuf;

use clap::Args;
use inarow_base::Result;
use inarow_base::settings::to_toml;
use inarow_lab::tune::{Parameter, Request, Tuning};

use super::arguments::{Controls, Game};
use crate::console::{self, Format};
use crate::ctrl_c::{self, CANCEL};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    game: Game,

    /// The engine, with the values to start from
    #[arg(long)]
    engine: String,

    /// An option to tune, such as exploration=0.5..3 or info.KEY=0..100; give one for each
    #[arg(long, value_name = "NAME=LOW..HIGH", num_args = 1.., required = true)]
    param: Vec<Parameter>,

    /// The engine to score against [default: itself]
    #[arg(long, value_name = "ENGINE")]
    against: Option<String>,

    /// Games in all, of which a tenth are the final match; a larger number later goes on
    #[arg(long, value_name = "N")]
    games: Option<usize>,

    /// The tuning's folder; the same command goes on
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    controls: Controls,

    /// Without clocks, the same seed gives the same values [default: 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    seed: Option<u64>,

    /// How to print the result
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let request = Request {
            game: self.game.rules()?,
            engine: self.engine,
            parameters: self.param,
            against: self.against,
            games: self.games,
            seed: self.seed,
            controls: to_toml(&self.controls)?.lines().map(String::from).collect(),
        };
        let mut tuning = Tuning::open(&request, &ctrl_c::registry(), &self.out)?;
        let bar = console::bar(tuning.games() as u64, "games");
        let tuned = tuning.run(&CANCEL, |games| bar.inc(games))?;
        bar.finish_and_clear();
        match self.format {
            Format::Json => console::print_json(&tuned)?,
            Format::Table => {
                let values = tuned.values.terminal();
                console::print(&format!("{}\n\n{values}\n{}\n", tuned.verdict, tuned.engine))?
            }
            format => {
                console::note(&tuned.verdict);
                console::print_table(&tuned.values, format)?
            }
        }
        console::note(&format!("Report: {}", tuning.report_path().display()));
        Ok(())
    }
}
