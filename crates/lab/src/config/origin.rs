//! Where a config's values come from.

use inarow_base::settings::Named;
use serde_json::Value as Json;

/// The layers are the defaults, a preset, a file, and then single keys.
#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
    /// Empty for none.
    pub preset: &'static str,
    /// Whether the user gave the preset's name, and not just a game that is near to it.
    pub names_preset: bool,
    pub in_file: Named,
    /// All values as the file leaves them.
    pub after_file: Json,
    /// By `--set`, a flag or a public field.
    pub set: Named,
    /// Whether every value is final, so that all count as named, and a new run takes them as they are.
    pub is_resolved: bool,
}

impl Origin {
    pub fn names(&self, key: &str) -> bool {
        self.in_file.contains(key) || self.set.contains(key)
    }

    pub fn named_keys(&self) -> impl Iterator<Item = &String> {
        self.in_file.keys().union(self.set.keys())
    }
}

/// Equal settings are equal, wherever they came from.
impl PartialEq for Origin {
    fn eq(&self, _: &Origin) -> bool {
        true
    }
}
