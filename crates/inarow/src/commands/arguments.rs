//! Arguments that several commands take.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;
use inarow_base::Result;
use inarow_data::Dataset;
use inarow_data::store::files;
use inarow_game::Rules;

use crate::console;
use crate::ctrl_c::CANCEL;

#[derive(Args)]
pub struct Game {
    /// tictactoe, connect4, gomoku, renju or caro, with any options; or mnk:width=W,height=H,k=K
    #[arg(long = "game", value_name = "GAME")]
    pub text: String,
}

impl Game {
    pub fn rules(&self) -> Result<Rules> {
        Ok(self.text.parse()?)
    }
}

#[derive(Args)]
pub struct Paths {
    /// Dataset folders, run folders or shards
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

impl Paths {
    pub fn open(&self) -> Result<Dataset> {
        Ok(Dataset::open(&self.paths)?.cancelled_by(&CANCEL))
    }
}

/// What every engine of a match is allowed.
#[derive(Args, serde::Serialize)]
pub struct Controls {
    /// Simulations a move, for engines without their own sims=
    #[arg(long, value_name = "N")]
    sims: Option<u32>,

    /// Nodes a move, for engines without their own nodes=
    #[arg(long, value_name = "N")]
    nodes: Option<u64>,

    /// Milliseconds a move
    #[arg(long, value_name = "MS")]
    move_ms: Option<u64>,

    /// Milliseconds a game, for each side
    #[arg(long, value_name = "MS")]
    game_ms: Option<u64>,

    /// Milliseconds added to a side's --game-ms after each of its moves
    #[arg(long, value_name = "MS")]
    increment_ms: Option<u64>,

    /// Draws a game once it has this many stones
    #[arg(long, value_name = "N")]
    max_moves: Option<usize>,
}

/// Where a command with one text result puts it.
#[derive(Args)]
pub struct Output {
    /// The file to write, which must be new [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

impl Output {
    pub fn check(&self) -> Result<()> {
        self.out.as_deref().map_or(Ok(()), files::check_new)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        self.out
            .as_ref()
            .map_or_else(|| console::print(text), |path| files::publish_new(path, text))
    }
}

/// `N` or `LEAST-MOST`.
pub fn parse_plies(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    match (least.trim().parse(), most.trim().parse()) {
        (Ok(least), Ok(most)) if least <= most && most <= 484 => Ok(least..=most),
        _ => Err("expected a number of moves up to 484, or a range such as 2-6".to_owned()),
    }
}

#[cfg(not(feature = "torch"))]
pub fn needs_libtorch(command: &str) -> Result<()> {
    Err(inarow_base::Error::failed(format!(
        "`inarow {command}` needs libtorch, and this build is without it; build with the default features"
    )))
}
