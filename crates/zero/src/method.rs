//! The settings that decide what the loop learns.

use std::sync::Arc;

use inarow_base::settings::{Any, Custom, Flat, Unused, settings, within};
use inarow_engines::Blueprint;
use inarow_game::{Cell, Rules};
use inarow_net::Architecture;
use inarow_search::{Selection, Settings as Search};

use crate::growth::{Growth, value_after};
use crate::own_search::OwnSearch;
use crate::replay::OwnTargets;
use crate::{replay, train};

/// The new games' share of all that a net has seen, from which on it learns at full rates.
const SHARE_FOR_FULL_RATES: f64 = 0.25;

#[derive(Clone)]
pub struct Method {
    pub game: Rules,
    pub seed: u64,
    /// The self-play games behind the first weights; 0 for random ones.
    pub init_games: u64,
    pub net: Architecture,
    pub selfplay: SelfPlay,
    pub replay: replay::Settings,
    pub train: train::Settings,
    pub grow: Growth,
    pub given: Given,
}

/// What a user gives to a run besides numbers.
#[derive(Clone, Default)]
pub struct Given {
    /// Those of `selfplay.openings`.
    pub openings: Arc<[Vec<Cell>]>,
    /// The engine of `selfplay.opponent`.
    pub opponent: Option<Blueprint>,
    pub search: Option<OwnSearch>,
    pub targets: Option<Arc<dyn OwnTargets>>,
}

/// Here `games` are all that the loop has played so far.
impl Method {
    pub fn net_after(&self, games: u64) -> Architecture {
        let mut net = self.net;
        net.blocks = value_after(games, &self.grow.blocks, net.blocks);
        net.channels = value_after(games, &self.grow.channels, net.channels);
        net
    }

    pub fn sims_after(&self, games: u64) -> u32 {
        value_after(games, &self.grow.sims, self.selfplay.sims as usize) as u32
    }

    pub fn considered_after(&self, games: u64) -> usize {
        value_after(games, &self.grow.considered, self.selfplay.search.considered)
    }

    pub(crate) fn steps_for(&self, new_positions: u64, batch: usize) -> u64 {
        (self.replay.uses * new_positions as f64 / batch as f64).ceil() as u64
    }

    pub fn batch_after(&self, games: u64) -> usize {
        value_after(games, &self.grow.batch, self.train.batch)
    }

    /// The factor on the learning rates. At full rates a few new games would overwrite what a model
    /// has learned from many, so the rates rise with the new games' share of them all.
    pub fn rate_factor(&self, progress: f64, games: u64) -> f64 {
        let share_of_new = games as f64 / (games + self.init_games) as f64;
        self.train.rate_factor(progress) * (share_of_new / SHARE_FOR_FULL_RATES).min(1.0)
    }
}

settings! {
    pub struct SelfPlay {
        /// Games in the first generation.
        pub games: u64 = 80, 1..=10_000_000;
        /// Each later generation has this many times more games.
        pub growth: f64 = 1.1, 1.0..=10.0;
        /// The cap on that growth.
        pub most_games: u64 = 600, 1..=10_000_000;
        /// The least and most random stones to start a game from.
        pub random_plies: [usize; 2] = [0, 10], Custom(check_plies);
        /// Random starts tried, to keep the one that the net finds most even.
        pub balance: usize = 6, 1..=1000;
        /// Without gravity, the share of the starts that lie in the middle of the board.
        pub middle: f64 = 0.3, 0.0..=1.0;
        /// A file of openings, which the games take in turn in place of random stones; empty for none.
        pub openings: String = String::new(), Any;
        /// The share of the games that are against an earlier checkpoint.
        pub earlier_share: f64 = 0.0, 0.0..=1.0;
        /// An engine that a share of the games are against; empty for none.
        pub opponent: String = String::new(), Any;
        /// That share.
        pub opponent_share: f64 = 0.2, 0.001..=1.0;
        /// A side resigns once its search expects less than this share of the points; 0 is never.
        pub resign: f64 = 0.0, 0.0..=0.5;
        /// Without gravity, what the prover may spend after a game on a win that was missed, as a
        /// share of the game's search; 0 turns it off.
        pub prove: f64 = 0.3, 0.0..=1000.0;
        /// Without gravity, a game ends once both sides' searches give a draw more than this
        /// chance; 1 plays every game out.
        pub draw_chance: f64 = 0.9, 0.5..=1.0;
        /// Draws each move from the search policy to the power 1 / this; 0 plays the best.
        pub temperature: f64 = 0.0, 0.0..=100.0;
        /// For how many moves after the start the temperature holds.
        pub temperature_plies: usize = 1000, Any;
        /// Above 0, the games in flight on each thread, whose leaves go to libtorch in batches.
        pub batch: usize = 0, 0..=16_384;
        /// Generations that self-play may run ahead of training, with a net that much older.
        pub lag: u64 = 0, 0..=8;
        /// Simulations a move.
        pub sims: u32 = 6, 1..=1_000_000;
        #[serde(flatten)]
        pub search: Search = teaching_search(), Flat;
    }
}

fn check_plies(&[least, most]: &[usize; 2]) -> Result<(), String> {
    within("the most random plies", most, least..=484)
}

/// The search of play, changed for a handful of simulations that are to improve the policy.
fn teaching_search() -> Search {
    let mut search = Search::default();
    search.selection = Selection::Gumbel;
    search.noise = 1.0;
    search.considered = 3;
    search.value_scale = 1.5;
    search.policy_temperature = 1.2;
    search.exploration = 1.5;
    search.first_play_reduction = 0.3;
    search.fours = 12;
    search.optimism = 8.0;
    search
}

impl SelfPlay {
    pub fn games_in(&self, generation: u64) -> u64 {
        let grown = self.games as f64 * libm::pow(self.growth, generation.saturating_sub(1) as f64);
        (grown.round() as u64).min(self.most_games.max(self.games))
    }

    pub fn has_opponents(&self) -> bool {
        self.earlier_share > 0.0 || !self.opponent.is_empty()
    }

    /// The settings that the others leave without effect.
    pub fn unused(&self) -> Vec<Unused> {
        let grows = self.growth > 1.0;
        let is_capped = grows && self.most_games <= self.games;
        [
            Unused::unless(grows, &["most_games"], "it needs a growth above 1"),
            Unused::unless(!is_capped, &["growth"], "the first generation has most_games already"),
            Unused::unless(
                self.openings.is_empty(),
                &["random_plies", "balance", "middle"],
                "the games start from the openings",
            ),
            Unused::unless(!self.opponent.is_empty(), &["opponent_share"], "it needs an opponent"),
            Unused::unless(
                self.random_plies[1] > 0,
                &["balance", "middle"],
                "it needs random_plies",
            ),
            Unused::unless(
                self.temperature > 0.0,
                &["temperature_plies"],
                "it needs a temperature",
            ),
            self.search.unused(),
        ]
        .concat()
    }
}
