//! Settings as plain values, key by key.

use crate::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::Value as Json;

pub fn to_toml(settings: &impl Serialize) -> Result<String> {
    toml::to_string(settings).map_err(Error::failed)
}

/// By way of text, so that the `f32` 1.2 is 1.2 and not 1.2000000476837158.
pub fn to_json(settings: &impl Serialize) -> Json {
    let text = serde_json::to_string(settings).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// For a list that is often one value, and may be written as that.
pub fn one_or_many<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "it is not a value that this key takes, nor a list of them")]
    enum Written<T> {
        One(T),
        Many(Vec<T>),
    }
    Ok(match Written::deserialize(from)? {
        Written::One(value) => vec![value],
        Written::Many(values) => values,
    })
}

/// Every value that is not a section, with its key, such as `train.batch`.
pub fn leaves(settings: &impl Serialize) -> Vec<(String, Json)> {
    fn visit(key: String, value: Json, found: &mut Vec<(String, Json)>) {
        let Json::Object(fields) = value else { return found.push((key, value)) };
        for (name, inner) in fields {
            visit(if key.is_empty() { name } else { format!("{key}.{name}") }, inner, found);
        }
    }
    let mut found = Vec::new();
    visit(String::new(), to_json(settings), &mut found);
    found
}

/// A copy of `settings` with these values at their keys.
pub fn with_leaves<T: Serialize + DeserializeOwned>(
    settings: &T,
    values: impl IntoIterator<Item = (String, Json)>,
) -> serde_json::Result<T> {
    let mut json = to_json(settings);
    for (key, value) in values {
        if let Some(slot) = json.pointer_mut(&format!("/{}", key.replace('.', "/"))) {
            *slot = value;
        }
    }
    serde_json::from_value(json)
}
