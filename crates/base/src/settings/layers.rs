//! Settings built up in layers: defaults, then files, then `KEY=VALUE` overrides.
//!
//! The usual crates for this merge all layers first and check afterwards, so they cannot name the
//! line of a mistake. Here the defaults give every valid key and its type, and each value is checked
//! as it is put in.

use std::collections::BTreeSet;
use std::path::Path;

use crate::spec::SpecError;
use crate::text::excerpt;
use crate::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};
use toml::{Table, Value};

use crate::settings::entries::{Entry, entries, key_of};
use crate::settings::named::Named;
use crate::settings::values::{leaves, to_toml};

pub struct Layers<T> {
    table: Table,
    named: Named,
    check: fn(&T) -> Result<(), String>,
}

impl<T: Serialize + DeserializeOwned> Layers<T> {
    /// `check` says what is out of range; it must judge each key by itself.
    pub fn new(defaults: &T, check: fn(&T) -> Result<(), String>) -> Result<Layers<T>> {
        let table = to_toml(defaults)?.parse().map_err(Error::failed)?;
        Ok(Layers { table, named: Named::default(), check })
    }

    /// `origin` names the text in errors.
    pub fn add_text(&mut self, text: &str, origin: &Path) -> Result<()> {
        self.add_entries(entries(text, origin)?, origin)
    }

    pub fn add_entries(&mut self, entries: Vec<Entry>, origin: &Path) -> Result<()> {
        let mut seen = BTreeSet::new();
        for Entry { path, value, line, is_listed } in entries {
            if value.is_table() {
                continue;
            }
            let key = key_of(&path);
            if !seen.insert(key.clone()) {
                return Err(Error::at_line(origin, line, format!("{key} is given twice")));
            }
            self.put(&key, value).map_err(|cause| Error::at_line(origin, line, cause))?;
            match is_listed {
                true => self.named.add_as_listed(&key),
                false => self.named.add(&key),
            }
        }
        Ok(())
    }

    /// Applies `KEY=VALUE`, where text needs no quotes.
    pub fn add_override(&mut self, assignment: &str) -> Result<()> {
        let Some((key, text)) = assignment.split_once('=') else {
            return Err(Error::usage(format!("expected KEY=VALUE, not {assignment:?}")));
        };
        let key = key_of(&[key]);
        let wants_text = leaf(&mut self.table, &key).is_some_and(|slot| slot.is_str());
        let value = match text.trim().parse::<Value>() {
            Ok(value) if value.is_str() || !wants_text => value,
            _ => text.trim().into(),
        };
        self.named.add(&key);
        self.put(&key, value).map_err(Error::Usage)
    }

    /// The keys that any layer above the defaults has set.
    pub fn named(&self) -> &Named {
        &self.named
    }

    pub fn finish(&self) -> Result<T> {
        self.resolve().map_err(Error::Usage)
    }

    fn resolve(&self) -> Result<T, String> {
        let settings = self.table.clone().try_into().map_err(|error| error.message().to_owned())?;
        (self.check)(&settings)?;
        Ok(settings)
    }

    /// Whether `key` holds a list, and takes this one `value` in its place: see `one_or_many`.
    fn takes_one_for_a_list(&self, key: &str, value: &Value) -> bool {
        let mut table = self.table.clone();
        let slot = leaf(&mut table, key).filter(|slot| slot.is_array() && !value.is_array());
        slot.map(|slot| slot.clone_from(value)).is_some() && table.try_into::<T>().is_ok()
    }

    fn put(&mut self, key: &str, mut value: Value) -> Result<(), String> {
        if self.takes_one_for_a_list(key, &value) {
            value = Value::Array(vec![value]);
        }
        let Some(slot) = leaf(&mut self.table, key) else { return Err(self.unknown(key)) };
        let shown = excerpt(&value.to_string(), 60);
        *slot = converted(value, slot)
            .ok_or_else(|| format!("{key} must be {}, not {shown}", type_of(slot)))?;
        self.resolve().map_err(|cause| format!("{key} = {shown}: {cause}"))?;
        Ok(())
    }

    fn unknown(&self, key: &str) -> String {
        let known = leaves(&self.table);
        let keys: Vec<_> = known.iter().map(|(key, _)| key.as_str()).collect();
        // A bare key most likely means the one of that name inside a section.
        let ending = format!(".{key}");
        match keys.iter().copied().find(|key| key.ends_with(&ending)) {
            None => SpecError::unknown("key", key, &keys).to_string(),
            inside => SpecError::suggesting("key", key, inside).to_string(),
        }
    }
}

/// `value` as the type of `slot`, if it can be that.
fn converted(value: Value, slot: &Value) -> Option<Value> {
    match (slot, value) {
        (Value::Float(_), Value::Integer(whole)) => Some(Value::Float(whole as f64)),
        (Value::Integer(_), Value::Float(x)) if x.fract() == 0.0 => Some(Value::Integer(x as i64)),
        (slot, value) => slot.same_type(&value).then_some(value),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Integer(_) => "a whole number",
        Value::Float(_) => "a number",
        Value::Boolean(_) => "true or false",
        Value::Array(_) => "a list in [brackets]",
        _ => "text in quotes",
    }
}

fn leaf<'a>(table: &'a mut Table, key: &str) -> Option<&'a mut Value> {
    match key.split_once('.') {
        Some((section, rest)) => leaf(table.get_mut(section)?.as_table_mut()?, rest),
        None => table.get_mut(key).filter(|value| !value.is_table()),
    }
}
