use std::time::{Duration, Instant};

use clap::Args;
use inarow_base::settings::within;
use inarow_base::text::table::Table;
use inarow_base::{Error, Result};
use inarow_data::solved;
use inarow_engines::{Limits, Solver};
use inarow_game::{Position, Rules};
use inarow_lab::accuracy::ForcedWins;

use super::arguments::{Game, Output};
use super::positions::{Format, Listed, Positions};
use crate::console;
use crate::ctrl_c::CANCEL;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    game: Game,

    #[command(flatten)]
    positions: Positions,

    /// Solves every position of a game of up to 12 cells
    #[arg(long, conflicts_with_all = ["moves", "black", "white", "to_move", "positions"])]
    all: bool,

    /// Finds each position's own score only, which is several times quicker
    #[arg(long)]
    value_only: bool,

    /// Gives up on a position after this long, and leaves it out [default: no limit]
    #[arg(long, value_name = "S")]
    seconds: Option<f64>,

    #[command(flatten)]
    output: Output,
}

impl Arguments {
    fn solve(&self, solver: &mut Solver, position: &Position) -> Option<Vec<String>> {
        let mut limits = Limits::cancelled_by(&CANCEL);
        limits.move_time = self.seconds.map(Duration::from_secs_f64);
        solver.limit(&limits);
        match self.value_only {
            true => Some(vec![position.notation(), solver.score(position)?.to_string()]),
            false => Some(solved::row(position, &solver.move_scores(position)?)),
        }
    }

    /// For a game that is too large to solve: the moves that begin a forced win.
    fn list_wins(&self, rules: Rules) -> Result<()> {
        if self.all || self.value_only || self.seconds.is_some() {
            return Err(Error::usage(format!(
                "--all, --value-only and --seconds are for the exact solver; in {rules}, solve lists forced wins"
            )));
        }
        self.output.check()?;
        let positions = self.positions.read(rules)?;
        let mut table = Table::new(solved::COLUMNS_OF_WINS);
        let finished = positions.answer(
            Format::Table,
            || ForcedWins::new(rules, &CANCEL),
            |prover, position| Ok((prover.all(&position)?, position)),
            |_, (wins, position)| {
                if !wins.is_empty() {
                    table.push(solved::row_of_wins(&position, &wins));
                }
                Ok(())
            },
        );
        self.output.write(&table.csv())?;
        let (won, all) = (table.rows().len(), positions.count());
        console::note(&format!(
            "Found a forced win in {won} of {all} positions, and left the others out."
        ));
        finished
    }

    pub fn run(self) -> Result<()> {
        let rules = self.game.rules()?;
        if ForcedWins::are_the_measure_of(rules) {
            return self.list_wins(rules);
        }
        Solver::check(rules)?;
        within("--seconds", self.seconds.unwrap_or(1.0), 0.001..=1e7).map_err(Error::Usage)?;
        self.output.check()?;
        let positions = match self.all {
            true => Listed::of(
                rules,
                inarow::accuracy::all_positions(rules)?.iter().map(|moves| rules.notation(moves)),
            ),
            false => self.positions.read(rules)?,
        };
        let columns = if self.value_only { 2 } else { usize::MAX };
        let mut table = Table::new(solved::header(rules).into_iter().take(columns));
        let started = Instant::now();
        let mut unsolved = 0;
        let finished = positions.answer(
            Format::Table,
            || Solver::new(rules),
            |solver, position| {
                let row = self.solve(solver.as_mut().map_err(Error::failed)?, &position);
                CANCEL.check().map(|()| (position, row))
            },
            |_, (position, row)| {
                let moves = position.notation();
                match (position.outcome(), row) {
                    (Some(result), _) => {
                        log::warn!("{moves} is a finished game ({result}), and is left out")
                    }
                    (None, Some(row)) => table.push(row),
                    (None, None) => {
                        unsolved += 1;
                        log::warn!("{moves:?} was not solved in time");
                    }
                }
                Ok(())
            },
        );
        self.output.write(&table.csv())?;
        console::note(&format!(
            "Solved {} of {} positions in {:.3} s.",
            table.rows().len(),
            positions.count(),
            started.elapsed().as_secs_f64()
        ));
        match finished {
            Err(Error::Interrupted) => {
                Err(Error::failed("stopped; the positions solved so far have been written"))
            }
            Ok(()) if unsolved > 0 => Err(Error::failed(format!(
                "{unsolved} positions ran out of time; allow more --seconds"
            ))),
            other => other,
        }
    }
}
