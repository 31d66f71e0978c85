//! A TOML file as a list of keys, each with its value and line.

use std::path::Path;

use crate::text::excerpt;
use crate::{Error, Result};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

pub const LARGEST_TOML_MB: u64 = 1;

/// A leaf of a TOML file, or a section with nothing in it.
pub struct Entry {
    /// Its sections and its name, as they are written.
    pub path: Vec<String>,
    pub value: Value,
    pub line: u64,
    /// Whether the program wrote it into a list of all settings, so that no user chose it.
    pub is_listed: bool,
}

/// The parts of a path as keys are compared: in lower case, with `_` for `-`.
pub fn key_of(path: &[impl AsRef<str>]) -> String {
    let normal = |part: &str| part.trim().to_lowercase().replace('-', "_");
    path.iter().map(|part| normal(part.as_ref())).collect::<Vec<_>>().join(".")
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
                        is_listed: false,
                    });
                }
            }
        }
    }
    found.sort_by_key(|entry| entry.line);
    Ok(found)
}
