//! Asks an engine, and judges its answers.

use std::ops::ControlFlow;

use inarow_base::text::counted;
use inarow_base::{Cancel, Error, Result, seed};
use inarow_data::parallel;
use inarow_engines::{Blueprint, Engine, Limits, Solver};
use inarow_game::{Position, Rules};

use super::answers::{Answer, Answers};
use super::forced_wins::ForcedWins;
use super::questions::{Key, Question, TestSet};

/// An engine under test. It works on the current rayon pool.
pub struct Exam<'a> {
    pub engine: &'a Blueprint,
    pub rules: Rules,
    pub seed: u64,
    pub cancel: &'a Cancel,
}

/// What one thread keeps. The judges are made when they are first needed.
struct Desk {
    engine: Box<dyn Engine>,
    solver: Option<Solver>,
    prover: Option<ForcedWins>,
}

impl Exam<'_> {
    pub fn take(&self, sets: &[TestSet], after_each: impl Fn() + Sync) -> Result<Answers> {
        let mut limits = Limits::cancelled_by(self.cancel);
        limits.wants_value = true;
        let mut answers = Answers { rules: self.rules, sets: Vec::new() };
        for TestSet { name, questions } in sets {
            let mut of_set = Vec::new();
            self.ask_all(questions, &limits, |answer| {
                of_set.extend(answer);
                after_each();
            })?;
            if of_set.is_empty() {
                let cause =
                    "the prover finds a forced win for the side to move in none of its positions";
                return Err(Error::in_file(name.as_ref(), cause));
            } else if of_set.len() < questions.len() {
                let left_out = counted((questions.len() - of_set.len()) as u64, "position");
                log::warn!("{name}: left out {left_out}, in which the prover finds no forced win");
            }
            answers.sets.push((name.clone(), of_set));
        }
        Ok(answers)
    }

    pub(super) fn count_errors(
        &self,
        questions: &[Question],
        mut after_each: impl FnMut() + Send,
    ) -> Result<usize> {
        let mut errors = 0;
        self.ask_all(questions, &Limits::cancelled_by(self.cancel), |answer| {
            errors += usize::from(answer.is_some_and(|answer| answer.is_error));
            after_each();
        })?;
        Ok(errors)
    }

    fn ask_all(
        &self,
        questions: &[Question],
        limits: &Limits,
        mut take: impl FnMut(Option<Answer>) + Send,
    ) -> Result<()> {
        // A solver or a prover is too large to exist for each of many threads.
        let needs_judge = questions.iter().any(|question| !matches!(question.key, Key::Known(..)));
        let engine = self.engine.clone();
        let engine = if needs_judge { engine.needing_a_core() } else { engine };
        let (threads, build) = engine.for_many_positions(rayon::current_num_threads())?;
        parallel::on_threads(threads.filter(|_| !questions.is_empty()), || {
            parallel::in_order(
                questions.len(),
                || Desk { engine: build(), solver: None, prover: None },
                |desk, number| self.ask(desk, &questions[number], number, limits),
                |_, answer| {
                    take(answer);
                    Ok(ControlFlow::Continue(()))
                },
            )
        })
    }

    /// `None` for a position whose result cannot be settled.
    fn ask(
        &self,
        desk: &mut Desk,
        question: &Question,
        number: usize,
        limits: &Limits,
    ) -> Result<Option<Answer>> {
        self.cancel.check()?;
        let position =
            &Position::from_notation(self.rules, &question.position).map_err(Error::failed)?;
        let mut think = || {
            desk.engine.new_game()?;
            let rng = &mut seed::stream("accuracy", &[self.seed, number as u64]);
            desk.engine.think(position, limits, rng)
        };
        let (analysis, result, is_error, correct) = match &question.key {
            Key::Known(result, correct) => {
                let analysis = think()?;
                let is_error = !correct.contains(&analysis.best);
                (analysis, *result, is_error, correct.clone())
            }
            Key::Solver(score) => {
                let analysis = think()?;
                let solver = match &mut desk.solver {
                    Some(solver) => solver,
                    none => none.insert(Solver::new(self.rules)?),
                };
                solver.limit(limits);
                let result = score.map(i32::signum).or_else(|| solver.result(position));
                let result = result.ok_or(Error::Interrupted)?;
                let is_error = solver.is_error(position, analysis.best, Some(result));
                (analysis, result, is_error.ok_or(Error::Interrupted)?, Vec::new())
            }
            Key::Prover => {
                let prover =
                    desk.prover.get_or_insert_with(|| ForcedWins::new(self.rules, self.cancel));
                let Some(win) = prover.find(position)? else { return Ok(None) };
                let analysis = think()?;
                let is_error =
                    analysis.best != win && !prover.begins_one(position, analysis.best)?;
                (analysis, 1, is_error, vec![win])
            }
        };
        Ok(Some(Answer {
            position: question.position.clone(),
            ply: position.ply(),
            chosen: analysis.best,
            is_error,
            value: analysis.value,
            result,
            correct,
        }))
    }
}
