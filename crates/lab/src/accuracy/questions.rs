//! Positions to measure an engine on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use inarow_base::text::Document;
use inarow_base::{Error, Result};
use inarow_data::records::{KINDS, Kind, Source};
use inarow_data::solved::{self, Solved};
use inarow_engines::Solver;
use inarow_game::{Cell, Position, Rules};

use super::forced_wins::ForcedWins;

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
        let shipped = &include_bytes!("../../../../data/solved/connect4.csv")[..];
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

pub(crate) struct Question {
    /// As it is typed.
    pub position: String,
    pub key: Key,
}

/// What says whether an answer is right.
pub(crate) enum Key {
    /// The position's result, 1, 0 or -1, and every move that keeps it.
    Known(i32, Vec<Cell>),
    /// With the position's score, where its file gives it.
    Solver(Option<i32>),
    Prover,
}

impl Question {
    pub fn of(solved: &Solved, rules: Rules) -> Question {
        let result = solved.scores.iter().map(|entry| entry.1.signum()).max().unwrap_or(0);
        let correct = solved.scores.iter().filter(|entry| entry.1.signum() == result);
        let key = Key::Known(result, correct.map(|entry| entry.0).collect());
        Question { position: rules.notation(&solved.moves), key }
    }
}

fn of_solved(solved: Vec<Solved>, rules: Rules) -> Vec<Question> {
    solved.iter().map(|solved| Question::of(solved, rules)).collect()
}

fn read_wins(document: Document, rules: Rules) -> Result<Vec<Question>> {
    let question = |(position, wins)| Question { position, key: Key::Known(1, wins) };
    Ok(solved::read_wins(document, rules)?.into_iter().map(question).collect())
}

/// `own_positions`, or the shipped forced wins; none if the game has neither.
fn own_questions(rules: Rules) -> Result<Vec<Question>> {
    if rules == Rules::GOMOKU {
        let shipped = &include_bytes!("../../../../data/solved/gomoku.csv")[..];
        return read_wins(Document::new(shipped, Path::new("the shipped positions"))?, rules);
    }
    Ok(of_solved(own_positions(rules)?.unwrap_or_default(), rules))
}

/// Few enough of them to measure every checkpoint on.
pub(crate) fn own_sample(rules: Rules) -> Result<Vec<Question>> {
    let questions = own_questions(rules)?;
    let stride = questions.len().div_ceil(MOST_SAMPLED).max(1);
    Ok(questions.into_iter().step_by(stride).collect())
}

/// The positions of one file.
pub struct TestSet {
    pub(super) name: String,
    pub(super) questions: Vec<Question>,
}

impl TestSet {
    /// With no `files`, the game's own positions.
    pub fn read_all(files: &[PathBuf], rules: Rules) -> Result<Vec<TestSet>> {
        if files.is_empty() {
            let questions = own_questions(rules)?;
            if questions.is_empty() {
                let cause = format!(
                    "there are no solved positions of {rules} built in; name a file of positions"
                );
                return Err(Error::Usage(cause));
            }
            return Ok(vec![TestSet { name: "built in".to_owned(), questions }]);
        }
        let read = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok(TestSet { name, questions: read(path, rules)? })
        };
        files.iter().map(read).collect()
    }

    pub fn positions(sets: &[TestSet]) -> u64 {
        sets.iter().map(|set| set.questions.len() as u64).sum()
    }
}

fn read(path: &Path, rules: Rules) -> Result<Vec<Question>> {
    let source = Source::open(path)?;
    if source.has_columns(&solved::COLUMNS) {
        return Ok(of_solved(solved::read_document(source.into_document()?, rules)?, rules));
    } else if source.has_columns(&solved::COLUMNS_OF_WINS) {
        return read_wins(source.into_document()?, rules);
    } else if source.kind() == Kind::Unknown {
        return Err(source.refusal(&format!("what `inarow solve` writes, {KINDS}")));
    }
    let is_for_the_prover = ForcedWins::are_the_measure_of(rules);
    if !is_for_the_prover {
        Solver::check(rules).map_err(|cause| {
            Error::in_file(path, format!("has no score for each move, and {cause}"))
        })?;
    }
    let mut questions = Vec::new();
    source.read_each_position(rules, |game| {
        let game = if is_for_the_prover { game? } else { game?.from_the_empty_board(path)? };
        if game.end()?.is_over() {
            return Err(Error::at_line(path, game.line, "the game is already over"));
        }
        let key = if is_for_the_prover { Key::Prover } else { Key::Solver(game.score) };
        questions.push(Question { position: game.notation(), key });
        Ok(())
    })?;
    match questions.is_empty() {
        true => Err(Error::in_file(path, "holds no positions")),
        false => Ok(questions),
    }
}
