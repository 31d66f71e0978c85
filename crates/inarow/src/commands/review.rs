use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use inarow_base::text::counted;
use inarow_base::{Error, Result, seed};
use inarow_data::records::{self, ForeignGame};
use inarow_engines::{Limits, Review, shipped};
use inarow_lab::report::ReviewReport;

use crate::console;
use crate::ctrl_c::{self, CANCEL};

#[derive(Args)]
pub struct Arguments {
    /// A record of a game, such as SGF, .psq or a tournament's games.csv
    file: PathBuf,

    /// The folder for review.csv and report.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// The game, for a file that does not say [default: gomoku]
    #[arg(long)]
    game: Option<String>,

    /// Which game of the file, from 1
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    number: u64,

    /// The engine that judges [default: net, or alphabeta where no net is shipped]
    #[arg(long)]
    engine: Option<String>,

    /// Milliseconds for each position
    #[arg(long, value_name = "N", default_value_t = 130, value_parser = clap::value_parser!(u64).range(1..=3_600_000))]
    ms: u64,
}

impl Arguments {
    fn record(&self) -> Result<ForeignGame> {
        let asked = self.game.as_deref().map(str::parse).transpose()?;
        let mut count = 0;
        let mut wanted = None;
        records::read_file(&self.file, asked, |game| {
            count += 1;
            if count == self.number {
                wanted = Some(game?);
            }
            CANCEL.check()
        })?;
        let games = counted(count, "game");
        if count > 1 && wanted.is_some() {
            console::note(&format!(
                "The file holds {games}. This is number {}; --number picks another.",
                self.number
            ));
        }
        match wanted {
            Some(game) if game.moves.is_empty() => Err(Error::at_line(
                &self.file,
                game.line,
                "the game has no moves; for a position, use analyze or prove",
            )),
            Some(game) => Ok(game),
            None => Err(Error::in_file(
                &self.file,
                format!("holds {games}, so there is no number {}", self.number),
            )),
        }
    }

    pub fn run(self) -> Result<()> {
        let game = self.record()?;
        let end = game.end()?;
        let engine = self.engine.as_deref().unwrap_or(shipped::best_engine(game.rules));
        let blueprint = ctrl_c::registry().prepare(engine, game.rules)?;
        ReviewReport::check_folder(&self.out)?;
        let mut limits = Limits::cancelled_by(&CANCEL);
        limits.move_time = Some(Duration::from_millis(self.ms));
        let bar = console::bar(game.moves.len() as u64 + 1, "positions");
        let given = end.stones_set_up() + game.start;
        let rng = &mut seed::stream("review", &[]);
        let review =
            Review::of(&end, given, blueprint.build().as_mut(), &limits, rng, || bar.inc(1))?;
        bar.finish_and_clear();

        let judge = format!("{} at {} ms a position", blueprint.name(), self.ms);
        let report = ReviewReport { game: &game, review: &review, judge: &judge };
        report.publish(&self.out)?;
        console::print(&report.terminal())?;
        console::note(&format!("Report: {}", self.out.join("report.html").display()));
        Ok(())
    }
}
