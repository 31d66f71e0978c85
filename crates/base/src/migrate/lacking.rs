//! Filling in what an older file lacks.

use serde_json::Value as Json;

/// The version that every release before 0.3.0 gave itself.
pub(super) const FIRST_RELEASES: &str = "0.1.0";

/// Gives `json` each field of `lacking` that it does not have, at every depth.
pub(super) fn fill(json: &mut Json, lacking: Json) {
    let (Json::Object(fields), Json::Object(lacking)) = (json, lacking) else { return };
    for (name, value) in lacking {
        match fields.get_mut(&name) {
            Some(present) => fill(present, value),
            None => _ = fields.insert(name, value),
        }
    }
}
