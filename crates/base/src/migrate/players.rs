//! The engines of datasets and tournaments.

use serde_json::{Value as Json, json};
use toml::Value as Toml;

use super::lacking::{FIRST_RELEASES, fill};
use crate::settings::{Entry, key_of};
use crate::spec::Spec;

/// Each built-in kind with its defaults, and its revision.
const KINDS: [(&str, &str); 9] = [
    ("random", "92e426fc"),
    ("rules", "6f7850a2"),
    ("table:level=easy", "6c2c9322"),
    ("alphabeta", "8ba7fce2"),
    ("uct:exploration=0.7,tactics=true,tree=512", "4b30f464"),
    ("perfect", "7521ca4b"),
    ("hybrid:top=5", "4031a054"),
    (NET, NET_REVISION),
    ("gomocup:margin=1000,startup=10000,sync=true", ""),
];
pub(super) const NET_REVISION: &str = "0c8d7780";
const NET: &str = "net:temperature=0,search=puct,noise=0,considered=16,value_scale=0.5,\
    policy_temperature=1.5,exploration=1.5,tactics=true,fours=50,graph=true,optimism=8,reuse=true,\
    first_play=0.3,children=20,dirichlet=10,tree=512,threads=1,precision=int8";
/// Under a clock at five in a row these differed between the releases, whose files look alike.
const WIDENED: [&str; 4] = ["policy_temperature", "exploration", "first_play", "fours"];
const UNKNOWN: &str = "unknown";

fn is_five_in_a_row(game: &str) -> bool {
    game.starts_with("gomoku") || game.starts_with("renju")
}

/// `text` with today's name for each option.
fn respelled(text: &str) -> String {
    let Ok(old) = text.parse::<Spec>() else { return text.to_owned() };
    if old.name() != "net" || old.text("softness").is_none() {
        return text.to_owned();
    }
    let mut new = Spec::new("net");
    for (key, value) in old.options() {
        let is_softness = key.eq_ignore_ascii_case("softness");
        new.set(if is_softness { "policy_temperature" } else { key }, value);
    }
    new.to_string()
}

/// `new`, under the name that the games of `old` have.
fn named_as(old: &str, new: String) -> String {
    match new.parse::<Spec>() {
        Ok(mut spec) if new != old => {
            let name = old.parse().ok().and_then(|old: Spec| old.text("name").map(String::from));
            spec.set("name", name.as_deref().unwrap_or(old.trim()));
            spec.to_string()
        }
        _ => new,
    }
}

/// `text` with today's name for each option, and still with the name that its games have.
pub(super) fn renamed_options(text: &str) -> String {
    named_as(text, respelled(text))
}

/// Those releases took options that did nothing.
fn drop_unused(spec: &mut Spec) {
    let number = |key| spec.text(key).and_then(|text| text.parse::<f64>().ok());
    let is_on = |key| spec.flag(key) != Ok(Some(false));
    let is_gumbel = spec.text("search").is_some_and(|text| text.eq_ignore_ascii_case("gumbel"));
    let is_ours = !spec.text("model").unwrap_or_default().to_lowercase().ends_with(".pt");
    let is_used = |key: &str| match (spec.name(), key) {
        (_, "name" | "cache" | "log") | ("random", "choices") => false,
        ("table", "style" | "phase") => number("defence") != Some(0.0),
        ("net", "precision") => is_ours,
        ("net", "model" | "sims" | "temperature" | "book" | "choices" | "lapses") => true,
        ("net", _) if number("sims") == Some(0.0) => false,
        ("net", "prove") => number("sims").is_none_or(|sims| sims >= 100.0),
        ("net", "considered" | "value_scale") => is_gumbel,
        ("net", "dirichlet") => !is_gumbel && number("noise") != Some(0.0),
        ("net", "fours") => is_on("tactics"),
        ("net", "optimism") => is_on("graph"),
        _ => true,
    };
    let keys = spec.options().map(|(key, _)| key.to_lowercase());
    let used: Vec<_> = keys.filter(|key| is_used(key)).collect();
    spec.retain(|key| used.iter().any(|used| used == key));
}

/// The engine with every option that it played with, and its revision. `conditions` are those of
/// its dataset or tournament.
fn resolved(text: &str, conditions: &Json) -> Option<(Spec, &'static str)> {
    let typed: Spec = respelled(text).parse().ok()?;
    let kinds = KINDS.map(|(text, revision)| Some((text.parse::<Spec>().ok()?, revision)));
    let (mut spec, mut revision) =
        kinds.into_iter().flatten().find(|(kind, _)| kind.name() == typed.name())?;
    let has = |key: &str| typed.text(key).is_some();
    let is_set = |key: &str| conditions[key].as_u64().is_some_and(|value| value > 0);
    if spec.name() == "table" {
        let level = typed.text("level").unwrap_or_default().to_lowercase();
        let defence = [("medium", "1.3"), ("hard", "1.4")].into_iter().find(|it| it.0 == level);
        spec.set("defence", defence.map_or("1", |(_, defence)| defence));
    } else if spec.name() == "net" {
        let is_five = is_five_in_a_row(conditions["game"].as_str().unwrap_or_default());
        // A run's own games have no prover.
        spec.set("prove", if is_five && !is_set("generation") { "0.05" } else { "0" });
        let is_counted = has("sims") || is_set("sims") || is_set("nodes");
        let has_clock = has("ms") || is_set("move_ms") || is_set("game_ms");
        if is_five && has_clock && !is_counted && !WIDENED.into_iter().all(has) {
            spec.retain(|key| !WIDENED.contains(&key));
            revision = UNKNOWN;
        }
    }
    spec.set("choices", "own");
    spec.set("lapses", "0");
    typed.options().for_each(|(key, value)| spec.set(key, value));
    drop_unused(&mut spec);
    Some((spec, revision))
}

/// A stored engine text as today's text for the same player, with the same name.
pub(super) fn engine_text(text: &str, game: &str) -> String {
    let resolved = resolved(text, &json!({ "game": game }));
    named_as(text, resolved.map_or_else(|| text.to_owned(), |(spec, _)| spec.to_string()))
}

/// Completes the record of an engine, which has its `name`, `engine` and `hash`.
fn entrant(json: &mut Json, conditions: &Json) {
    let text = json["engine"].as_str().unwrap_or_default().to_owned();
    let (resolved, revision) = match resolved(&text, conditions) {
        Some((spec, revision)) => (spec.to_string(), revision),
        None => (text.clone(), ""),
    };
    // Nothing says which function from Python played, or evaluated for a search.
    let may_be_python = ["net:", "hybrid:"].iter().any(|kind| resolved.starts_with(kind));
    let is_unknown = (may_be_python || revision.is_empty()) && json["hash"] == "";
    let revision = if is_unknown { UNKNOWN } else { revision };
    fill(json, json!({ "resolved": resolved, "revision": revision, "program": FIRST_RELEASES }));
    if let Some(engine) = json.get_mut("engine") {
        *engine = renamed_options(&text).into();
    }
    if json["name"] == text && respelled(&text) != text {
        json["also_named"] = respelled(&text).into();
    }
}

pub(super) fn dataset(json: &mut Json) {
    let conditions = json.clone();
    let lacking = json!({
        "name": conditions["engine"],
        "hash": conditions["model"],
        "repeats": "allowed",
        "former": [],
    });
    fill(json, lacking);
    entrant(json, &conditions);
}

/// Games began anywhere, and stood as they were played to their end.
pub(super) fn recipe(json: &mut Json) {
    fill(json, json!({ "middle": 0.0, "prove": 0.0, "draw_chance": 1.0 }));
}

pub(super) fn resignation(json: &mut Json) {
    fill(json, json!({ "resign": 0.0 }));
}

pub(super) fn tournament(json: &mut Json) {
    fill(json, json!({ "program": FIRST_RELEASES }));
    let conditions = json.clone();
    let engines = json.get_mut("engines").and_then(Json::as_array_mut);
    engines.into_iter().flatten().for_each(|engine| entrant(engine, &conditions));
}

/// Renames the options of any engine texts in a config file's entry.
pub(super) fn in_config(entry: &mut Entry) {
    fn visit(value: &mut Toml) {
        match value {
            Toml::String(text) => *text = renamed_options(text),
            Toml::Array(values) => values.iter_mut().for_each(visit),
            _ => {}
        }
    }
    let key = key_of(&entry.path);
    if key == "engines" || key.ends_with("rating.ladder") {
        visit(&mut entry.value);
    }
}
