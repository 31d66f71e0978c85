//! AlphaZero-style research on k-in-a-row games. This crate is the `inarow` command, and the front
//! door to the library behind it.
//!
//! ```
//! use inarow::engines::Limits;
//! use inarow::game::{Position, Rules};
//!
//! let position = Position::from_notation(Rules::CONNECT4, "4455")?;
//! let mut engine = inarow::registry().prepare("net:sims=200", Rules::CONNECT4)?.build();
//! let analysis = engine.think(&position, &Limits::default(), &mut inarow::stream("example", &[1]))?;
//! assert_eq!(analysis.value, Some(1.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The `examples` folder plugs in an [`search::Evaluator`] and an [`engines::Engine`] of its own.

pub mod accuracy;
#[cfg(feature = "torch")]
pub mod run;

pub use inarow_game as game;
pub use inarow_net as net;
pub use inarow_search as search;
pub use inarow_selfplay as selfplay;
pub use inarow_support::seed::{Stream, stream};
pub use inarow_support::{Error, Result};
/// The version whose traits draw from a [`Stream`], and that the searches take.
pub use rand;

/// Matches between engines, and the statistics that compare them.
pub mod arena {
    pub use inarow_arena::{
        Bound, Controls, Estimate, Fixture, Game, Match, Pair, Pentanomial, Rating, Ratings,
        Results, Sprt, SprtState, Verdict, openings,
    };
}

/// Games on disk.
pub mod data {
    pub use inarow_data::solved::Solved;
    pub use inarow_data::{Dataset, GameRecord, Search, ShardReader, ShardWriter};
}

/// The `Engine` trait, and the registry that builds engines from text.
pub mod engines {
    pub use inarow_engines::{
        Analysis, Blueprint, Candidate, Engine, EngineError, Forfeit, Kind, Limits, NetEvaluator,
        NetSearch, OptionInfo, Registry, Searcher, Solver, read_model, shipped, starts,
    };
}

/// Training and inference through libtorch.
#[cfg(feature = "torch")]
pub mod train {
    pub use inarow_train::{
        Device, Learner, Losses, Optimizer, Pool, Precision, Settings, TorchNet,
    };
}

/// Every engine that the command line knows.
pub fn registry() -> engines::Registry {
    #[cfg(feature = "torch")]
    let standard = engines::Registry::with_model_loader(|path, rules| {
        let net = inarow_train::ScriptNet::load(path, rules)?;
        Ok(std::sync::Arc::new(move || Box::new(net.clone())))
    });
    #[cfg(not(feature = "torch"))]
    let standard = engines::Registry::standard();
    standard.with(inarow_gomocup::kind())
}
