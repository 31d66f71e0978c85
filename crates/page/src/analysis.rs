//! What the engines say of a position, each within a time limit.

use std::collections::HashMap;
use std::time::Duration;

use inarow_base::seed::{self, Stream};
use inarow_base::{Error, Result};
use inarow_engines::{
    Analysis, Blueprint, By, EngineError, Forfeit, GuidedProver, Limits, Review, Win, shipped,
};
use inarow_game::{Cell, Player, Position};
use inarow_search::Proof;
use serde_json::{Value as Json, json};

use crate::levels::Level;
use crate::menu::Menu;
use crate::questions::Question;
use crate::view;

const LONGEST_SEARCH: Duration = Duration::from_secs(3);
const FORCED_WIN_NODES: u64 = 100_000;
const LONGEST_REVIEW: Duration = Duration::from_secs(8);
const TIME_FOR_A_POSITION: Duration = Duration::from_millis(130);
/// Of a larger proof, the page gets the part nearest to its start, and asks again for the rest.
const MOST_PROOF_NODES: usize = 2000;

/// What one question is answered with.
pub struct Analyst<'a> {
    pub menu: &'a Menu,
    /// They hold the host's clock, and the handle that cancels this question.
    pub limits: Limits,
    /// For an engine's move. Analyses have fixed seeds.
    pub seed: u64,
}

impl Analyst<'_> {
    /// As a ceiling, this leaves an engine without a clock at its usual effort.
    fn search_limits(&self) -> Limits {
        let mut limits = self.limits.clone();
        limits.longest_time = Some(LONGEST_SEARCH);
        limits
    }

    /// Also returns a note, when the search was not what was asked for.
    fn think(
        &self,
        blueprint: &Blueprint,
        at: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<(Analysis, Option<&'static str>)> {
        if at.is_over() {
            return Err(Error::usage("the game is over"));
        }
        let is_solver = blueprint.description() == "perfect:";
        let mut engine = blueprint.build();
        match engine.new_game().and_then(|()| engine.think(at, limits, rng)) {
            Err(EngineError::Forfeit { kind: Forfeit::Timeout, .. }) if is_solver => {
                let rules = at.rules();
                let stand_in = self.menu.player(rules, shipped::best_engine(rules), Level::HARD)?;
                Ok((
                    self.think(&stand_in, at, limits, rng)?.0,
                    Some("Too early to solve in time, so a search stood in for the solver."),
                ))
            }
            Ok(analysis) if analysis.ran_out_of_memory => {
                Ok((analysis, Some("The search ended early, as its tree had filled its memory.")))
            }
            thought => Ok((thought?, None)),
        }
    }
}

pub fn choose(analyst: &Analyst, asked: &Question) -> Result<Json> {
    let game = asked.opening()?;
    let rules = asked.game;
    let blueprint = analyst.menu.player(rules, &asked.engine, asked.level)?;
    let limits = analyst.search_limits();
    let rng = &mut seed::stream("browser", &[analyst.seed]);
    let Some(rule) = game.rule().filter(|_| game.task().is_some()) else {
        let (analysis, note) = analyst.think(&blueprint, game.position(), &limits, rng)?;
        return Ok(json!({ "move": rules.move_name(analysis.best), "note": note }));
    };
    blueprint.check_negotiates(rule)?;
    let mut engine = blueprint.build();
    engine.new_game()?;
    let choices = engine.decide(&game, &limits, rng)?.choices;
    let words: Vec<_> = choices.into_iter().map(|choice| choice.word(rules)).collect();
    Ok(json!({ "move": words.join(" "), "note": null }))
}

pub fn examine(analyst: &Analyst, asked: &Question) -> Result<Json> {
    let at = &asked.position()?;
    let rules = asked.game;
    let blueprint = analyst.menu.analyst(rules, &asked.engine, asked.level)?;
    let mut limits = analyst.search_limits();
    limits.explain = true;
    let rng = &mut seed::stream("analyze", &[0, at.hash()]);
    let started = limits.clock.now();
    let (mut analysis, note) = analyst.think(&blueprint, at, &limits, rng)?;
    let milliseconds = limits.clock.since(started).as_secs_f64() * 1e3;
    let mut limits = analyst.limits.clone();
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
pub fn chances(analyst: &Analyst, asked: &Question) -> Result<Json> {
    let mut position = asked.position()?;
    let mut engine = analyst.menu.analyst(asked.game, &asked.engine, Level::default())?.build();
    let mut chances = vec![None; position.ply() - position.stones_set_up() + 1];
    let clock = &analyst.limits.clock;
    let started = clock.now();
    for chance in chances.iter_mut().rev().take_while(|_| clock.since(started) < LONGEST_SEARCH) {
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
pub fn proof(analyst: &Analyst, asked: &Question) -> Result<Json> {
    let at = &asked.position()?;
    let mut limits = analyst.limits.clone();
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

pub fn review(analyst: &Analyst, asked: &Question) -> Result<Json> {
    let game = asked.opening()?;
    let end = game.position();
    let mut engine = analyst.menu.analyst(asked.game, &asked.engine, Level::HARD)?.build();
    let positions = end.ply() - end.stones_set_up() + 1;
    let mut limits = analyst.limits.clone();
    limits.move_time = Some(TIME_FOR_A_POSITION.min(LONGEST_REVIEW / positions as u32));
    let rng = &mut seed::stream("review", &[]);
    let given = game.stones_negotiated().max(end.stones_set_up().saturating_add(asked.start));
    Ok(Review::of(end, given, engine.as_mut(), &limits, rng, || ())?.to_json())
}
