//! Error rates against solved positions.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use inarow_base::text::table::{Table, text_cell};
use inarow_base::{Cancel, Error, Result, seed};
use inarow_data::parallel;
use inarow_data::records::{KINDS, Kind, Source};
use inarow_data::solved::{self, Solved};
use inarow_engines::{Blueprint, Limits, Solver};
use inarow_game::{Cell, Position, Rules};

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
    after_each: impl FnMut() + Send,
) -> Result<usize> {
    let moves: Vec<_> = positions.iter().map(|solved| &solved.moves[..]).collect();
    let judge =
        |(): &mut (), number: usize, _: &Position, cell| Ok(positions[number].is_error(cell));
    Exam { engine, rules, seed, cancel }.count_errors(
        &moves,
        Blueprint::games_at_once([engine]),
        judge,
        after_each,
    )
}

/// Positions to measure an engine on.
pub enum TestSet {
    /// With the score of every move.
    Solved(Vec<Solved>),
    /// With the position's own score, where the file gives it. The solver judges the engine's move.
    Unsolved(Vec<(Vec<Cell>, Option<i32>)>),
}

impl TestSet {
    /// Each with its name. With no `files`, the game's own positions.
    pub fn read_all(files: &[PathBuf], rules: Rules) -> Result<Vec<(String, TestSet)>> {
        if files.is_empty() {
            let missing = format!(
                "there are no solved positions of {rules} built in; name a file that `inarow solve` wrote"
            );
            let own = own_positions(rules)?.ok_or(Error::Usage(missing))?;
            return Ok(vec![("built in".to_owned(), TestSet::Solved(own))]);
        }
        let read = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Ok((name.into_owned(), TestSet::read(path, rules)?))
        };
        files.iter().map(read).collect()
    }

    fn read(path: &Path, rules: Rules) -> Result<TestSet> {
        let source = Source::open(path)?;
        if source.has_columns(&solved::COLUMNS) {
            return solved::read_document(source.into_document()?, rules).map(TestSet::Solved);
        } else if source.kind() == Kind::Unknown {
            return Err(source.refusal(&format!("what `inarow solve` writes, {KINDS}")));
        }
        Solver::check(rules).map_err(|cause| {
            Error::in_file(path, format!("has no score for each move, and {cause}"))
        })?;
        let mut positions = Vec::new();
        source.read_positions(rules, |game| {
            if Position::from_moves(rules, &game.moves).map_err(Error::failed)?.is_over() {
                return Err(Error::at_line(path, game.line, "the game is already over"));
            }
            positions.push((game.moves, game.score));
            Ok(())
        })?;
        match positions.is_empty() {
            true => Err(Error::in_file(path, "holds no positions")),
            false => Ok(TestSet::Unsolved(positions)),
        }
    }

    pub fn positions(&self) -> usize {
        match self {
            TestSet::Solved(positions) => positions.len(),
            TestSet::Unsolved(positions) => positions.len(),
        }
    }
}

/// An engine under test.
pub struct Exam<'a> {
    pub engine: &'a Blueprint,
    pub rules: Rules,
    pub seed: u64,
    pub cancel: &'a Cancel,
}

impl Exam<'_> {
    /// A row for each of `sets`, and a last one with the mean of their rates.
    pub fn table(&self, sets: &[(String, TestSet)], after_each: impl Fn() + Sync) -> Result<Table> {
        let mut table = Table::new(["file", "positions", "errors", "error_percent"]);
        let mut add_row = |name: &str, positions: usize, errors: usize, percent: f64| {
            let counts = [positions, errors].map(|count| count.to_string());
            table
                .push([text_cell(name)].into_iter().chain(counts).chain([format!("{percent:.2}")]));
        };
        let mut all_positions = 0;
        let mut all_errors = 0;
        let mut mean = 0.0;
        for (name, set) in sets {
            let errors = self.errors_in(set, &after_each)?;
            let percent = 100.0 * errors as f64 / set.positions() as f64;
            add_row(name, set.positions(), errors, percent);
            all_positions += set.positions();
            all_errors += errors;
            mean += percent / sets.len() as f64;
        }
        add_row("mean", all_positions, all_errors, mean);
        Ok(table)
    }

    fn errors_in(&self, set: &TestSet, after_each: impl FnMut() + Send) -> Result<usize> {
        let &Exam { engine, rules, seed, cancel } = self;
        let positions = match set {
            TestSet::Solved(solved) => {
                return count_errors_until(engine, rules, solved, seed, cancel, after_each);
            }
            TestSet::Unsolved(positions) => positions,
        };
        let moves: Vec<_> = positions.iter().map(|(moves, _)| &moves[..]).collect();
        let judge = |solver: &mut Option<Solver>, number: usize, position: &Position, cell| {
            let solver = match solver {
                Some(solver) => solver,
                None => solver.insert(Solver::new(rules)?),
            };
            solver.limit(&Limits::cancelled_by(cancel));
            solver.is_error(position, cell, positions[number].1).ok_or(Error::Interrupted)
        };
        // A solver is too large to exist for each of many threads.
        self.count_errors(&moves, None, judge, after_each)
    }

    /// Each thread keeps one `Memory` for `is_error`, which also gets the position's number.
    fn count_errors<Memory: Default>(
        &self,
        positions: &[&[Cell]],
        in_a_batch: Option<usize>,
        is_error: impl Fn(&mut Memory, usize, &Position, Cell) -> Result<bool> + Sync,
        mut after_each: impl FnMut() + Send,
    ) -> Result<usize> {
        let limits = Limits::cancelled_by(self.cancel);
        let on_the_clock =
            Blueprint::games_on_the_clock(&[self.engine], false, rayon::current_num_threads())?;
        let build = if in_a_batch.is_some() { Blueprint::build_batched } else { Blueprint::build };
        let mut errors = 0;
        parallel::on_threads(in_a_batch.or(on_the_clock), || {
            parallel::in_order(
                positions.len(),
                || (build(self.engine), Memory::default()),
                |(engine, memory), number| {
                    let position = Position::from_moves(self.rules, positions[number])
                        .map_err(Error::failed)?;
                    self.cancel.check()?;
                    engine.new_game()?;
                    let rng = &mut seed::stream("accuracy", &[self.seed, number as u64]);
                    is_error(memory, number, &position, engine.think(&position, &limits, rng)?.best)
                },
                |_, is_error| {
                    errors += usize::from(is_error);
                    after_each();
                    Ok(ControlFlow::Continue(()))
                },
            )
        })?;
        Ok(errors)
    }
}
