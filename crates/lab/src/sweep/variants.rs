//! The `common`, `settings` and `grid` sections of a sweep's file.

use std::path::Path;

use inarow_base::settings::{Entry, key_of};
use inarow_base::{Error, Result};
use toml::Value;

use super::fraction;
use crate::config::Config as RunConfig;

pub const MOST_CHECKPOINTS: usize = 990;
/// Before a fraction of them is taken.
const MOST_COMBINATIONS: usize = 1 << 16;

/// What the sweep sets in every run, before it adds the seed and its own budget.
pub const FIXED_KEYS: [(&str, u8); 8] = [
    ("seed", 0),
    ("minutes", 0),
    ("generations", 0),
    ("total_games", 0),
    ("total_evaluations", 0),
    ("total_flops", 0),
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
    /// For each factor, the place of its value.
    pub levels: Vec<usize>,
}

impl Setting {
    fn named(name: &str) -> Setting {
        Setting { name: name.to_owned(), ..Setting::default() }
    }
}

/// Each of `left` with each of `right`, which are the values of one more factor.
fn product(left: &[Setting], right: &[Setting]) -> Vec<Setting> {
    let join = |a: &Setting, (level, b): (usize, &Setting)| Setting {
        name: format!("{} {}", a.name, b.name).trim().to_owned(),
        changes: [&a.changes[..], &b.changes].concat(),
        levels: [&a.levels[..], &[level]].concat(),
    };
    left.iter().flat_map(|a| right.iter().enumerate().map(move |b| join(a, b))).collect()
}

pub struct Variants<'a> {
    base: &'a str,
    pub common: Vec<Assignment>,
    named: Vec<Setting>,
    /// The values of each key.
    grid: Vec<Vec<Setting>>,
}

impl<'a> Variants<'a> {
    pub fn is_theirs(entry: &Entry) -> bool {
        ["common", "settings", "grid"].contains(&key_of(&entry.path[..1]).as_str())
    }

    /// Each value is tried on the run `base`, so that a mistake is named with its line.
    pub fn read(entries: &[Entry], path: &Path, base: &'a str) -> Result<Variants<'a>> {
        let mut variants =
            Variants { base, common: Vec::new(), named: Vec::new(), grid: Vec::new() };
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
            self.named.push(Setting::named(name));
        }
        &mut self.named[place]
    }

    fn assignment(&self, key: &[String], value: &Value) -> Result<Assignment> {
        let key = key_of(key);
        if ["milestones", "spacing"].contains(&key.as_str())
            || FIXED_KEYS.iter().any(|&(fixed, _)| fixed == key)
        {
            return Err(Error::usage(format!(
                "{key} is the same for all runs, and comes from the sweep's own keys"
            )));
        }
        RunConfig::load(self.base, &[format!("{key}={value}")])?;
        Ok((key, value.to_string()))
    }

    fn add_to_grid(&mut self, key: &[String], values: &Value) -> Result<()> {
        let values = values.as_array().map_or(&[][..], Vec::as_slice);
        let so_far: usize = self.grid.iter().map(Vec::len).product();
        if !(1..=MOST_COMBINATIONS).contains(&(values.len() * so_far)) {
            return Err(Error::usage(format!(
                "a key of the grid needs a list of values, for at most {MOST_COMBINATIONS} combinations"
            )));
        }
        let mut options = Vec::new();
        for value in values {
            let (key, value) = self.assignment(key, value)?;
            let name = format!("{key}={}", value.trim_matches('"'));
            options.push(Setting { changes: vec![(key, value)], ..Setting::named(&name) });
        }
        self.grid.push(options);
        Ok(())
    }

    /// Each with its values: first the named settings, and then each key of the grid.
    pub fn factors(&self) -> Vec<Vec<Setting>> {
        let mut named = self.named.clone();
        if named.is_empty() {
            let is_varied = self.grid.iter().any(|values| values.len() > 1);
            named.push(Setting::named(if is_varied { "" } else { "base" }));
        }
        [&[named][..], &self.grid].concat()
    }

    /// Every named setting with this `fraction` of the grid's combinations.
    pub fn settings(&self, fraction: f64) -> Result<Vec<Setting>, String> {
        let factors = self.factors();
        let two_valued: Vec<_> = (1..factors.len()).filter(|&at| factors[at].len() == 2).collect();
        let is_run = fraction::design(two_valued.len() as u32, (fraction.recip() as u32).ilog2())?;
        let combination = |setting: &Setting| {
            two_valued.iter().rev().fold(0, |bits, &at| 2 * bits + setting.levels[at] as u32)
        };
        let all =
            factors.iter().fold(vec![Setting::default()], |all, values| product(&all, values));
        Ok(all.into_iter().filter(|setting| is_run(combination(setting))).collect())
    }
}
