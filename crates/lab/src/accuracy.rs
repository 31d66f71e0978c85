//! Error rates against solved positions.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use inarow_base::{Cancel, Error, Result, seed};
use inarow_data::solved::{self, Solved};
use inarow_engines::{Blueprint, Limits, Solver};
use inarow_game::{Cell, Position, Rules};
use inarow_parallel as parallel;

/// Games of at most this many cells are small enough to list every position of.
const MOST_CELLS_LISTED: usize = 12;
const MOST_SAMPLED: usize = 2000;

/// The moves to every unfinished position of a small game, one way to each.
pub fn all_positions(rules: Rules) -> Result<Vec<Vec<Cell>>> {
    fn visit(position: &mut Position, seen: &mut HashSet<u64>, found: &mut Vec<Vec<Cell>>) {
        if !position.is_over() && seen.insert(position.hash()) {
            found.push(position.moves().to_vec());
            for cell in position.legal_moves().collect::<Vec<_>>() {
                position.play_unchecked(cell);
                visit(position, seen, found);
                position.undo();
            }
        }
    }
    if rules.cell_count() > MOST_CELLS_LISTED {
        return Err(Error::usage(format!(
            "{rules} has too many positions to list; the limit is {MOST_CELLS_LISTED} cells"
        )));
    }
    let mut found = Vec::new();
    visit(&mut Position::new(rules), &mut HashSet::new(), &mut found);
    Ok(found)
}

/// The shipped positions of Connect Four, or every position of a small game; otherwise `None`.
pub fn own_positions(rules: Rules) -> Result<Option<Vec<Solved>>> {
    if rules == Rules::CONNECT4 {
        let shipped = &include_bytes!("../../../data/solved/connect4.csv")[..];
        return solved::read(shipped, Path::new("the shipped positions"), rules).map(Some);
    }
    let Ok(positions) = all_positions(rules) else { return Ok(None) };
    let mut solver = Solver::new(rules)?;
    let solve = |moves: Vec<Cell>| {
        let position = Position::from_moves(rules, &moves).map_err(Error::failed)?;
        Ok(Solved::new(moves, solver.move_scores(&position).ok_or(Error::Interrupted)?))
    };
    positions.into_iter().map(solve).collect::<Result<_>>().map(Some)
}

/// Few enough of `own_positions` to measure every checkpoint on; none if the game has none.
pub(crate) fn own_sample(rules: Rules) -> Result<Vec<Solved>> {
    let solved = own_positions(rules)?.unwrap_or_default();
    let stride = solved.len().div_ceil(MOST_SAMPLED).max(1);
    Ok(solved.into_iter().step_by(stride).collect())
}

/// In how many of `positions` the engine throws away a win or a draw. Runs on the current rayon pool.
pub fn count_errors(
    engine: &Blueprint,
    rules: Rules,
    positions: &[Solved],
    seed: u64,
    after_each: impl FnMut() + Send,
) -> Result<usize> {
    count_errors_until(engine, rules, positions, seed, &Cancel::new(), after_each)
}

/// The share of `positions` in which the engine errs; none if there are none.
pub(crate) fn error_rate(
    engine: &Blueprint,
    rules: Rules,
    positions: &[Solved],
    cancel: &Cancel,
) -> Result<Option<f64>> {
    let errors = count_errors_until(engine, rules, positions, 0, cancel, || ())?;
    Ok((!positions.is_empty()).then(|| errors as f64 / positions.len() as f64))
}

/// [`count_errors`] that can be cancelled.
pub fn count_errors_until(
    engine: &Blueprint,
    rules: Rules,
    positions: &[Solved],
    seed: u64,
    cancel: &Cancel,
    mut after_each: impl FnMut() + Send,
) -> Result<usize> {
    let limits = Limits::cancelled_by(cancel);
    let mut errors = 0;
    parallel::in_order(
        positions.len(),
        || engine.build(),
        |engine, number| {
            let position =
                Position::from_moves(rules, &positions[number].moves).map_err(Error::failed)?;
            cancel.check()?;
            engine.new_game()?;
            let rng = &mut seed::stream("accuracy", &[seed, number as u64]);
            Ok(positions[number].is_error(engine.think(&position, &limits, rng)?.best))
        },
        |_, is_error| {
            errors += usize::from(is_error);
            after_each();
            Ok(ControlFlow::Continue(()))
        },
    )?;
    Ok(errors)
}
