//! The sections of a run's settings that change nothing that is learned.

use inarow_base::settings::{Any, Custom, one_or_many, settings};

use crate::effort::{self, Effort};

settings! {
    pub(crate) struct Rating {
        /// Simulations a move in rating games: a number, or a list whose first rates every checkpoint.
        #[serde(deserialize_with = "one_or_many")]
        pub sims: Vec<u32> = vec![16], Custom(|sims: &Vec<u32>| effort::check_list(sims, 0));
        /// The same in milliseconds a move. They take the place of `sims`, or come first if both are named.
        #[serde(deserialize_with = "one_or_many")]
        pub ms: Vec<u32> = Vec::new(), Custom(|ms: &Vec<u32>| effort::check_list(ms, 1));
        /// Rating games for each self-play game; 0 turns rating off.
        pub games: f64 = 0.04, 0.0..=100.0;
        /// Engines above the table, weakest first.
        pub ladder: Vec<String> = ["alphabeta:depth=2", "alphabeta:depth=4"].map(String::from).into(), Any;
        /// Engines that every checkpoint plays, each with the limits that its own text gives.
        #[serde(deserialize_with = "one_or_many")]
        pub opponents: Vec<String> = Vec::new(), Any;
    }
}

impl Rating {
    pub fn efforts(&self) -> Vec<Effort> {
        Effort::list(&self.sims, &self.ms)
    }

    /// The one at which every checkpoint is rated.
    pub fn effort(&self) -> Effort {
        self.efforts().first().copied().unwrap_or(Effort::BARE_POLICY)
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
