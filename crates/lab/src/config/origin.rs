//! Which settings the user chose, as against those that a preset, a default or the machine gave.
//!
//! A run that goes on refuses a change in the first kind, and keeps its recorded values for the
//! second. So its command works whatever a later release or another machine would choose.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// Empty for none.
    pub preset: String,
    pub chosen: BTreeSet<String>,
    /// Whether the machine has had its say, after which `chosen` is final.
    #[serde(skip)]
    pub is_settled: bool,
}

/// Equal settings are equal, wherever they came from.
impl PartialEq for Origin {
    fn eq(&self, _: &Origin) -> bool {
        true
    }
}
