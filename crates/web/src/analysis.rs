//! What the engines say of a position, each within a time limit.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use inarow_base::seed::{self, Stream};
use inarow_base::{Error, Result};
use inarow_engines::{Analysis, EngineError, Forfeit, GuidedProver, Limits, Review};
use inarow_game::{Cell, Opening, Player, Position};
use inarow_search::{By, Proof, Win};
use serde_json::{Value as Json, json};

use crate::menu::{Level, Menu};
use crate::view;

const LONGEST_SEARCH: Duration = Duration::from_secs(3);
const FORCED_WIN_NODES: u64 = 100_000;
const LONGEST_REVIEW: Duration = Duration::from_secs(8);
const TIME_FOR_A_POSITION: Duration = Duration::from_millis(130);
/// Of a larger proof, the page gets the part nearest to its start, and asks again for the rest.
const MOST_PROOF_NODES: usize = 2000;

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

pub fn choose(menu: &Menu, game: &Opening, name: &str, level: Level) -> Result<Json> {
    let rules = game.position().rules();
    let rng = &mut seed::stream("browser", &[getrandom::u64().map_err(Error::failed)?]);
    let Some(rule) = game.rule().filter(|_| game.task().is_some()) else {
        let (analysis, note) = think(menu, game.position(), name, level, false, rng)?;
        return Ok(json!({ "move": rules.move_name(analysis.best), "note": note }));
    };
    let blueprint = menu.prepare(rules, name, level)?;
    blueprint.check_negotiates(rule)?;
    let mut limits = Limits::cancelled_by(&menu.cancel);
    limits.longest_time = Some(LONGEST_SEARCH);
    let mut engine = blueprint.build();
    engine.new_game()?;
    let choices = engine.decide(game, &limits, rng)?.choices;
    let words: Vec<_> = choices.into_iter().map(|choice| choice.word(rules)).collect();
    Ok(json!({ "move": words.join(" "), "note": null }))
}

pub fn examine(menu: &Menu, at: &Position, name: &str, level: Level) -> Result<Json> {
    let rules = at.rules();
    let started = Instant::now();
    let (mut analysis, note) =
        think(menu, at, name, level, true, &mut seed::stream("analyze", &[0, at.hash()]))?;
    let milliseconds = started.elapsed().as_secs_f64() * 1e3;
    let mut limits = Limits::cancelled_by(&menu.cancel);
    limits.nodes = Some(FORCED_WIN_NODES);
    let finding = GuidedProver::new(rules).prove(at, By::Threats, &limits)?;
    // An engine that has values is shown with the win. The others keep their own scores.
    if let Some(win) =
        finding.win().filter(|_| analysis.value.is_some() && analysis.proof.is_none())
    {
        analysis = analysis.with_win(win.main_line(at), win.proof());
    }
    let is_won = matches!(analysis.proof, Some(Proof::Win(_)));
    let forced =
        finding.win().map(|win| if is_won { analysis.line.clone() } else { win.main_line(at) });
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
        "forced": forced.as_deref().map(named),
        "depth": analysis.depth, "simulations": analysis.simulations, "nodes": analysis.nodes, "ms": milliseconds, "note": note,
    }))
}

/// The first player's chances after each number of moves, without search; none if the engine has no values.
pub fn chances(menu: &Menu, end: &Position, name: &str) -> Result<Json> {
    let mut engine = menu.prepare(end.rules(), name, Level::default())?.build();
    let mut position = end.clone();
    let (mut chances, started) = (vec![None; end.ply() - end.stones_set_up() + 1], Instant::now());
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

/// A forced win of the side to move, as a list of its attacks. Each names later ones by their places.
pub fn proof(menu: &Menu, at: &Position) -> Result<Json> {
    let mut limits = Limits::cancelled_by(&menu.cancel);
    limits.move_time = Some(LONGEST_SEARCH);
    let finding = GuidedProver::new(at.rules()).prove(at, By::Threats, &limits)?;
    let mut wins: Vec<&Win> = Vec::from_iter(finding.win().map(|win| &**win));
    let mut places = HashMap::new();
    let mut attacks = Vec::new();
    while let Some(&win) = wins.get(attacks.len()).filter(|_| attacks.len() < MOST_PROOF_NODES) {
        let mut place_of = |next| {
            *places.entry(std::ptr::from_ref::<Win>(next)).or_insert_with(|| {
                wins.push(next);
                wins.len() - 1
            })
        };
        let defences = win.defences().iter().map(|(cell, next)| {
            json!({ "move": view::named(at.rules(), *cell), "plies": next.plies(), "next": place_of(next) })
        });
        let defences = Json::from_iter(defences);
        let threat = win.threat().map(|threat| place_of(threat));
        attacks.push(json!({ "move": view::named(at.rules(), win.cell()), "defences": defences, "threat": threat }));
    }
    Ok(json!({ "result": finding.name(), "attacks": attacks }))
}

pub fn review(menu: &Menu, game: &Opening, name: &str) -> Result<Json> {
    let end = game.position();
    let mut engine = menu.prepare(end.rules(), name, Level::Hard)?.build();
    let positions = end.ply() - end.stones_set_up() + 1;
    let mut limits = Limits::cancelled_by(&menu.cancel);
    limits.move_time = Some(TIME_FOR_A_POSITION.min(LONGEST_REVIEW / positions as u32));
    let rng = &mut seed::stream("review", &[]);
    Ok(Review::of(end, game.stones_negotiated(), engine.as_mut(), &limits, rng, || ())?.to_json())
}
