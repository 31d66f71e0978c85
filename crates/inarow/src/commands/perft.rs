use clap::Args;
use inarow_base::Result;
use inarow_game::perft;

use super::arguments::Game;
use super::positions::OnePosition;
use crate::console;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    game: Game,

    /// The length of the sequences; a finished game is not continued
    #[arg(long, value_parser = clap::value_parser!(u32).range(0..=484))]
    depth: u32,

    #[command(flatten)]
    start: OnePosition,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let mut position = self.start.read(self.game.rules()?)?;
        console::print(&format!("{}\n", perft(&mut position, self.depth as usize)))
    }
}
