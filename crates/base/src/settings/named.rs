//! The keys that a user has named, as against those that a default, a preset or the machine gave.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use crate::Result;
use crate::settings::changes::{changes, refuse_changes};
use crate::settings::unused::{Unused, refuse_unused};

#[derive(Debug, Clone, Default)]
pub struct Named {
    keys: BTreeSet<String>,
    /// Those that a file lists only because it lists them all.
    listed: BTreeSet<String>,
}

impl Named {
    pub fn add(&mut self, key: &str) {
        self.keys.insert(key.to_owned());
        self.listed.remove(key);
    }

    /// The key counts as named, but is let pass where it does nothing.
    pub fn add_as_listed(&mut self, key: &str) {
        self.keys.insert(key.to_owned());
        self.listed.insert(key.to_owned());
    }

    pub fn contains(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    pub fn keys(&self) -> &BTreeSet<String> {
        &self.keys
    }

    /// Those that are more than listed.
    pub fn chosen(&self) -> impl Iterator<Item = &String> {
        self.keys.difference(&self.listed)
    }

    pub fn refuse_unused(&self, unused: &[Unused]) -> Result<()> {
        refuse_unused(self.chosen(), unused)
    }

    /// When the work in `place` goes on, its record wins. This refuses a named key that differs from it.
    pub fn refuse_changes<T: Serialize>(
        &self,
        place: &Path,
        recorded: &T,
        asked: &T,
    ) -> Result<()> {
        let mut changes = changes(recorded, asked);
        changes.retain(|change| self.contains(&change.key));
        refuse_changes(place, &changes)
    }
}
