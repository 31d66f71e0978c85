//! One module for each command: its arguments, and what it prints.

mod accuracy;
mod analyze;
mod bench;
mod book;
mod dataset;
pub mod device;
mod doctor;
mod engines;
mod manual;
mod model;
mod openings;
mod perft;
mod play;
mod rate;
pub mod run;
mod selfplay;
mod serve;
pub mod slurm;
mod solve;
mod sweep;
mod tournament;
mod train;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use inarow_game::{Cell, Position, Rules};
use inarow_support::table::TableReader;
use inarow_support::{Error, Result, files};

use crate::console;

#[derive(Subcommand)]
pub enum Command {
    /// Learn a game from scratch: self-play, training and rating, with a report
    Run(run::Arguments),
    /// Compare settings of a run over several seeds, at equal cost
    Sweep(sweep::Arguments),
    /// Play and analyse in a browser
    Serve(serve::Arguments),
    /// Play against an engine in the terminal
    Play(play::Arguments),
    /// Let an engine play itself, and save the games as a dataset
    Selfplay(selfplay::Arguments),
    /// Train a net on datasets
    Train(train::Arguments),
    /// Describe, check, export and import datasets
    #[command(subcommand)]
    Dataset(dataset::Command),
    /// Describe and export models
    #[command(subcommand)]
    Model(model::Command),
    /// Play engines against each other, with ratings and a report
    Tournament(tournament::Arguments),
    /// Rate the players of a CSV with the columns first, second and result
    Rate(rate::Arguments),
    /// Write a list of varied, even openings
    Openings(openings::Arguments),
    /// Show what an engine thinks of positions
    Analyze(analyze::Arguments),
    /// Measure an engine's error rate on solved positions
    Accuracy(accuracy::Arguments),
    /// Find the exact score of every move in positions of a small game
    Solve(solve::Arguments),
    /// Build an opening book from datasets
    Book(book::Arguments),
    /// List the engines with their options and defaults
    Engines(engines::Arguments),
    /// Count the move sequences of a given length
    Perft(perft::Arguments),
    /// Measure the speed of inference, search and training
    Bench(bench::Arguments),
    /// Check the CPU path, threads, libtorch and CUDA
    Doctor(doctor::Arguments),
    /// Print a script that completes these commands in a shell
    Completions(manual::Completions),
    /// Write the man pages
    Man(manual::Man),
}

impl Command {
    /// Whether it watches for Ctrl-C, to leave its files in order. The others just end.
    pub fn stops_cleanly(&self) -> bool {
        !matches!(self, Command::Perft(_) | Command::Bench(_) | Command::Rate(_) | Command::Play(_))
    }

    pub fn run(self) -> Result<()> {
        match self {
            Command::Run(arguments) => arguments.run(),
            Command::Selfplay(arguments) => arguments.run(),
            Command::Train(arguments) => arguments.run(),
            Command::Dataset(command) => command.run(),
            Command::Model(command) => command.run(),
            Command::Tournament(arguments) => arguments.run(),
            Command::Rate(arguments) => arguments.run(),
            Command::Openings(arguments) => arguments.run(),
            Command::Analyze(arguments) => arguments.run(),
            Command::Accuracy(arguments) => arguments.run(),
            Command::Solve(arguments) => arguments.run(),
            Command::Book(arguments) => arguments.run(),
            Command::Engines(arguments) => arguments.run(),
            Command::Perft(arguments) => arguments.run(),
            Command::Bench(arguments) => arguments.run(),
            Command::Sweep(arguments) => arguments.run(),
            Command::Serve(arguments) => arguments.run(),
            Command::Play(arguments) => arguments.run(),
            Command::Doctor(arguments) => arguments.run(),
            Command::Completions(arguments) => arguments.run(),
            Command::Man(arguments) => arguments.run(),
        }
    }
}

#[derive(Args)]
struct Game {
    /// tictactoe, connect4, gomoku or renju, with any options; or mnk:width=W,height=H,k=K
    #[arg(long = "game", value_name = "GAME")]
    text: String,
}

impl Game {
    fn rules(&self) -> Result<Rules> {
        Ok(self.text.parse()?)
    }
}

#[derive(Args)]
struct Positions {
    /// The moves so far, such as h8i9, or under gravity the columns, such as 4453 [default: none]
    #[arg(long, conflicts_with = "positions")]
    moves: Option<String>,

    /// A CSV file with a moves column
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
}

impl Positions {
    /// All are checked before any is used.
    fn read(&self, rules: Rules) -> Result<Vec<Vec<Cell>>> {
        let Some(path) = &self.positions else {
            let position =
                Position::from_notation(rules, self.moves.as_deref().unwrap_or_default());
            return Ok(vec![position.map_err(Error::usage)?.moves().to_vec()]);
        };
        let mut table = TableReader::open(path, &["moves"])?;
        let ([moves], mut all) = (table.columns(["moves"]), Vec::new());
        while let Some(row) = table.next_row()? {
            all.push(
                Position::from_notation(rules, &row.moves(moves)?)
                    .map_err(|cause| row.error(cause))?
                    .moves()
                    .to_vec(),
            );
        }
        if all.is_empty() { Err(Error::in_file(path, "holds no positions")) } else { Ok(all) }
    }
}

/// Where a command with one text result puts it.
#[derive(Args)]
struct Output {
    /// The file to write, which must be new [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Output {
    fn check(&self) -> Result<()> {
        self.out.as_deref().map_or(Ok(()), check_new)
    }

    fn write(&self, text: &str) -> Result<()> {
        self.out.as_ref().map_or_else(|| console::print(text), |path| files::publish(path, text))
    }
}

fn check_new(path: &std::path::Path) -> Result<()> {
    match path.is_file() {
        true => Err(Error::failed(format!(
            "{} already exists; remove it, or choose another --out",
            path.display()
        ))),
        false => Ok(()),
    }
}

/// `N` or `LEAST-MOST`.
fn parse_plies(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    match (least.trim().parse(), most.trim().parse()) {
        (Ok(least), Ok(most)) if least <= most && most <= 484 => Ok(least..=most),
        _ => Err("expected a number of moves up to 484, or a range such as 2-6".to_owned()),
    }
}

#[cfg(not(feature = "torch"))]
fn needs_libtorch(command: &str) -> Result<()> {
    Err(Error::failed(format!(
        "`inarow {command}` needs libtorch, and this build is without it; build with the default features"
    )))
}
