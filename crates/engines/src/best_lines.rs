//! Several moves of a position, each with a search of its own.

use inarow_base::seed::Stream;
use inarow_game::{Cell, Position, Rules};
use inarow_search::Proof;
use serde_json::{Value as Json, json};

use crate::analysis::rounded;
use crate::ranking::Table;
use crate::{Analysis, Engine, EngineError, Limits};

/// A move, and what is expected after it. The value and the proof are for the side that makes it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Line {
    pub moves: Vec<Cell>,
    pub value: Option<f32>,
    pub proof: Option<Proof>,
}

impl Line {
    #[doc(hidden)]
    pub fn to_json(&self, rules: Rules) -> Json {
        let names: Vec<_> = self.moves.iter().map(|&cell| rules.move_name(cell)).collect();
        json!({
            "move": names.first(),
            "value": self.value.map(rounded),
            "proof": self.proof.as_ref().map(Proof::to_string),
            "line": names,
        })
    }
}

/// The engine's candidates, and where it lists too few, the table's.
pub(crate) fn best_moves(
    position: &Position,
    analysis: &Analysis,
    count: usize,
) -> Result<Vec<Cell>, EngineError> {
    let table = Table::new(position.rules(), None)?;
    let mut others: Vec<_> = position.legal_moves().collect();
    others.sort_by(|&a, &b| table.score(position, b).total_cmp(&table.score(position, a)));
    let mut moves = vec![analysis.best];
    for cell in analysis.candidates.iter().map(|candidate| candidate.cell).chain(others) {
        if moves.len() < count && !moves.contains(&cell) {
            moves.push(cell);
        }
    }
    Ok(moves)
}

/// From a search of the position after `cell`.
pub(crate) fn line_of(
    engine: &mut dyn Engine,
    position: &Position,
    cell: Cell,
    limits: &Limits,
    rng: &mut Stream,
) -> Result<Line, EngineError> {
    let mut next = position.clone();
    next.play_unchecked(cell);
    if let Some(outcome) = next.outcome() {
        let value = outcome.value_for(position.mover());
        let proof = if value > 0.0 { Proof::Win(1) } else { Proof::Draw };
        return Ok(Line { moves: vec![cell], value: Some(value), proof: Some(proof) });
    }
    let limits = Limits { wants_value: true, explain: false, ..limits.clone() };
    let reply = engine.think(&next, &limits, rng)?;
    Ok(Line {
        moves: [&[cell], &reply.line[..]].concat(),
        value: reply.value.map(|value| -value),
        proof: reply.proof.map(Proof::one_ply_earlier),
    })
}

/// Up to `count` lines, the best first, after the engine's `analysis` of the position.
/// Each takes another search within `limits`.
pub fn best_lines(
    engine: &mut dyn Engine,
    position: &Position,
    analysis: &Analysis,
    count: usize,
    limits: &Limits,
    rng: &mut Stream,
) -> Result<Vec<Line>, EngineError> {
    let mut lines = Vec::new();
    for cell in best_moves(position, analysis, count)? {
        let is_known = cell == analysis.best && (count == 1 || analysis.proof.is_some());
        lines.push(match is_known {
            true => {
                Line { moves: analysis.line.clone(), value: analysis.value, proof: analysis.proof }
            }
            false => line_of(engine, position, cell, limits, rng)?,
        });
    }
    if lines.iter().all(|line| line.value.is_some()) {
        lines.sort_by(|a, b| b.value.unwrap_or(0.0).total_cmp(&a.value.unwrap_or(0.0)));
    }
    Ok(lines)
}
