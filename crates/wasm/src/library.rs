//! The questions that only programs ask. Unlike the page, they may give an engine any options.

use std::time::Duration;

use inarow_base::{Error, Result, seed};
use inarow_engines::{Engine, GuidedProver, Limits, Registry, shipped};
use inarow_game::Rules;
use inarow_page::{Fields, Question};
use inarow_search::By;
use serde_json::{Value as Json, json};

const WHOLE_NUMBER: &str = "a whole number";
const USUAL_CANDIDATES: u64 = 7;
const USUAL_PROVING_MS: u64 = 5000;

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
    json: &Json,
    mut limits: Limits,
) -> Result<Json> {
    let fields = Fields::of(json, &["game", "opening_rule", "moves", "engine", "seed", "top"])?;
    let asked = Question::among(&fields)?;
    let seed = fields.optional("seed", WHOLE_NUMBER, Json::as_u64)?.unwrap_or(0);
    let top = fields.optional("top", WHOLE_NUMBER, Json::as_u64)?.unwrap_or(USUAL_CANDIDATES);
    let game = asked.opening()?;
    let position = game.position();
    if position.is_over() {
        return Err(Error::usage("the game is over"));
    }
    let text =
        if asked.engine.is_empty() { shipped::best_engine(asked.game) } else { &asked.engine };
    let engine = last.get(registry, text, asked.game)?;
    engine.new_game()?;
    let rng = &mut seed::stream("analyze", &[seed, position.hash()]);
    if game.task().is_some() {
        let choices = engine.decide(&game, &limits, rng)?.choices;
        let words: Vec<_> = choices.into_iter().map(|choice| choice.word(asked.game)).collect();
        return Ok(json!({ "move": words.join(" ") }));
    }
    limits.explain = top > 1;
    limits.wants_value = true;
    let top = usize::try_from(top).unwrap_or(usize::MAX);
    Ok(engine.think(position, &limits, rng)?.to_json(asked.game, top))
}

/// As `inarow prove`.
pub fn prove(json: &Json, mut limits: Limits) -> Result<Json> {
    let fields = Fields::of(json, &["game", "moves", "by", "ms"])?;
    let position = Question::among(&fields)?.position()?;
    let means = |by: &Json| match by.as_str()? {
        "fours" => Some(By::Fours),
        "threats" => Some(By::Threats),
        _ => None,
    };
    let by = fields.optional("by", "fours or threats", means)?.unwrap_or(By::Threats);
    let ms = fields.optional("ms", WHOLE_NUMBER, Json::as_u64)?.unwrap_or(USUAL_PROVING_MS);
    limits.move_time = Some(Duration::from_millis(ms));
    let rules = position.rules();
    let mut prover = GuidedProver::new(rules);
    let finding = prover.prove(&position, by, &limits)?;
    let mut answer = json!({ "result": finding.name(), "nodes": prover.nodes() });
    if let Some(win) = finding.win() {
        answer["line"] =
            win.main_line(&position).into_iter().map(|cell| rules.move_name(cell)).collect();
    }
    Ok(answer)
}
