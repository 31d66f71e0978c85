//! The positions that a command is asked about.

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use inarow_base::{Error, Result};
use inarow_data::parallel;
use inarow_data::records::Source;
use inarow_game::{Player, Position, Rules};
use serde_json::json;

use crate::console;
use crate::ctrl_c::CANCEL;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    /// One object a line, in input order
    Json,
}

fn parse_side(text: &str) -> Result<Player, &'static str> {
    Player::parse(text).ok_or("expected black or white")
}

#[derive(Args)]
pub struct OnePosition {
    /// The moves so far, such as h8i9, or under gravity the columns, such as 4453; move numbers,
    /// dashes and links are read too. They go on from any stones that are set up [default: none]
    #[arg(long)]
    pub moves: Option<String>,

    /// Sets up stones of the first player, such as h8i9; under gravity too they are cells, such as d1
    #[arg(long, value_name = "CELLS")]
    black: Option<String>,

    /// Sets up stones of the second player
    #[arg(long, value_name = "CELLS")]
    white: Option<String>,

    /// Who moves first in a set-up: black or white [default: as the numbers of stones say]
    #[arg(long, value_name = "SIDE", value_parser = parse_side)]
    to_move: Option<Player>,
}

impl OnePosition {
    pub fn sets_up(&self) -> bool {
        self.black.is_some() || self.white.is_some() || self.to_move.is_some()
    }

    pub fn read(&self, rules: Rules) -> Result<Position> {
        let has_stones = self.black.is_some() || self.white.is_some();
        if self.to_move.is_some() && self.moves.is_some() && !has_stones {
            return Err(Error::usage(
                "--to-move goes with --black and --white; after --moves alone, they say whose turn it is",
            ));
        }
        let [moves, black, white] =
            [&self.moves, &self.black, &self.white].map(|text| text.as_deref().unwrap_or(""));
        let start =
            Position::from_stones(rules, black, white, self.to_move).map_err(Error::usage)?;
        Position::from_pasted(rules, &(start.notation() + moves)).map_err(Error::usage)
    }
}

#[derive(Args)]
pub struct Positions {
    #[command(flatten)]
    one: OnePosition,

    /// A CSV with a moves column or with black, white and to_move; a list with moves on each line;
    /// or a record such as SGF
    #[arg(long, value_name = "FILE", conflicts_with_all = ["moves", "black", "white", "to_move"])]
    positions: Option<PathBuf>,
}

/// Positions as they are typed, and in place of any that could not be read, why.
pub struct Listed {
    rules: Rules,
    entries: Vec<Result<String, String>>,
}

impl Positions {
    pub fn read(&self, rules: Rules) -> Result<Listed> {
        let Some(path) = &self.positions else {
            return Ok(Listed { rules, entries: vec![Ok(self.one.read(rules)?.notation())] });
        };
        let mut entries = Vec::new();
        let mut first_fault = None;
        Source::open(path)?.read_each_position(rules, |game| {
            entries.push(game.as_ref().map(|game| game.notation()).map_err(Error::to_string));
            first_fault = first_fault.take().or(game.err());
            Ok(())
        })?;
        match entries.len() > 1 || entries.iter().any(Result::is_ok) {
            true => Ok(Listed { rules, entries }),
            false => Err(first_fault.unwrap_or_else(|| Error::in_file(path, "holds no positions"))),
        }
    }
}

impl Listed {
    pub fn of(rules: Rules, notations: impl Iterator<Item = String>) -> Listed {
        Listed { rules, entries: notations.map(Ok).collect() }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Works on all threads, each with its own `worker`, and hands the answers over in order. A
    /// position that could not be read is named in its turn, and fails the command at the end.
    pub fn answer<Worker, Answer: Send>(
        &self,
        format: Format,
        worker: impl Fn() -> Worker + Sync,
        work: impl Fn(&mut Worker, Position) -> Result<Answer> + Sync,
        mut take: impl FnMut(usize, Answer) -> Result<()> + Send,
    ) -> Result<()> {
        let bar = console::bar(self.count() as u64, "positions, {elapsed} so far");
        parallel::in_order(
            self.count(),
            worker,
            |worker, number| {
                CANCEL.check()?;
                let Ok(text) = &self.entries[number] else { return Ok(None) };
                let position = Position::from_notation(self.rules, text).map_err(Error::failed)?;
                work(worker, position).map(Some)
            },
            |number, answer| {
                bar.inc(1);
                if let Err(fault) = &self.entries[number] {
                    bar.suspend(|| name_fault(fault, format))?;
                } else if let Some(answer) = answer {
                    bar.suspend(|| take(number, answer))?;
                }
                Ok(ControlFlow::Continue(()))
            },
        )?;
        match self.entries.iter().filter(|entry| entry.is_err()).count() {
            0 => Ok(()),
            faults => Err(Error::failed(format!(
                "{faults} of {} positions could not be read",
                self.count()
            ))),
        }
    }
}

/// Prints the answer of this `number`, from 0, with an empty line between it and the one before.
pub fn print_apart(number: usize, text: &str) -> Result<()> {
    let gap = if number > 0 { "\n" } else { "" };
    console::print(&format!("{gap}{text}"))
}

fn name_fault(fault: &str, format: Format) -> Result<()> {
    console::note(&format!("error: {fault}"));
    match format {
        Format::Json => console::print_json(&json!({ "error": fault })),
        Format::Table => Ok(()),
    }
}
