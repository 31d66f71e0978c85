use std::fmt;
use std::path::Path;

use crate::text::excerpt;
use serde::Serialize;
use serde_json::Value as Json;

use crate::settings::values::leaves;
use crate::{Error, Result};

/// A setting that differs between two sets. `None` is a key that a set lacks.
#[derive(Debug, Clone)]
pub struct Change {
    pub key: String,
    pub before: Option<Json>,
    pub after: Option<Json>,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |value: &Option<Json>| match value {
            Some(value) => excerpt(&value.to_string(), 100),
            None => "unset".to_owned(),
        };
        write!(f, "{} was {}, now {}", self.key, shown(&self.before), shown(&self.after))
    }
}

pub fn changes(before: &impl Serialize, after: &impl Serialize) -> Vec<Change> {
    let before = serde_json::Map::from_iter(leaves(before));
    let after = serde_json::Map::from_iter(leaves(after));
    let added = after.keys().filter(|key| !before.contains_key(*key));
    let keys = before.keys().chain(added);
    let compare = |key: &String| Change {
        key: key.clone(),
        before: before.get(key).cloned(),
        after: after.get(key).cloned(),
    };
    keys.map(compare).filter(|change| change.before != change.after).collect()
}

/// Refuses to go on in `place` if there are any `changes`, and lists them.
pub fn refuse_changes(place: &Path, changes: &[Change]) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let changes: Vec<_> = changes.iter().map(ToString::to_string).collect();
    Err(Error::failed(format!(
        "{} was made with other settings ({}); repeat those, or choose another folder",
        place.display(),
        changes.join("; ")
    )))
}
