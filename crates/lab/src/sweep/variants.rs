//! The `common`, `settings` and `grid` sections of a sweep's file.

use std::path::Path;

use inarow_base::settings::{Entry, key_of};
use inarow_base::{Error, Result};
use toml::Value;

use crate::config::Config as RunConfig;

pub const MOST_CHECKPOINTS: usize = 990;

/// What the sweep sets in every run, before it adds the seed and its own budget.
pub const FIXED_KEYS: [(&str, u8); 7] = [
    ("seed", 0),
    ("minutes", 0),
    ("generations", 0),
    ("total_games", 0),
    ("total_evaluations", 0),
    ("keep.checkpoints_every", 1),
    ("rating.games", 0),
];

/// A key of a run, with its value in TOML.
pub type Assignment = (String, String);

/// One of the things that a sweep compares.
#[derive(Clone, Default)]
pub struct Setting {
    pub name: String,
    pub changes: Vec<Assignment>,
}

/// Each of `left` with each of `right`.
fn product(left: &[Setting], right: &[Setting]) -> Vec<Setting> {
    let join = |a: &Setting, b: &Setting| Setting {
        name: format!("{} {}", a.name, b.name).trim().to_owned(),
        changes: [&a.changes[..], &b.changes].concat(),
    };
    left.iter().flat_map(|a| right.iter().map(move |b| join(a, b))).collect()
}

pub struct Variants<'a> {
    base: &'a str,
    pub common: Vec<Assignment>,
    named: Vec<Setting>,
    grid: Vec<Setting>,
}

impl<'a> Variants<'a> {
    pub fn is_theirs(entry: &Entry) -> bool {
        ["common", "settings", "grid"].contains(&key_of(&entry.path[..1]).as_str())
    }

    /// Each value is tried on the run `base`, so that a mistake is named with its line.
    pub fn read(entries: &[Entry], path: &Path, base: &'a str) -> Result<Variants<'a>> {
        let mut variants = Variants {
            base,
            common: Vec::new(),
            named: Vec::new(),
            grid: vec![Setting::default()],
        };
        for entry in entries {
            variants.add(entry).map_err(|cause| Error::at_line(path, entry.line, cause))?;
        }
        Ok(variants)
    }

    fn add(&mut self, Entry { path, value, .. }: &Entry) -> Result<()> {
        match (key_of(&path[..1]).as_str(), &path[1..], value) {
            ("settings", [name, ..], Value::Table(_)) => _ = self.setting_named(name),
            ("settings", [name, key @ ..], value) if !key.is_empty() => {
                let change = self.assignment(key, value)?;
                self.setting_named(name).changes.push(change);
            }
            (_, _, Value::Table(_)) => {}
            ("common", key, value) => self.common.push(self.assignment(key, value)?),
            ("grid", key, value) => self.add_to_grid(key, value)?,
            _ => {
                return Err(Error::usage(
                    "a setting is a section with a name, such as [settings.small]",
                ));
            }
        }
        Ok(())
    }

    fn setting_named(&mut self, name: &str) -> &mut Setting {
        let place =
            self.named.iter().position(|known| known.name == name).unwrap_or(self.named.len());
        if place == self.named.len() {
            self.named.push(Setting { name: name.to_owned(), changes: Vec::new() });
        }
        &mut self.named[place]
    }

    fn assignment(&self, key: &[String], value: &Value) -> Result<Assignment> {
        let key = key_of(key);
        if key == "milestones" || FIXED_KEYS.iter().any(|&(fixed, _)| fixed == key) {
            return Err(Error::usage(format!(
                "{key} is the same for all runs, and comes from the sweep's own keys"
            )));
        }
        RunConfig::load(self.base, &[format!("{key}={value}")])?;
        Ok((key, value.to_string()))
    }

    fn add_to_grid(&mut self, key: &[String], values: &Value) -> Result<()> {
        let values = values.as_array().map_or(&[][..], Vec::as_slice);
        if !(1..=MOST_CHECKPOINTS).contains(&(values.len() * self.grid.len())) {
            return Err(Error::usage(format!(
                "a key of the grid needs a list of values, for at most {MOST_CHECKPOINTS} combinations"
            )));
        }
        let mut options = Vec::new();
        for value in values {
            let (key, value) = self.assignment(key, value)?;
            let name = format!("{key}={}", value.trim_matches('"'));
            options.push(Setting { name, changes: vec![(key, value)] });
        }
        self.grid = product(&self.grid, &options);
        Ok(())
    }

    /// Every named setting with every combination of the grid.
    pub fn settings(&self) -> Vec<Setting> {
        if !self.named.is_empty() {
            return product(&self.named, &self.grid);
        }
        let name = if self.grid.len() > 1 { "" } else { "base" };
        product(&[Setting { name: name.to_owned(), changes: Vec::new() }], &self.grid)
    }
}
