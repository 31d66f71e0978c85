//! The sections of a run's settings that change nothing that is learned.

use inarow_base::settings::{Any, settings};

settings! {
    pub(crate) struct Rating {
        /// Simulations a move in rating games.
        pub sims: u32 = 16, 0..=1_000_000;
        /// Rating games for each self-play game; 0 turns rating off.
        pub games: f64 = 0.04, 0.0..=100.0;
        /// Engines above the table, weakest first.
        pub ladder: Vec<String> = ["alphabeta:depth=2", "alphabeta:depth=4"].map(String::from).into(), Any;
    }
}

settings! {
    pub(crate) struct Keep {
        /// Besides the newest checkpoints, those whose number is a multiple of this are kept.
        pub checkpoints_every: u64 = 1, 1..=1_000_000;
        /// Whether shards stay after they have left the replay window.
        pub old_shards: bool = true, Any;
    }
}
