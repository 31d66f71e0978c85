//! The states of runs and trainings, and the records of sweeps.

use serde_json::{Value as Json, json};

use super::{FIRST_RELEASES, fill};
use crate::settings::{Entry, key_of};

fn train_section() -> Json {
    json!({ "revive_steps": 0, "auxiliary_weight": 0.0 })
}

/// What every state holds besides its progress.
fn state(json: &mut Json) {
    let tensors = ["weights", "momentum", "variance", "average"];
    fill(json, json!({ "tensors": tensors, "progress": { "program": FIRST_RELEASES } }));
}

pub(super) fn state_of_training(json: &mut Json) {
    state(json);
    fill(json, json!({ "progress": { "identity": { "train": train_section() } } }));
}

pub(super) fn state_of_run(json: &mut Json) {
    state(json);
    if let Some(selfplay) = json.pointer_mut("/progress/identity/selfplay")
        && let Some(temperature) = selfplay.get("softness").cloned()
    {
        selfplay["policy_temperature"] = temperature;
    }
}

pub(super) fn sweep(json: &mut Json) {
    let machine = json!({ "lag": 0, "train_threads": 2, "selfplay_batch": 0 });
    fill(json, json!({ "program": FIRST_RELEASES, "machine": machine, "milestones": 0 }));
}

/// Whether this is a `config.toml` that lists every setting, the unused ones too, as those of the
/// first releases do.
pub(super) fn is_full_list(text: &str, entries: &[Entry]) -> bool {
    let keys: Vec<_> = entries.iter().map(|entry| key_of(&entry.path)).collect();
    let in_train = keys.iter().filter(|key| key.starts_with("train.")).count();
    in_train >= 13 && !text.contains("# Written by inarow")
}
