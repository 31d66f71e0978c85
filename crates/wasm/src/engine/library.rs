//! The questions that only programs ask. Unlike the page, they may give an engine any options.

use std::time::Duration;

use inarow_base::{Error, Result, seed};
use inarow_engines::{By, Engine, GuidedProver, Limits, Registry, shipped};
use inarow_game::{OpeningRule, Position, Rules};
use inarow_page::read_game;
use serde::Deserialize;
use serde_json::{Value as Json, json};

const USUAL_CANDIDATES: usize = 7;
const USUAL_PROVING_MS: u64 = 5000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Think {
    game: Rules,
    opening_rule: Option<OpeningRule>,
    #[serde(default)]
    moves: String,
    engine: Option<String>,
    #[serde(default)]
    seed: u64,
    top: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prove {
    game: Rules,
    #[serde(default)]
    moves: String,
    by: Option<String>,
    ms: Option<u64>,
}

/// The engine that was asked last, as making one can take longer than its search.
#[derive(Default)]
pub struct LastEngine(Option<(String, Rules, Box<dyn Engine>)>);

impl LastEngine {
    fn get(&mut self, registry: &Registry, text: &str, rules: Rules) -> Result<&mut dyn Engine> {
        let engine = match self.0.take() {
            Some((made_from, game, engine)) if made_from == text && game == rules => engine,
            _ => registry.prepare(text, rules)?.build(),
        };
        Ok(self.0.insert((text.to_owned(), rules, engine)).2.as_mut())
    }
}

/// As `inarow analyze`, with the same seeds. Under an opening rule it gives the next choices.
pub fn think(
    registry: &Registry,
    last: &mut LastEngine,
    asked: Think,
    mut limits: Limits,
) -> Result<Json> {
    let game = read_game(asked.game, asked.opening_rule, &asked.moves)?;
    let position = game.position();
    if position.is_over() {
        return Err(Error::usage("the game is over"));
    }
    let named = asked.engine.as_deref().filter(|text| !text.is_empty());
    let text = named.unwrap_or(shipped::best_engine(asked.game));
    let engine = last.get(registry, text, asked.game)?;
    engine.new_game()?;
    let rng = &mut seed::stream("analyze", &[asked.seed, position.hash()]);
    if game.task().is_some() {
        let choices = engine.decide(&game, &limits, rng)?.choices;
        let words: Vec<_> = choices.into_iter().map(|choice| choice.word(asked.game)).collect();
        return Ok(json!({ "move": words.join(" ") }));
    }
    let top = asked.top.map_or(USUAL_CANDIDATES, |top| top.try_into().unwrap_or(usize::MAX));
    limits.explain = top > 1;
    limits.wants_value = true;
    Ok(engine.think(position, &limits, rng)?.to_json(asked.game, top))
}

/// As `inarow prove`.
pub fn prove(asked: Prove, mut limits: Limits) -> Result<Json> {
    let position = Position::from_pasted(asked.game, &asked.moves).map_err(Error::usage)?;
    let by = match asked.by.as_deref() {
        None | Some("threats") => By::Threats,
        Some("fours") => By::Fours,
        Some(_) => return Err(Error::usage("by must be fours or threats")),
    };
    limits.move_time = Some(Duration::from_millis(asked.ms.unwrap_or(USUAL_PROVING_MS)));
    let rules = asked.game;
    let mut prover = GuidedProver::new(rules);
    let finding = prover.prove(&position, by, &limits)?;
    let mut answer = json!({ "result": finding.name(), "nodes": prover.nodes() });
    if let Some(win) = finding.win() {
        answer["line"] =
            win.main_line(&position).into_iter().map(|cell| rules.move_name(cell)).collect();
    }
    Ok(answer)
}
