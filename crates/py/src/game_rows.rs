//! A game as a dict: from a shard, and into one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use inarow_base::{Error, Result};
use inarow_data::store::files;
use inarow_data::{GameRecord, Search, ShardSeries};
use inarow_game::{Cell, Outcome, Position, Rules};
use pyo3::prelude::*;
use pyo3::types::PyIterator;
use serde::{Deserialize, Serialize};

use crate::errors::Raised;

/// The `shares` may be counts of visits.
pub fn policy_of(
    position: &Position,
    shares: &BTreeMap<String, f32>,
) -> Result<Vec<(Cell, f32)>, String> {
    let sum: f32 = shares.values().sum();
    let mut policy = Vec::<(Cell, f32)>::new();
    for (name, &share) in shares {
        let cell = position.parse_move(name).map_err(|cause| cause.to_string())?;
        if share == 0.0 {
            continue;
        }
        if !(position.is_legal(cell) && share > 0.0 && share.is_finite()) {
            return Err(format!("its policy gives {name} a share of {share}, which cannot be"));
        }
        if policy.iter().any(|entry| entry.0 == cell) {
            return Err(format!("its policy has {name} twice"));
        }
        policy.push((cell, share / sum));
    }
    if policy.is_empty() && !shares.is_empty() {
        return Err("its policy gives no move a share".to_owned());
    }
    Ok(policy)
}

pub fn check_values(value: Option<f32>, draw: Option<f32>) -> Result<(), String> {
    let is_sound = value.is_none_or(|value| value.abs() <= 1.0)
        && draw.is_none_or(|draw| (0.0..=1.0).contains(&draw));
    let rule = "a value must be from -1 to 1, and a chance of a draw from 0 to 1";
    if is_sound { Ok(()) } else { Err(rule.to_owned()) }
}

/// To be written, it needs only its game and its moves.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GameRow {
    game: Option<Rules>,
    number: u64,
    moves: String,
    length: usize,
    start: usize,
    result: Option<Outcome>,
    reason: String,
    engine: String,
    labeller: String,
    evaluations: u64,
    search_values: Vec<Option<f32>>,
    search_draws: Vec<Option<f32>>,
    search_policies: Vec<BTreeMap<String, f32>>,
}

impl GameRow {
    pub fn of(record: &GameRecord) -> GameRow {
        let rules = record.rules;
        let policy = |search: &Search| {
            search.policy.iter().map(|&(cell, chance)| (rules.move_name(cell), chance)).collect()
        };
        GameRow {
            game: Some(rules),
            number: record.number,
            moves: rules.notation(&record.moves),
            length: record.moves.len(),
            start: record.start(),
            result: Some(record.outcome),
            reason: record.reason.clone(),
            engine: record.engine.clone(),
            labeller: record.labeller.clone(),
            evaluations: record.evaluations,
            search_values: record.searches.iter().map(|search| search.value).collect(),
            search_draws: record.searches.iter().map(|search| search.draw).collect(),
            search_policies: record.searches.iter().map(policy).collect(),
        }
    }

    /// Of the move at `place` after the start, which is to be made in `position`.
    fn search(&self, place: usize, position: &Position, own: &Search) -> Result<Search, String> {
        let shares = self.search_policies.get(place);
        let policy = shares.map_or(Ok(Vec::new()), |shares| policy_of(position, shares))?;
        let [value, draw] = [&self.search_values, &self.search_draws].map(|all| *all.get(place)?);
        check_values(value, draw)?;
        // A foul has no policy.
        let Some(&(played, _)) = own.policy.first() else { return Ok(own.clone()) };
        Ok(Search::new(played, &policy, value).with_draw(draw))
    }

    fn into_record(self) -> Result<GameRecord, String> {
        let rules = self.game.ok_or("it names no game; give game=")?;
        let end = Position::from_notation(rules, &self.moves).map_err(|cause| cause.to_string())?;
        if end.stones_set_up() > 0 {
            return Err("a dataset needs games from the empty board".to_owned());
        }
        let outcome = self.result.or(end.outcome()).ok_or("it is unfinished, and has no result")?;
        if end.outcome().is_some_and(|real| real != outcome) {
            return Err(format!("its moves do not end {outcome}"));
        }
        let searched =
            end.ply().checked_sub(self.start).ok_or("its start lies beyond its moves")?;
        let lengths =
            [self.search_values.len(), self.search_draws.len(), self.search_policies.len()];
        if lengths.iter().any(|&length| length != 0 && length != searched) {
            return Err(format!(
                "its searches need one entry for each of the {searched} moves after the start"
            ));
        }

        let mut record = GameRecord::from_moves(&end, self.start, outcome, &self.reason);
        let mut position = end;
        for (place, search) in record.searches.iter_mut().enumerate().rev() {
            position.undo();
            let fault = |cause| format!("at move {}, {cause}", position.ply() + 1);
            *search = self.search(place, &position, search).map_err(fault)?;
        }
        record.engine = if self.engine.is_empty() { "Python".to_owned() } else { self.engine };
        record.labeller = self.labeller;
        record.evaluations = self.evaluations;
        // What is written must read back.
        GameRecord::from_json(&record.to_json())
    }
}

/// Makes the dataset `out`, whole or not at all.
#[pyfunction]
pub fn write_games(py: Python, rows: Bound<PyIterator>, out: PathBuf) -> PyResult<()> {
    let raised = Raised::default();
    let written = files::publish_folder(&out, |folder| -> Result<()> {
        let mut shards = ShardSeries::new(folder);
        let mut first = None;
        for (number, row) in rows.enumerate() {
            let row = raised.call(|_| py.check_signals().and(row))?;
            let fault = |cause| Error::usage(format!("game {number}: {cause}"));
            let row: GameRow =
                pythonize::depythonize(&row).map_err(|cause| fault(cause.to_string()))?;
            let record = row.into_record().map_err(fault)?;
            if *first.get_or_insert(record.rules) != record.rules {
                return Err(fault(format!("it is {}, and earlier ones are not", record.rules)));
            }
            shards.push(record)?;
        }
        shards.finish().map(drop)
    });
    Raised::or_outcome([&raised], written)
}
