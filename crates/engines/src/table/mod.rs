//! The weight-table baseline. Plain `table` is the zero of every Elo scale: its moves are frozen.

mod lookahead;

use std::sync::Arc;

use inarow_base::seed::Stream;
use inarow_base::settings::Unused;
use inarow_base::spec::Spec;
use inarow_base::{Files, Result};
use inarow_game::{Position, Rules, Tactic};
use rand::RngCore;

use crate::error::game_over;
use crate::ranking::Table;
use crate::weights::{UserWeights, Weights};
use crate::{Analysis, Blueprint, Candidate, Engine, EngineError, Kind, Limits, OptionInfo};

/// Plies of look-ahead and the weight of defence. At 1.8, `hard` is no stronger than `medium`.
const LEVELS: [(&str, (u32, f64)); 3] =
    [("easy", (1, 1.0)), ("medium", (2, 1.3)), ("hard", (3, 1.4))];
const STYLES: [(&str, f64); 2] = [("attack", 0.7), ("defend", 1.4)];
const LISTED: usize = 12;

pub(crate) fn kind(files: Arc<dyn Files>) -> Kind {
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
    let about = "scores each cell by the shapes it makes and denies";
    Kind::new("table", about, &options, move |spec, rules| prepare(spec, rules, files.as_ref()))
}

fn prepare(spec: &Spec, rules: Rules, files: &dyn Files) -> Result<Blueprint> {
    let file = UserWeights::read(spec, files)?;
    let (plies, defence) = spec.choice("level", &LEVELS)?.unwrap_or(LEVELS[0].1);
    let defence = spec.number("defence", 0.0..=100.0)?.unwrap_or(defence);
    let mut table = Table::new(rules, file.as_ref())?;
    table.defence = defence * spec.choice("style", &STYLES)?.unwrap_or(1.0);
    table.phase = spec.number("phase", 0..=500)?;
    let judge = (plies > 1).then(|| Weights::evaluation(None)).transpose()?;
    let level = LEVELS[plies as usize - 1].0;
    let build = move || TablePlayer { table: table.clone(), plies, judge: judge.clone() };
    Ok(Blueprint::new(build)
        .resolved_as(format!("table:level={level},defence={defence}"))
        .with_unused(Unused::unless(defence > 0.0, &["style", "phase"], "it needs some defence"))
        .with_fingerprint(file.as_ref().map(UserWeights::fingerprint)))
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
