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
//! The `examples` folder plugs in an [`search::Evaluator`], an [`engines::Engine`] and a net of its own.

mod registry;
#[cfg(feature = "torch")]
pub mod run;

pub use inarow_base::seed::{Stream, stream};
pub use inarow_base::{Cancel, Clock, Error, Result};
pub use inarow_game as game;
pub use inarow_net as net;
pub use inarow_zero::selfplay;
/// The version whose arrays a batch holds.
pub use ndarray;
/// The version whose traits draw from a [`Stream`], and that the searches take.
pub use rand;
pub use registry::registry;
#[doc(hidden)]
pub use registry::registry_cancelled_by;

/// Error rates against solved positions.
pub mod accuracy {
    pub use inarow_lab::accuracy::{
        all_positions, count_errors, count_errors_until, own_positions,
    };
}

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
        Analysis, Blueprint, Candidate, Decision, Engine, EngineError, Forfeit, GuidedProver, Kind,
        Limits, Line, Mark, NetEvaluator, NetSearch, OptionInfo, Registry, Review, ReviewedMove,
        Searcher, Solver, best_lines, read_model, shipped, starts,
    };
}

/// Monte Carlo tree search over any `Evaluator`, and the searches for forced wins.
pub mod search {
    pub use inarow_engines::{By, ByWindows, Finding, MOVES_IN_AN_EVALUATION, Prover, Win};
    pub use inarow_search::*;
}

/// Trainers and model sources: the two seams of a run, and what libtorch puts into them.
///
/// For a net written with tch, implement [`train::Net`] and hand it to [`train::OwnNet`]. For anything
/// else, implement [`train::Trainer`] and [`train::ModelSource`], and make them in a [`train::Backend`].
#[cfg(feature = "torch")]
pub mod train {
    pub use inarow_base::settings::Unused;
    /// The version that a [`Net`] is written with. It moves with libtorch's.
    pub use inarow_torch::tch;
    pub use inarow_torch::{BuiltIn, Device, Learner, Net, OwnNet, Targets, TorchNet};
    pub use inarow_zero::replay::{Batch, Encoding, Form, Input, ReplayBuffer};
    pub use inarow_zero::train::{
        Answers, Backend, BatchNet, Losses, ModelSource, Notes, OneAtATime, Optimizer, Precision,
        Settings, Start, Trainer, TrainerState,
    };
}
