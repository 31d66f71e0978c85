use inarow_base::settings::{Any, Nested, Unused, settings};
use inarow_net::Architecture;

use crate::train::{Losses, Settings};

settings! {
    #[non_exhaustive]
    pub struct Config {
        /// Decides the first weights and the order of the data.
        pub seed: u64 = 0, Any;
        /// Passes over the data.
        pub epochs: u64 = 5, 1..=100_000;
        /// The share of games held out.
        pub validation: f64 = 0.05, 0.0..=0.9;
        /// Training stops after this many epochs without a better validation loss; 0 never does.
        pub patience: u64 = 3, Any;
        /// The most megabytes of positions in memory at once.
        pub memory_mb: usize = 256, 1..=16_384;
        /// Takes the place of `train.value_mix` in games that have been labelled again. Naming that
        /// setting gives this its value too.
        pub relabelled_mix: f64 = 1.0, 0.0..=1.0;
        pub net: Architecture = Architecture::default(), Nested;
        pub train: Settings = Settings::default(), Nested;
    }
}

impl Config {
    pub(super) fn for_tuning() -> Config {
        let mut config = Config::default();
        // The rates that suit random weights would undo much of what a trained model knows.
        config.train.learning_rate = 0.0006;
        config.train.muon_rate = 0.003;
        // A model file has no auxiliary heads, and the errors of new ones would pull the trunk about.
        config.train.auxiliary_weight = 0.0;
        config
    }

    pub(super) fn unused(&self, has_relabelled_games: bool) -> Vec<Unused> {
        [
            Unused::unless(self.validation > 0.0, &["patience"], "it needs validation above 0"),
            Unused::all(&["train.settled"], "an epoch takes every position once"),
            Unused::within("train", self.train.unused()),
            Unused::unless(
                has_relabelled_games,
                &["relabelled_mix"],
                "no game has been labelled again",
            ),
        ]
        .concat()
    }

    /// What the best model has the least of, on the held-out games.
    pub(super) fn loss(&self, losses: &Losses) -> f64 {
        losses.policy() + self.train.value_weight * losses.value()
    }
}
