//! Arguments that several commands take.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;
use inarow_base::{Error, Result};
use inarow_data::records::Source;
use inarow_game::{Cell, Position, Rules};
use inarow_store::files;

use crate::console;

#[derive(Args)]
pub struct Game {
    /// tictactoe, connect4, gomoku or renju, with any options; or mnk:width=W,height=H,k=K
    #[arg(long = "game", value_name = "GAME")]
    pub text: String,
}

impl Game {
    pub fn rules(&self) -> Result<Rules> {
        Ok(self.text.parse()?)
    }
}

#[derive(Args)]
pub struct Positions {
    /// The moves so far, such as h8i9, or under gravity the columns, such as 4453; move numbers,
    /// dashes and links are read too [default: none]
    #[arg(long, conflicts_with = "positions")]
    pub moves: Option<String>,

    /// A CSV with a moves column, a list with moves on each line, or a record such as SGF
    #[arg(long, value_name = "FILE")]
    pub positions: Option<PathBuf>,
}

impl Positions {
    /// All are checked before any is used.
    pub fn read(&self, rules: Rules) -> Result<Vec<Vec<Cell>>> {
        let Some(path) = &self.positions else {
            let position = Position::from_pasted(rules, self.moves.as_deref().unwrap_or_default());
            return Ok(vec![position.map_err(Error::usage)?.moves().to_vec()]);
        };
        let mut all = Vec::new();
        Source::open(path)?.read_positions(rules, |game| {
            all.push(game.moves);
            Ok(())
        })?;
        if all.is_empty() { Err(Error::in_file(path, "holds no positions")) } else { Ok(all) }
    }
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
    Err(Error::failed(format!(
        "`inarow {command}` needs libtorch, and this build is without it; build with the default features"
    )))
}
