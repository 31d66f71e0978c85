use clap::Args;
use inarow_base::{Error, Result};
use inarow_game::{Position, perft};

use super::arguments::Game;
use crate::console;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    game: Game,

    /// The length of the sequences; a finished game is not continued
    #[arg(long, value_parser = clap::value_parser!(u32).range(0..=484))]
    depth: u32,

    /// The moves to start from
    #[arg(long, default_value = "", hide_default_value = true)]
    moves: String,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let mut position =
            Position::from_pasted(self.game.rules()?, &self.moves).map_err(Error::usage)?;
        console::print(&format!("{}\n", perft(&mut position, self.depth as usize)))
    }
}
