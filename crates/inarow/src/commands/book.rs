use clap::Args;
use inarow_base::{Error, Result};
use inarow_engines::BookBuilder;

use super::arguments::{Output, Paths};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,

    /// How many moves into a game the book reaches
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u8).range(1..=60))]
    plies: u8,

    /// Keeps a move only if it was played in this many games
    #[arg(long, value_name = "N", default_value_t = 5)]
    min_games: u64,

    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        let mut builder = None;
        self.paths.open()?.for_each(|record| {
            let builder =
                builder.get_or_insert_with(|| BookBuilder::new(record.rules, self.plies.into()));
            builder.add_game(&record.moves, record.start(), record.outcome);
            Ok(())
        })?;
        match builder.map(|builder| builder.finish(self.min_games)) {
            Some(book) if !book.rows().is_empty() => self.output.write(&book.csv()),
            _ => Err(Error::failed(
                "no move was played often enough; lower --min-games, or play games with --random-plies 0",
            )),
        }
    }
}
