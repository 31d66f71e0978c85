//! A TOML file as a list of keys, each with its value and line.

use std::path::Path;

use inarow_base::{Error, Result};
use inarow_text::excerpt;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

pub const LARGEST_TOML_MB: u64 = 1;

/// Keys that have been renamed, and the key under which files still hold them.
const STORED_AS: [(&str, &str); 1] = [("selfplay.policy_temperature", "selfplay.softness")];

/// A leaf of a TOML file, or a section with nothing in it.
pub struct Entry {
    /// Its sections and its name, as they are written.
    pub path: Vec<String>,
    pub value: Value,
    pub line: u64,
}

/// The parts of a path as keys are compared: in lower case, with `_` for `-`.
pub fn key_of(path: &[impl AsRef<str>]) -> String {
    let normal = |part: &str| part.trim().to_lowercase().replace('-', "_");
    let key = path.iter().map(|part| normal(part.as_ref())).collect::<Vec<_>>().join(".");
    let renamed = STORED_AS.iter().find(|(name, _)| *name == key);
    renamed.map_or(key, |&(_, stored)| stored.to_owned())
}

/// In the order of their lines. `origin` names the text in errors.
pub fn entries(text: &str, origin: &Path) -> Result<Vec<Entry>> {
    let line_at =
        |offset: usize| text.bytes().take(offset).filter(|&b| b == b'\n').count() as u64 + 1;
    let syntax = |error: toml::de::Error| {
        let line = line_at(error.span().map_or(0, |span| span.start));
        let source = text.lines().nth(line as usize - 1).unwrap_or_default().trim();
        Error::at_line(origin, line, format!("{}: {}", error.message(), excerpt(source, 60)))
    };
    let spans = DeTable::parse(text).map_err(syntax)?.into_inner();
    let values: Table = text.parse().map_err(syntax)?;
    let mut found = Vec::new();
    let mut pending = vec![(Vec::new(), &spans, &values)];
    while let Some((prefix, spans, values)) = pending.pop() {
        for (name, inner) in spans {
            let path = [&prefix[..], &[name.get_ref().to_string()]].concat();
            match (inner.get_ref(), &values[name.get_ref().as_ref()]) {
                (DeValue::Table(spans), Value::Table(values)) if !values.is_empty() => {
                    pending.push((path, spans, values))
                }
                (_, value) => {
                    found.push(Entry {
                        path,
                        value: value.clone(),
                        line: line_at(name.span().start),
                    });
                }
            }
        }
    }
    found.sort_by_key(|entry| entry.line);
    Ok(found)
}
