//! The sections of a run's settings that the loop itself reads.

use inarow_base::settings::{Any, Custom, Flat, settings, with_leaves, within};
use inarow_search::{Selection, Settings as Search};
use serde::{Deserialize, Deserializer};

settings! {
    pub(crate) struct SelfPlay {
        /// Games in the first generation.
        pub games: u64 = 100, 1..=10_000_000;
        /// Each later generation has this many times more games.
        pub growth: f64 = 1.1, 1.0..=10.0;
        /// The cap on that growth.
        pub most_games: u64 = 1000, 1..=10_000_000;
        /// The least and most random stones to start a game from.
        pub random_plies: [usize; 2] = [0, 10], Custom(check_plies);
        /// Random starts tried, to keep the one that the net finds most even.
        pub balance: usize = 1, 1..=1000;
        /// Draws each move from the search policy to the power 1 / this; 0 plays the best.
        pub temperature: f64 = 0.0, 0.0..=100.0;
        /// For how many moves after the start the temperature holds.
        pub temperature_plies: usize = 1000, Any;
        /// Above 0, the games in flight on each thread, whose leaves go to libtorch in batches.
        pub batch: usize = 0, 0..=16_384;
        /// Generations that self-play may run ahead of training, with a net that much older.
        pub lag: u64 = 0, 0..=8;
        /// Simulations a move.
        pub sims: u32 = 16, 1..=1_000_000;
        #[serde(flatten, deserialize_with = "over_the_default_search")]
        pub search: Search = default_search(), Flat;
    }
}

settings! {
    pub(crate) struct Rating {
        /// Simulations a move in rating games.
        pub sims: u32 = 16, 0..=1_000_000;
        /// Rating games for each self-play game; 0 turns rating off.
        pub games: f64 = 0.1, 0.0..=100.0;
        /// Engines above the table, weakest first.
        pub ladder: Vec<String> = Vec::new(), Any;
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

fn check_plies(&[least, most]: &[usize; 2]) -> Result<(), String> {
    within("the most random plies", most, least..=484)
}

/// Few simulations among few moves, with Gumbel's noise to vary the games.
fn default_search() -> Search {
    let mut search = Search::default();
    search.selection = Selection::Gumbel;
    search.noise = 1.0;
    search.considered = 6;
    search.value_scale = 1.5;
    search.policy_temperature = 1.2;
    search.optimism = 8.0;
    search
}

fn over_the_default_search<'de, D: Deserializer<'de>>(source: D) -> Result<Search, D::Error> {
    let given = serde_json::Map::deserialize(source)?;
    with_leaves(&default_search(), given).map_err(serde::de::Error::custom)
}

impl SelfPlay {
    pub fn games_in(&self, generation: u64) -> u64 {
        let grown = self.games as f64 * libm::pow(self.growth, generation.saturating_sub(1) as f64);
        (grown.round() as u64).min(self.most_games.max(self.games))
    }
}
