use std::ops::ControlFlow;

use inarow_base::Cancel;

use crate::replay::Played;

/// Shares out a budget between self-play and training, which may ask from two threads. `played`
/// has the games of every generation from 0, and all shares run from 0 to 1.
pub trait Pacer: Sync {
    /// How many games the generation after those `played` gets, unless the budget is spent.
    fn games_after(&self, played: &[Played]) -> Option<u64>;

    /// It ends a generation's games early, even in the middle of a move.
    fn selfplay_deadline(&self) -> Cancel;

    /// The share of the schedule's work that these generations have done.
    fn share_of_work(&self, played: &[Played]) -> f64;

    /// The share of the schedule that has passed, by that work or by the time, whichever is further.
    fn progress(&self, share_of_work: f64) -> f64;

    /// So many more games have been played.
    fn note_played(&self, games: f64, progress: f64);

    /// So many more games have had their training. It breaks when no time is left for more.
    fn note_trained(&self, games: f64, progress: f64) -> ControlFlow<()>;

    fn seconds(&self) -> f64;
}
