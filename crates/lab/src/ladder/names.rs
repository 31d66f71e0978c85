//! Checkpoints in the results of rating games.

use inarow_arena::Pair;

pub(super) fn generation_of(name: &str) -> Option<u64> {
    name.strip_prefix("gen-")?.parse().ok()
}

/// The checkpoint that a pair was played to rate.
pub(super) fn rated_in(pair: &Pair) -> Option<u64> {
    generation_of(&pair.games[0].names[0])
}

/// Of a checkpoint that plays without search.
pub(crate) fn bare_name(name: &str) -> String {
    format!("{name} bare policy")
}
