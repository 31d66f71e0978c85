//! The table proposes and the net disposes.

use inarow_base::seed::Stream;
use inarow_game::{Cell, Position};
use inarow_search::{EvalError, Evaluator, softmax};
use rand::RngCore;

use crate::error::game_over;
use crate::models::{LoadedModel, MODEL, Models};
use crate::policy::bare_policy;
use crate::ranking::Table;
use crate::{Analysis, Blueprint, Candidate, Engine, EngineError, Kind, Limits, OptionInfo};

/// How much the log of the net's prior counts beside its value.
const PRIOR_WEIGHT: f32 = 0.1;

pub(crate) fn kind(models: Models) -> Kind {
    let options = [MODEL, OptionInfo("top", "5", "how many moves the table proposes")];
    let about = "the net chooses among the table's best moves";
    Kind::new("hybrid", about, &options, move |spec, rules| {
        let top = spec.number("top", 1..=1000)?.unwrap_or(5);
        let table = Table::new(rules, None)?;
        let LoadedModel { evaluators, fingerprint, .. } = models.load(spec, rules)?;
        let build = move || Hybrid { table: table.clone(), net: evaluators(), top };
        let blueprint = Blueprint::new(build).resolved_as(format!("hybrid:top={top}"));
        Ok(blueprint.with_fingerprint(fingerprint))
    })
}

struct Hybrid {
    table: Table,
    net: Box<dyn Evaluator + Send>,
    top: usize,
}

impl Hybrid {
    fn value_after(&mut self, position: &mut Position, cell: Cell) -> Result<f32, EvalError> {
        position.play_unchecked(cell);
        let reply = position.legal_moves().next();
        let value = match (position.outcome(), reply) {
            (None, Some(reply)) => self.net.evaluate(position, &[reply], &mut [0.0]),
            (outcome, _) => Ok(outcome.map_or(0.0, |outcome| outcome.value_for(position.mover()))),
        };
        position.undo();
        Ok(-value?)
    }
}

impl Engine for Hybrid {
    fn think(
        &mut self,
        at: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let (tactic, proposed) = self.table.rank(at, self.top, rng.next_u64());
        let moves: Vec<_> = proposed.into_iter().map(|(cell, _)| cell).collect();
        if moves.is_empty() {
            return Err(game_over());
        }
        let mut priors = vec![0.0; moves.len()];
        let value = self.net.evaluate(at, &moves, &mut priors)?;
        softmax(&mut priors);
        let mut position = at.clone();
        let mut candidates = Vec::new();
        for (&cell, prior) in moves.iter().zip(priors) {
            let score =
                self.value_after(&mut position, cell)? + PRIOR_WEIGHT * libm::logf(prior + 1e-9);
            candidates.push(Candidate { prior: Some(prior), ..Candidate::scored(cell, score) });
        }
        candidates.sort_by(|a, b| b.score.unwrap_or(0.0).total_cmp(&a.score.unwrap_or(0.0)));
        let evaluations = moves.len() as u64 + 1;
        let mut analysis = Analysis::from_candidates(candidates);
        if limits.searches_forced_moves() {
            analysis.show_priors(&bare_policy(&mut self.net, at)?.policy);
        }
        Ok(Analysis { value: Some(value), depth: Some(1), evaluations, ..analysis }
            .with_tactic(tactic))
    }

    fn static_evaluation(&mut self, position: &Position) -> Option<f32> {
        let first = position.legal_moves().next()?;
        self.net.evaluate(position, &[first], &mut [0.0]).ok()
    }
}
