//! What the engines say of a position, each within a time limit.

use std::time::{Duration, Instant};

use inarow_base::seed::{self, Stream};
use inarow_base::{Error, Result};
use inarow_engines::{Analysis, EngineError, Forfeit, Limits};
use inarow_game::{Cell, Player, Position};
use inarow_search::ForcedWins;
use serde_json::{Value as Json, json};

use crate::menu::{Level, Menu};
use crate::view;

const LONGEST_SEARCH: Duration = Duration::from_secs(3);
const FORCED_WIN_NODES: u64 = 30_000;

/// Also returns a note, when another engine had to stand in.
fn think(
    menu: &Menu,
    at: &Position,
    name: &str,
    level: Level,
    explain: bool,
    rng: &mut Stream,
) -> Result<(Analysis, Option<&'static str>)> {
    if at.is_over() {
        return Err(Error::usage("the game is over"));
    }
    let mut engine = menu.prepare(at.rules(), name, level)?.build();
    let mut limits = Limits::cancelled_by(&menu.cancel);
    // As a ceiling, this leaves an engine without a clock at its usual effort.
    limits.longest_time = Some(LONGEST_SEARCH);
    limits.explain = explain;
    match engine.new_game().and_then(|()| engine.think(at, &limits, rng)) {
        Err(EngineError::Forfeit { kind: Forfeit::Timeout, .. }) if name == "perfect" => {
            let stand_in = inarow_engines::shipped::best_engine(at.rules());
            Ok((
                think(menu, at, stand_in, Level::Hard, explain, rng)?.0,
                Some("Too early to solve in time, so a search stood in for the solver."),
            ))
        }
        Ok(analysis) if analysis.ran_out_of_memory => {
            Ok((analysis, Some("The search ended early, as its tree had filled its memory.")))
        }
        thought => Ok((thought?, None)),
    }
}

pub fn choose(menu: &Menu, at: &Position, name: &str, level: Level) -> Result<Json> {
    let rng = &mut seed::stream("browser", &[getrandom::u64().map_err(Error::failed)?]);
    let (analysis, note) = think(menu, at, name, level, false, rng)?;
    Ok(json!({ "move": at.rules().move_name(analysis.best), "note": note }))
}

pub fn examine(menu: &Menu, at: &Position, name: &str, level: Level) -> Result<Json> {
    let rules = at.rules();
    let started = Instant::now();
    let (analysis, note) =
        think(menu, at, name, level, true, &mut seed::stream("analyze", &[0, at.hash()]))?;
    let milliseconds = started.elapsed().as_secs_f64() * 1e3;
    let named =
        |cells: &[Cell]| cells.iter().map(|&cell| view::named(rules, cell)).collect::<Vec<_>>();
    let candidates = analysis.candidates.iter().map(|candidate| {
        json!({
            "cell": candidate.cell.index(), "name": rules.move_name(candidate.cell), "score": candidate.score,
            "prior": candidate.prior, "visits": candidate.visits,
        })
    });
    Ok(json!({
        "value": analysis.value,
        "proof": analysis.proof.map(|proof| proof.to_string()),
        "candidates": candidates.collect::<Vec<_>>(),
        "line": named(&analysis.line),
        "forced": ForcedWins::default().by_threats(&mut at.clone(), FORCED_WIN_NODES).map(named),
        "depth": analysis.depth, "simulations": analysis.simulations, "nodes": analysis.nodes, "ms": milliseconds, "note": note,
    }))
}

/// The first player's chances after each number of moves, without search; none if the engine has no values.
pub fn chances(menu: &Menu, end: &Position, name: &str) -> Result<Json> {
    let mut engine = menu.prepare(end.rules(), name, Level::default())?.build();
    let mut position = end.clone();
    let (mut chances, started) = (vec![None; end.ply() + 1], Instant::now());
    for chance in chances.iter_mut().rev().take_while(|_| started.elapsed() < LONGEST_SEARCH) {
        let sign = if position.mover() == Player::First { 1.0 } else { -1.0 };
        let value = position
            .outcome()
            .map(|outcome| outcome.value_for(Player::First))
            .or_else(|| Some(sign * engine.static_evaluation(&position)?));
        *chance = value.map(|value| (value + 1.0) / 2.0);
        position.undo();
    }
    Ok(json!(chances))
}
