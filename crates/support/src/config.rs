//! Settings in TOML, and the versioned JSON files that record what a folder was made with.

use std::path::{Path, PathBuf};

use inarow_game::spec::SpecError;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value as Json;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::{Error, Result, files, text};

const LARGEST_TOML_MB: u64 = 1;
const LARGEST_JSON_MB: u64 = 64;

/// Settings built up in layers: defaults, then files, then `KEY=VALUE` overrides.
///
/// The defaults name every valid key and its type, so a mistake is caught in the layer, and on
/// the line, where it was made.
pub struct Layers<T> {
    table: Table,
    check: fn(&T) -> Result<(), String>,
}

/// A leaf of a TOML file, or a section with nothing in it.
pub struct Entry {
    /// Its sections and its name, as they are written.
    pub path: Vec<String>,
    pub value: Value,
    pub line: u64,
}

/// The parts of a path, as keys are compared.
pub fn key_of(path: &[String]) -> String {
    path.iter().map(|part| normal_key(part)).collect::<Vec<_>>().join(".")
}

impl<T: Serialize + DeserializeOwned> Layers<T> {
    /// `check` says what is out of range; it must judge each key by itself.
    pub fn new(defaults: &T, check: fn(&T) -> Result<(), String>) -> Result<Layers<T>> {
        Ok(Layers { table: Table::try_from(defaults).map_err(Error::failed)?, check })
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        self.add_entries(read_entries(path)?, path)
    }

    /// `origin` names the text in errors.
    pub fn add_text(&mut self, text: &str, origin: &Path) -> Result<()> {
        self.add_entries(entries(text, origin)?, origin)
    }

    pub fn add_entries(&mut self, entries: Vec<Entry>, origin: &Path) -> Result<()> {
        let mut seen = Vec::new();
        for Entry { path, value, line } in
            entries.into_iter().filter(|entry| !entry.value.is_table())
        {
            let key = key_of(&path);
            if seen.contains(&key) {
                return Err(Error::at_line(origin, line, format!("{key} is given twice")));
            }
            self.put(&key, value).map_err(|cause| Error::at_line(origin, line, cause))?;
            seen.push(key);
        }
        Ok(())
    }

    /// Applies `KEY=VALUE`, where text needs no quotes.
    pub fn add_override(&mut self, assignment: &str) -> Result<()> {
        let Some((key, value)) = assignment.split_once('=') else {
            return Err(Error::usage(format!("expected KEY=VALUE, not {assignment:?}")));
        };
        let key = normal_key(key);
        let is_text = leaf(&mut self.table, &key).is_some_and(|slot| slot.is_str());
        let typed = value.trim().parse::<Value>().ok().filter(|typed| !is_text || typed.is_str());
        self.put(&key, typed.unwrap_or_else(|| value.trim().into())).map_err(Error::Usage)
    }

    pub fn finish(&self) -> Result<T> {
        self.resolve().map_err(Error::Usage)
    }

    fn resolve(&self) -> Result<T, String> {
        let settings = self.table.clone().try_into().map_err(|e| e.message().to_owned())?;
        (self.check)(&settings).map(|()| settings)
    }

    fn put(&mut self, key: &str, value: Value) -> Result<(), String> {
        let Some(slot) = leaf(&mut self.table, key) else {
            let known = flatten(&serde_json::to_value(&self.table).unwrap_or_default());
            let keys: Vec<_> = known.iter().map(|(key, _)| key.as_str()).collect();
            // A bare key most likely means the one of that name inside a section.
            let inside: Vec<_> =
                keys.iter().copied().filter(|known| known.ends_with(&format!(".{key}"))).collect();
            let offered = if inside.is_empty() { &keys } else { &inside };
            return Err(SpecError::unknown("key", key, offered).to_string());
        };
        let shown = text::excerpt(&value.to_string(), 60);
        *slot = match (&*slot, value) {
            (Value::Float(_), Value::Integer(whole)) => Value::Float(whole as f64),
            (Value::Integer(_), Value::Float(x)) if x.fract() == 0.0 => Value::Integer(x as i64),
            (slot, value) if slot.same_type(&value) => value,
            (slot, _) => {
                let wanted = match slot {
                    Value::Integer(_) => "a whole number",
                    Value::Float(_) => "a number",
                    Value::Boolean(_) => "true or false",
                    Value::Array(_) => "a list in [brackets]",
                    _ => "text in quotes",
                };
                return Err(format!("{key} must be {wanted}, not {shown}"));
            }
        };
        self.resolve().map(drop).map_err(|cause| format!("{key} = {shown}: {cause}"))
    }
}

fn normal_key(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_")
}

fn leaf<'a>(table: &'a mut Table, key: &str) -> Option<&'a mut Value> {
    match key.split_once('.') {
        Some((section, rest)) => leaf(table.get_mut(section)?.as_table_mut()?, rest),
        None => table.get_mut(key).filter(|value| !value.is_table()),
    }
}

/// In the order of their lines.
pub fn read_entries(path: &Path) -> Result<Vec<Entry>> {
    entries(&text::read(path, LARGEST_TOML_MB)?, path)
}

fn entries(text: &str, origin: &Path) -> Result<Vec<Entry>> {
    let line_at =
        |offset: usize| text.bytes().take(offset).filter(|&b| b == b'\n').count() as u64 + 1;
    let syntax = |error: toml::de::Error| {
        let line = line_at(error.span().map_or(0, |span| span.start));
        let source = text.lines().nth(line as usize - 1).unwrap_or_default().trim();
        Error::at_line(origin, line, format!("{}: {}", error.message(), text::excerpt(source, 60)))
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

/// Says so unless `value` lies in `range`; for the `check` of `Layers`.
pub fn within<N: PartialOrd + std::fmt::Display>(
    name: &str,
    value: N,
    range: std::ops::RangeInclusive<N>,
) -> Result<(), String> {
    match range.contains(&value) {
        true => Ok(()),
        false => Err(format!("{name} must be from {} to {}", range.start(), range.end())),
    }
}

pub fn to_toml(settings: &impl Serialize) -> Result<String> {
    toml::to_string(settings).map_err(Error::failed)
}

fn flatten(value: &Json) -> Vec<(String, String)> {
    let Json::Object(fields) = value else { return vec![(String::new(), value.to_string())] };
    let qualified = fields.iter().flat_map(|(name, inner)| {
        flatten(inner).into_iter().map(move |(key, text)| match key.is_empty() {
            true => (name.clone(), text),
            false => (format!("{name}.{key}"), text),
        })
    });
    qualified.collect()
}

/// Refuses to go on in `place` with settings other than the `stored` ones, and lists each change.
pub fn check_unchanged<T: Serialize>(place: &Path, stored: &T, asked: &T) -> Result<()> {
    let fields = |settings: &T| flatten(&serde_json::to_value(settings).unwrap_or_default());
    let (before, after) = (fields(stored), fields(asked));
    let value = |fields: &[(String, String)], key: &str| {
        let field = fields.iter().find(|field| field.0 == key);
        field.map_or("unset".to_owned(), |field| text::excerpt(&field.1, 100))
    };
    let mut keys: Vec<_> = before.iter().filter(|field| !after.contains(field)).collect();
    keys.extend(after.iter().filter(|new| before.iter().all(|old| old.0 != new.0)));
    let changes: Vec<_> = (keys.iter())
        .map(|(key, _)| format!("{key} was {}, now {}", value(&before, key), value(&after, key)))
        .collect();
    if changes.is_empty() {
        return Ok(());
    }
    Err(Error::failed(format!(
        "{} was made with other settings ({}); repeat those, or choose another --out",
        place.display(),
        changes.join("; ")
    )))
}

/// The cause to give when a file of `found` version meets a reader of versions up to `known`.
pub fn check_version(found: u64, known: u64) -> Result<(), String> {
    match found {
        0 => Err("no format version".to_owned()),
        _ if found > known => Err(format!(
            "format version {found} is newer than this inarow reads ({known}); upgrade inarow"
        )),
        _ => Ok(()),
    }
}

/// A JSON file that begins with its format's name and version.
pub struct VersionedFile {
    pub path: PathBuf,
    pub format: &'static str,
    pub version: u64,
}

impl VersionedFile {
    /// `None` when there is no such file.
    pub fn load<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let damaged = |error| Error::in_file(&self.path, format!("damaged: {error}"));
        let json: Json =
            serde_json::from_str(&text::read(&self.path, LARGEST_JSON_MB)?).map_err(damaged)?;
        if json["format"] != self.format {
            return Err(Error::in_file(&self.path, format!("not an {} file", self.format)));
        }
        check_version(json["version"].as_u64().unwrap_or(0), self.version)
            .map_err(|cause| Error::in_file(&self.path, cause))?;
        serde_json::from_value(json).map(Some).map_err(damaged)
    }

    pub fn store<T: Serialize>(&self, content: &T) -> Result<()> {
        #[derive(Serialize)]
        struct Headed<'a, T> {
            format: &'a str,
            version: u64,
            #[serde(flatten)]
            content: &'a T,
        }
        let headed = Headed { format: self.format, version: self.version, content };
        files::publish(
            &self.path,
            serde_json::to_string_pretty(&headed).map_err(Error::failed)? + "\n",
        )
    }
}
