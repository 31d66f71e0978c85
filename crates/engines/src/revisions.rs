//! Which code each built-in kind plays with. A revision is the hash of the kind's moves in the games
//! of `tests/signature.rs`, so a change to its play cannot pass the tests without a new one.

pub(crate) const RANDOM: &str = "92e426fc";
pub(crate) const RULES: &str = "6f7850a2";
pub(crate) const TABLE: &str = "6c2c9322";
pub(crate) const ALPHABETA: &str = "8ba7fce2";
pub(crate) const UCT: &str = "0d0cef8c";
pub(crate) const HYBRID: &str = "4031a054";
pub(crate) const PERFECT: &str = "7521ca4b";
pub const NET: &str = "7efa7891";
