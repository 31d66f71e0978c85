//! Where an engine errs, in positions whose result is known.

mod answers;
mod exam;
mod forced_wins;
mod questions;

use inarow_base::{Cancel, Result};
use inarow_data::solved::Solved;
use inarow_engines::Blueprint;
use inarow_game::Rules;

pub(crate) use answers::Tally;
pub use answers::{Answer, Answers, Grouping};
pub use exam::Exam;
pub use forced_wins::ForcedWins;
pub(crate) use questions::{Question, own_sample};
pub use questions::{TestSet, all_positions, own_positions};

/// What an error is in this game, for titles.
pub(crate) fn name_of_errors(rules: Rules) -> &'static str {
    if ForcedWins::are_the_measure_of(rules) { "missed forced wins" } else { "errors" }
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

/// [`count_errors`] that can be cancelled.
pub fn count_errors_until(
    engine: &Blueprint,
    rules: Rules,
    positions: &[Solved],
    seed: u64,
    cancel: &Cancel,
    after_each: impl FnMut() + Send,
) -> Result<usize> {
    let questions: Vec<_> = positions.iter().map(|solved| Question::of(solved, rules)).collect();
    Exam { engine, rules, seed, cancel }.count_errors(&questions, after_each)
}

/// The share of `questions` in which the engine errs; none if there are none.
pub(crate) fn error_rate(
    engine: &Blueprint,
    rules: Rules,
    questions: &[Question],
    cancel: &Cancel,
) -> Result<Option<f64>> {
    let errors = Exam { engine, rules, seed: 0, cancel }.count_errors(questions, || ())?;
    Ok((!questions.is_empty()).then(|| errors as f64 / questions.len() as f64))
}
