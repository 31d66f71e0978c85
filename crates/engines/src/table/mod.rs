//! The weight-table baseline. Plain `table` is the zero of every Elo scale: its moves are frozen.

mod lookahead;
pub(crate) mod weights;

use std::path::Path;
use std::sync::Arc;

use inarow_game::spec::Spec;
use inarow_game::{Cell, Position, Rules, Tactic};
use inarow_support::seed::Stream;
use inarow_support::{Result, files};
use rand::RngCore;

use crate::engine::game_over;
use crate::{
    Analysis, Blueprint, Candidate, Engine, EngineError, Kind, Limits, OptionInfo, alphabeta,
};
use weights::{UNIT, Weights};

const OPEN_BOARD: &str = include_str!("../../../../configs/tables/table.toml");
const GRAVITY: &str = include_str!("../../../../configs/tables/table-gravity.toml");

/// Plies of look-ahead and the weight of defence. At 1.8, `hard` is no stronger than `medium`.
const LEVELS: [(&str, (u32, f64)); 3] =
    [("easy", (1, 1.0)), ("medium", (2, 1.3)), ("hard", (3, 1.4))];
const STYLES: [(&str, f64); 2] = [("attack", 0.7), ("defend", 1.4)];
const LATE_DEFENCE: f64 = 1.3;
const LISTED: usize = 12;

pub(crate) fn kind() -> Kind {
    let options = [
        OptionInfo(
            "level",
            "easy",
            "easy, medium or hard: 1, 2 or 3 plies, defence 1.0, 1.3 or 1.4",
        ),
        OptionInfo("defence", "by level", "the factor on the opponent's scores"),
        OptionInfo("style", "none", "attack or defend: defence times 0.7 or 1.4"),
        OptionInfo("phase", "off", "from this many stones on, defence times 1.3"),
        OptionInfo("weights", "shipped", "a TOML file of weights"),
    ];
    Kind::new("table", "scores each cell by the shapes it makes and denies", &options, prepare)
}

fn prepare(spec: &Spec, rules: Rules) -> Result<Blueprint> {
    let (plies, defence) = spec.choice("level", &LEVELS)?.unwrap_or(LEVELS[0].1);
    let defence = spec.number("defence", 0.0..=100.0)?.unwrap_or(defence);
    let file = spec.text("weights").map(Path::new);
    let table = Table {
        defence: defence * spec.choice("style", &STYLES)?.unwrap_or(1.0),
        phase: spec.number("phase", 0..=500)?,
        ..Table::new(rules, file)?
    };
    let judge = (plies > 1).then(|| alphabeta::evaluation(None)).transpose()?;
    let blueprint =
        Blueprint::new(move || TablePlayer { table: table.clone(), plies, judge: judge.clone() });
    Ok(blueprint.with_fingerprint(file.map(files::fingerprint_file).transpose()?))
}

#[derive(Clone)]
pub(crate) struct Table {
    weights: Arc<Weights>,
    defence: f64,
    phase: Option<usize>,
}

impl Table {
    pub fn new(rules: Rules, file: Option<&Path>) -> Result<Table> {
        let weights = Weights::load(if rules.gravity() { GRAVITY } else { OPEN_BOARD }, file)?;
        Ok(Table { weights: Arc::new(weights), defence: 1.0, phase: None })
    }

    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    fn defence_at(&self, position: &Position) -> f64 {
        let late = self.phase.is_some_and(|stones| position.ply() >= stones);
        if late { self.defence * LATE_DEFENCE } else { self.defence }
    }

    pub fn score(&self, position: &Position, cell: Cell) -> f64 {
        let [own, denied] = [position.mover(), !position.mover()]
            .map(|player| self.weights.of_cell(position, cell, player) as f64);
        (own + self.defence_at(position) * denied) / UNIT
    }

    /// Up to `most` moves that do not lose at once, best first. On the empty board the
    /// centre leads among equals; otherwise `salt` decides.
    pub fn rank(&self, position: &Position, most: usize, salt: u64) -> (Tactic, Vec<(Cell, f64)>) {
        let (rules, mover) = (position.rules(), position.mover());
        let mut moves = Vec::with_capacity(rules.cell_count());
        let tactic = position.tactics(&mut moves);
        // A stone beneath one's own winning cell lets the opponent take that cell.
        let wasteful =
            |cell: Cell| position.is_beneath_win(cell, mover) && !wins_anyway(position, cell);
        if rules.gravity() && !moves.iter().all(|&cell| wasteful(cell)) {
            moves.retain(|&cell| !wasteful(cell));
        }
        let tie_break = |cell: Cell| {
            let (x, y) = rules.xy(cell);
            let off = |at: i32, size: usize| (2 * at + 1 - size as i32).abs();
            let ring = off(x, rules.width()).max(off(y, rules.height()));
            let lot = (salt ^ cell.index() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            (
                if position.ply() == 0 { ring } else { 0 },
                (lot ^ lot >> 29).wrapping_mul(salt | 1),
                cell,
            )
        };
        let order = |a: &(Cell, f64), b: &(Cell, f64)| {
            b.1.total_cmp(&a.1).then_with(|| tie_break(a.0).cmp(&tie_break(b.0)))
        };
        let mut scored: Vec<_> =
            moves.into_iter().map(|cell| (cell, self.score(position, cell))).collect();
        if most < scored.len() {
            scored.select_nth_unstable_by(most, order);
            scored.truncate(most);
        }
        scored.sort_unstable_by(order);
        (tactic, scored)
    }
}

/// Under gravity: whether playing `cell` leaves the opponent no move that holds.
fn wins_anyway(position: &Position, cell: Cell) -> bool {
    let mut after = position.clone();
    after.play_unchecked(cell);
    after.tactics(&mut Vec::new()) == Tactic::Lost
}

struct TablePlayer {
    table: Table,
    plies: u32,
    /// Judges the ends of the look-ahead, if there is one.
    judge: Option<Arc<Weights>>,
}

impl Engine for TablePlayer {
    fn think(
        &mut self,
        at: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let listed = if limits.explain { usize::MAX } else { LISTED };
        let (tactic, mut ranked) = self.table.rank(at, listed, rng.next_u64());
        if ranked.is_empty() {
            return Err(game_over());
        }
        let mut nodes = (at.rules().cell_count() - at.ply()) as u64;
        if let Some(judge) =
            self.judge.as_ref().filter(|_| tactic == Tactic::Open && ranked.len() > 1)
        {
            nodes = lookahead::rescore(&self.table, judge, at, self.plies, &mut ranked);
        }
        let candidates = ranked.into_iter().map(|(cell, score)| Candidate::scored(cell, score));
        let analysis = Analysis::from_candidates(candidates.collect()).with_tactic(tactic);
        Ok(Analysis { depth: Some(self.plies), nodes, ..analysis })
    }
}
