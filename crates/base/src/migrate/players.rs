//! The engines of datasets and tournaments.

use serde_json::{Value as Json, json};

use super::{FIRST_RELEASES, fill};
use crate::settings::Entry;

pub(super) fn dataset(json: &mut Json) {
    fill(json, json!({ "program": FIRST_RELEASES }));
}

pub(super) fn tournament(json: &mut Json) {
    fill(json, json!({ "program": FIRST_RELEASES }));
}

/// Renames the options of any engine texts in a config file's entry.
pub(super) fn in_config(_entry: &mut Entry) {}
