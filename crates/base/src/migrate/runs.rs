//! The states of runs and trainings, and the records of sweeps.

use serde_json::{Value as Json, json};

use super::lacking::{FIRST_RELEASES, fill};
use super::players::{NET_REVISION, engine_text, recipe, renamed_options};
use crate::settings::{Entry, key_of};

fn train_section() -> Json {
    json!({ "revive_steps": 0, "auxiliary_weight": 0.0 })
}

/// What every state holds besides its progress.
fn state(json: &mut Json) {
    fill(json, json!({ "tensors": ["weights", "momentum", "variance", "average"] }));
}

pub(super) fn state_of_training(json: &mut Json) {
    state(json);
    let progress = json!({ "program": FIRST_RELEASES, "identity": { "train": train_section() } });
    fill(json, json!({ "progress": progress }));
    // The identity held the settings, but for the two that could change.
    let mut config = json["progress"]["identity"].clone();
    let Some(fields) = config.as_object_mut() else { return };
    let [data, init] = ["data", "init"].map(|key| fields.remove(key));
    let epochs = json["progress"]["schedules"].as_array().and_then(|all| all.last()?.get(1));
    config["epochs"] = epochs.cloned().unwrap_or(json!(5));
    config["patience"] = json!(3);
    fill(json, json!({ "progress": { "config": config, "data": data, "init": init } }));
}

/// The players of rating games, with the `ladder`'s engines above the table.
fn rating_players(ladder: &Json, game: &Json) -> Json {
    let search = json!({
        "search": "puct", "noise": 0.0, "considered": 16, "value_scale": 0.5, "policy_temperature": 1.5,
        "exploration": 1.5, "tactics": true, "fours": 50, "graph": true, "optimism": 8.0, "reuse": true,
        "first_play": 0.3, "children": 20, "dirichlet": 10.0,
    });
    let ladder = ladder.as_array().into_iter().flatten().filter_map(Json::as_str);
    let rung = |text| json!({ "engine": engine_text(text, game.as_str().unwrap_or_default()) });
    let rungs: Vec<_> = ["random", "table"].into_iter().chain(ladder).map(rung).collect();
    json!({ "search": search, "revision": NET_REVISION, "revised_at": 0, "rungs": rungs })
}

/// `identity` was the config without its budget, and with a hash in place of `init`.
fn config_of_run(identity: &Json, schedule: &Json) -> Json {
    let mut config = identity.clone();
    let selfplay = json!({
        "policy_temperature": identity["selfplay"]["softness"],
        "lag": 0, "first_play": 0.3, "children": 20, "dirichlet": 10.0,
    });
    let grow = json!({ "blocks": [], "channels": [], "sims": [], "batch": [], "until": 0.5 });
    let lacking = json!({
        "milestones": 0, "init_games": 0, "selfplay": selfplay, "train": train_section(), "grow": grow,
    });
    fill(&mut config, lacking);
    let ladder = config.pointer_mut("/rating/ladder").and_then(Json::as_array_mut);
    for rung in ladder.into_iter().flatten() {
        *rung = rung.as_str().map(renamed_options).into();
    }
    for limit in ["minutes", "generations", "total_games", "total_evaluations"] {
        if let Some(slot) = config.get_mut(limit) {
            *slot = schedule[limit].clone();
        }
    }
    config
}

pub(super) fn state_of_run(json: &mut Json) {
    state(json);
    let progress = &json["progress"];
    let identity = &progress["identity"];
    let schedule = progress["schedules"].as_array().and_then(|all| all.last());
    let named = progress["origin"]["chosen"].as_array().into_iter().flatten();
    let renamed =
        |key: &Json| key.as_str().map(|key| key.replace("softness", "policy_temperature"));
    // `--minutes` and `--generations` named all four limits, and version 1 kept no names.
    let may_have_had_a_flag =
        progress["origin"].is_null() || named.clone().any(|key| key == "total_evaluations");
    let record = json!({
        "programs": [FIRST_RELEASES],
        "command": "",
        "config": config_of_run(identity, schedule.unwrap_or(&Json::Null)),
        "init_hash": identity["init"],
        "players": rating_players(&identity["rating"]["ladder"], &identity["game"]),
        "preset": progress["origin"]["preset"].as_str().unwrap_or_default(),
        "named": named.filter_map(renamed).collect::<Vec<_>>(),
        "budgets_of_files": (!may_have_had_a_flag).then(|| json!([])),
    });
    let progress =
        json!({ "record": record, "has_regressed": false, "waiting": [], "archives": 0 });
    fill(json, json!({ "progress": progress }));
}

pub(super) fn sweep(json: &mut Json) {
    let terms = &json["terms"];
    let config = json!({
        "base": "connect4", "seeds": [1, 2, 3], "unit": terms["unit"], "budget": terms["budget"], "points": 4,
        "rating": { "sims": terms["sims"], "games": 100 },
    });
    let lacking = json!({
        "program": FIRST_RELEASES,
        "game": terms["game"],
        "config": config,
        "players": rating_players(&Json::Null, &terms["game"]),
        "machine": { "lag": 0, "train_threads": 2, "selfplay_batch": 0 },
        "milestones": 0,
    });
    fill(json, lacking);
}

/// `rating.sims` was one number, and there was no other way to rate.
fn efforts(config: &mut Json) {
    if let Some(sims) = config.pointer_mut("/rating/sims") {
        *sims = json!([sims.take()]);
    }
    fill(config, json!({ "spacing": "even", "rating": { "ms": [], "opponents": [] } }));
}

pub(super) fn efforts_of_run(json: &mut Json) {
    let Some(record) = json.pointer_mut("/progress/record") else { return };
    fill(record, json!({ "config": { "total_flops": 0.0 }, "players": { "opponents": [] } }));
    record.get_mut("config").into_iter().for_each(efforts);
}

/// One net both learned and played.
pub(super) fn teaching_of_run(json: &mut Json) {
    let Some(record) = json.pointer_mut("/progress/record") else { return };
    let grow = json!({ "considered": [], "student": false, "teacher_share": 0.9 });
    fill(record, json!({ "teacher_hash": "", "config": { "init_teacher": "", "grow": grow } }));
    record.pointer_mut("/config/selfplay").into_iter().for_each(recipe);
}

/// Our search played itself, from random stones. A net from Python kept its size, and had no
/// auxiliary targets, whatever was recorded.
pub(super) fn games_of_run(json: &mut Json) {
    let is_from_python = json["tensors"] == json!(["bytes"]);
    let Some(record) = json.pointer_mut("/progress/record") else { return };
    let selfplay = json!({
        "openings": "", "earlier_share": 0.0, "opponent": "", "opponent_share": 0.2, "resign": 0.0,
    });
    let own = json!({ "search": null, "has_targets": false });
    fill(record, json!({ "openings_hash": "", "own": own, "config": { "selfplay": selfplay } }));
    let left_out = [
        ("/config/train/auxiliary_weight", json!(0.0)),
        ("/config/grow/blocks", json!([])),
        ("/config/grow/channels", json!([])),
    ];
    for (key, value) in left_out.into_iter().filter(|_| is_from_python) {
        record.pointer_mut(key).into_iter().for_each(|recorded| *recorded = value.clone());
    }
}

pub(super) fn efforts_of_sweep(json: &mut Json) {
    let lacking = json!({
        "config": { "fraction": 1.0 },
        "players": { "opponents": [] },
        "earlier_budgets": [],
        "sims_of_plain_names": json["config"]["rating"]["sims"],
    });
    fill(json, lacking);
    json.get_mut("config").into_iter().for_each(efforts);
}

pub(super) fn labels_of_training(json: &mut Json) {
    fill(json, json!({ "progress": { "config": { "relabelled_mix": 1.0 } } }));
}

/// Whether this is a `config.toml` that lists every setting, the unused ones too, as those of the
/// first releases do.
pub(super) fn is_full_list(text: &str, entries: &[Entry]) -> bool {
    let keys: Vec<_> = entries.iter().map(|entry| key_of(&entry.path)).collect();
    let in_train = keys.iter().filter(|key| key.starts_with("train.")).count();
    in_train >= 13 && !text.contains("# Written by inarow")
}

/// The settings that such a list lacks, with the values that stand for doing without them.
pub(super) fn lacking_in_list(entries: &[Entry]) -> Vec<Entry> {
    let has = |key: &str| entries.iter().any(|entry| key_of(&entry.path) == key);
    let mut keys = vec!["train.revive_steps", "train.auxiliary_weight"];
    keys.extend(has("init").then_some("init_games"));
    let as_zero = |key: &str| {
        let path = key.split('.').map(String::from).collect();
        Entry { path, value: 0.into(), line: 1, is_listed: true }
    };
    keys.into_iter().filter(|key| !has(key)).map(as_zero).collect()
}
