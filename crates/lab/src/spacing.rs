//! Where in a budget the milestones lie.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Spacing {
    #[serde(alias = "linear")]
    Even,
    /// Each is twice the one before.
    Log,
}

impl Spacing {
    /// So many shares of `limit`, which is the last of them.
    pub(crate) fn milestones(self, limit: f64, count: u64) -> impl Iterator<Item = f64> {
        let before_the_limit = move |nth: u64| match self {
            Spacing::Even => limit * nth as f64 / count as f64,
            Spacing::Log => limit / libm::exp2((count - nth) as f64),
        };
        (1..count).map(before_the_limit).chain([limit])
    }
}
