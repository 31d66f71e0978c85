//! Reads what older releases stored. Each file is brought up to date here as it is opened, so
//! nothing else knows of them. The values in these modules are what those releases did, and never change.

mod lacking;
mod players;
mod runs;

use std::path::Path;

use serde_json::Value as Json;

use crate::Result;
use crate::settings::{Entry, entries, key_of};

type Step = fn(&mut Json);

/// In order: a format, the last of its versions that needs a step, and the step.
const STEPS: [(&str, u64, Step); 12] = [
    ("inarow-run", 2, runs::state_of_run),
    ("inarow-run", 3, runs::efforts_of_run),
    ("inarow-run", 4, runs::teaching_of_run),
    ("inarow-run", 5, runs::games_of_run),
    ("inarow-training", 1, runs::state_of_training),
    ("inarow-training", 2, runs::labels_of_training),
    ("inarow-sweep", 1, runs::sweep),
    ("inarow-sweep", 2, runs::efforts_of_sweep),
    ("inarow-selfplay", 1, players::dataset),
    ("inarow-selfplay", 2, players::recipe),
    ("inarow-selfplay", 3, players::resignation),
    ("inarow-tournament", 1, players::tournament),
];

/// Brings a record of this `format` from its `version` to the present one.
pub fn record(format: &str, version: u64, json: &mut Json) {
    for (of_format, last_version, step) in STEPS {
        if format == of_format && version <= last_version {
            step(json);
        }
    }
}

/// The entries of a TOML file of settings, under their present names.
pub fn config_file(text: &str, origin: &Path) -> Result<Vec<Entry>> {
    let mut entries = entries(text, origin)?;
    let is_full_list = runs::is_full_list(text, &entries);
    if is_full_list {
        entries.extend(runs::lacking_in_list(&entries));
    }
    for entry in &mut entries {
        entry.is_listed = is_full_list;
        if let [.., section, name] = &mut entry.path[..]
            && key_of(&[&section, &name]) == "selfplay.softness"
        {
            *name = "policy_temperature".to_owned();
        }
        players::in_config(entry);
    }
    Ok(entries)
}

/// The name of the folder that holds a sweep's setting. Its key may have had another name.
pub fn folder_of_setting(name: String, is_there: impl Fn(&str) -> bool) -> String {
    let older = name.replace("selfplay.policy_temperature=", "selfplay.softness=");
    if is_there(&older) { older } else { name }
}
