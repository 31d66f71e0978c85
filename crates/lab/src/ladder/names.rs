//! Checkpoints in the results of rating games.

use inarow_arena::Pair;

use crate::effort::Effort;

pub(super) fn generation_of(name: &str) -> Option<u64> {
    name.strip_prefix("gen-")?.parse().ok()
}

/// The checkpoint that a pair was played to rate.
pub(super) fn rated_in(pair: &Pair) -> Option<u64> {
    generation_of(&pair.games[0].names[0])
}

/// Of the checkpoint `name` at an `effort`, in a run that rates them all at the `usual` one.
pub(crate) fn name_at(name: &str, effort: Effort, usual: Effort) -> String {
    match effort {
        _ if effort == usual => name.to_owned(),
        Effort::BARE_POLICY => format!("{name} bare policy"),
        _ => effort.name_of(name),
    }
}
