use inarow_base::settings::{Any, Nested, settings};
use inarow_net::Architecture;
use inarow_zero::train::Settings;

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
        pub net: Architecture = Architecture::default(), Nested;
        pub train: Settings = Settings::default(), Nested;
    }
}
