//! One game, and its line of JSON.

use crate::store::check_version;
use inarow_base::text::table::moves_cell;
use inarow_game::{Cell, Outcome, Position, Rules};
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u64 = 1;
/// Probabilities and values are stored in steps of one over this.
const RESOLUTION: f32 = 10_000.0;
/// Less likely moves are left out of a stored policy.
const LEAST_PROBABILITY: f32 = 0.0005;
const BOARD_REASONS: [&str; 4] = ["line", "full-board", "foul", "only-fouls"];

/// What an engine thought before a move.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Search {
    /// Empty only for a foul, which is nothing to learn from.
    pub policy: Vec<(Cell, f32)>,
    /// For the side to move.
    pub value: Option<f32>,
    /// The chance of a draw.
    pub draw: Option<f32>,
    /// The positions that it put to a net; 0 where that is not known.
    pub evaluations: u32,
}

fn round(x: f32) -> f32 {
    (x * RESOLUTION).round() / RESOLUTION + 0.0
}

impl Search {
    /// Rounds as a shard does. With no `policy`, the `played` move stands for it.
    pub fn new(played: Cell, policy: &[(Cell, f32)], value: Option<f32>) -> Search {
        let likely = || policy.iter().filter(|entry| round(entry.1) >= LEAST_PROBABILITY);
        let sum: f32 = likely().map(|entry| entry.1).sum();
        let policy = match sum > 0.0 {
            true => likely().map(|&(cell, p)| (cell, round(p / sum))).collect(),
            false => vec![(played, 1.0)],
        };
        Search {
            policy,
            value: value.map(|value| round(value.clamp(-1.0, 1.0))),
            draw: None,
            evaluations: 0,
        }
    }

    /// Adds the chance of a draw, as far as the value leaves room for it.
    pub fn with_draw(self, draw: Option<f32>) -> Search {
        let fitted = |(value, draw): (f32, f32)| round(draw.clamp(0.0, 1.0 - value.abs()));
        Search { draw: self.value.zip(draw).map(fitted), ..self }
    }
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GameRecord {
    pub rules: Rules,
    /// Its place in its job or import, from 0.
    pub number: u64,
    /// From the empty board.
    pub moves: Vec<Cell>,
    /// One for each move after the start.
    pub searches: Vec<Search>,
    pub outcome: Outcome,
    pub reason: String,
    pub engine: String,
    /// The fingerprint of the engine's files; empty when it has none.
    pub model: String,
    pub evaluations: u64,
    /// The engine whose searches have replaced those of the players; empty if none has.
    pub labeller: String,
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u64,
    game: Rules,
    number: u64,
    start: usize,
    moves: String,
    result: String,
    reason: String,
    engine: String,
    model: String,
    evaluations: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    labeller: String,
    values: Vec<Option<f32>>,
    #[serde(default, skip_serializing_if = "are_all_unknown")]
    draws: Vec<Option<f32>>,
    #[serde(default, skip_serializing_if = "are_all_zero")]
    evaluations_by_move: Vec<u32>,
    policy_cells: Vec<Vec<u16>>,
    policy: Vec<Vec<f32>>,
}

fn are_all_unknown(draws: &[Option<f32>]) -> bool {
    draws.iter().all(Option::is_none)
}

fn are_all_zero(counts: &[u32]) -> bool {
    counts.iter().all(|&count| count == 0)
}

impl GameRecord {
    /// A game whose first `start` moves were given, with each later move as its own policy.
    /// `outcome` and `reason` count only where the board has not ended the game.
    pub fn from_moves(end: &Position, start: usize, outcome: Outcome, reason: &str) -> GameRecord {
        let mut searches: Vec<_> =
            end.moves().iter().skip(start).map(|&cell| Search::new(cell, &[], None)).collect();
        if end.ending() == Some(inarow_game::Ending::Foul) {
            searches.last_mut().into_iter().for_each(|search| search.policy.clear());
        }
        GameRecord {
            rules: end.rules(),
            number: 0,
            moves: end.moves().to_vec(),
            searches,
            outcome: end.outcome().unwrap_or(outcome),
            reason: end.ending().map_or(reason, |ending| ending.name()).to_owned(),
            engine: String::new(),
            model: String::new(),
            evaluations: 0,
            labeller: String::new(),
        }
    }

    /// How many moves were given as the start.
    pub fn start(&self) -> usize {
        self.moves.len() - self.searches.len()
    }

    pub fn is_relabelled(&self) -> bool {
        !self.labeller.is_empty()
    }

    /// Each searched position's ply and search, fouls left out.
    pub fn positions(&self) -> impl Iterator<Item = (usize, &Search)> {
        (self.start()..).zip(&self.searches).filter(|(_, search)| !search.policy.is_empty())
    }

    /// One line, without its end.
    pub fn to_json(&self) -> Vec<u8> {
        let policies = || self.searches.iter().map(|search| search.policy.iter());
        let line = Line {
            version: FORMAT_VERSION,
            game: self.rules,
            number: self.number,
            start: self.start(),
            moves: moves_cell(&self.rules.notation(&self.moves)),
            result: self.outcome.to_string(),
            reason: self.reason.clone(),
            engine: self.engine.clone(),
            model: self.model.clone(),
            evaluations: self.evaluations,
            labeller: self.labeller.clone(),
            values: self.searches.iter().map(|search| search.value).collect(),
            draws: self.searches.iter().map(|search| search.draw).collect(),
            evaluations_by_move: self.searches.iter().map(|search| search.evaluations).collect(),
            policy_cells: policies()
                .map(|p| p.map(|entry| entry.0.index() as u16).collect())
                .collect(),
            policy: policies().map(|p| p.map(|entry| entry.1).collect()).collect(),
        };
        serde_json::to_vec(&line).expect("a line is plain data")
    }

    /// Reads a line and replays it. The error is the cause alone.
    pub fn from_json(bytes: &[u8]) -> Result<GameRecord, String> {
        let mut line: Line = serde_json::from_slice(bytes).map_err(|error| {
            // A newer version need not have these fields.
            let json: serde_json::Value = serde_json::from_slice(bytes).unwrap_or_default();
            let newer =
                json["version"].as_u64().and_then(|v| check_version(v, FORMAT_VERSION).err());
            newer.unwrap_or_else(|| {
                format!("not a game record: {}", error.to_string().replace(" line 1", ""))
            })
        })?;
        check_version(line.version, FORMAT_VERSION)?;
        let mut position =
            Position::from_notation(line.game, &line.moves).map_err(|e| e.to_string())?;
        let outcome = Outcome::parse(&line.result)
            .ok_or_else(|| format!("unknown result {:?}", line.result))?;
        match position.outcome() {
            Some(real) if real != outcome => {
                return Err(format!("the moves end {real}, not {outcome}"));
            }
            None if BOARD_REASONS.contains(&line.reason.as_str()) => {
                return Err(format!(
                    "the moves stop short of the {} that ends the game",
                    line.reason
                ));
            }
            _ => {}
        }
        if line.draws.is_empty() {
            line.draws = vec![None; line.values.len()];
        }
        let lengths =
            [line.values.len(), line.draws.len(), line.policy.len(), line.policy_cells.len()];
        if lengths.map(Some) != [position.ply().checked_sub(line.start); 4] {
            return Err("values and policies need one entry for each move after the start".into());
        }
        let moves = position.moves().to_vec();
        let mut searches = Vec::with_capacity(line.values.len());
        for ((value, cells), weights) in
            line.values.into_iter().zip(line.policy_cells).zip(line.policy).rev()
        {
            position.undo();
            let draw = line.draws.pop().flatten();
            let evaluations = line.evaluations_by_move.pop().unwrap_or(0);
            let policy: Vec<_> = cells
                .iter()
                .map(|&i| Cell::from_index(i.into()))
                .zip(weights.iter().copied())
                .collect();
            let sum: f32 = weights.iter().sum();
            let sound = cells.len() == weights.len()
                && policy.iter().all(|&(cell, p)| position.is_legal(cell) && p >= 0.0)
                && (policy.is_empty() || (sum - 1.0).abs() < 0.05)
                && value.is_none_or(|value| value.abs() <= 1.0)
                && draw.is_none_or(|draw| (0.0..=1.0).contains(&draw));
            if !sound {
                return Err(format!(
                    "move {} has an impossible policy or value",
                    position.ply() + 1
                ));
            }
            searches.push(Search { policy, value, draw, evaluations });
        }
        searches.reverse();
        let Line { game: rules, number, reason, engine, model, evaluations, labeller, .. } = line;
        Ok(GameRecord {
            rules,
            number,
            moves,
            searches,
            outcome,
            reason,
            engine,
            model,
            evaluations,
            labeller,
        })
    }
}
