//! The `Engine` trait, the registry that builds engines from text, and every built-in player.
//!
//! ```
//! use inarow_engines::{Limits, Registry};
//! use inarow_game::{Position, Rules};
//!
//! let position = Position::from_notation(Rules::CONNECT4, "44556")?;
//! let mut engine = Registry::standard().prepare("alphabeta:depth=4", Rules::CONNECT4)?.build();
//! let mut rng = inarow_base::seed::stream("example", &[1]);
//! let analysis = engine.think(&position, &Limits::default(), &mut rng)?;
//! assert!(position.is_legal(analysis.best));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alphabeta;
mod analysis;
mod best_lines;
mod blueprint;
mod book;
mod engine;
mod entrant;
mod error;
mod habits;
mod hybrid;
mod kind;
mod lapses;
mod limits;
mod models;
mod negotiation;
mod net;
mod perfect;
mod policy;
mod prove;
mod proving;
mod ranking;
mod registry;
mod review;
pub mod revisions;
mod searcher;
mod shape_board;
pub mod shipped;
mod simple;
pub mod starts;
mod table;
mod weights;

pub use analysis::{Analysis, Candidate, Decision};
pub use best_lines::{Line, best_lines};
pub use blueprint::{Blueprint, FixedSearch, NetSearch};
pub use book::BookBuilder;
pub use engine::Engine;
pub use entrant::Entrant;
pub use error::{EngineError, Forfeit};
pub use kind::{Kind, OptionInfo};
pub use limits::Limits;
pub use models::{
    GivenNet, NetEvaluator, TorchScriptLoader, evaluators_of, model_named, named_formerly,
    read_model,
};
pub use net::{DEFAULT_CACHE_MB, batching_net_engine, net_engine, opening_judge, timed_net_engine};
pub use perfect::Solver;
pub use prove::{By, ByWindows, Finding, MOVES_IN_AN_EVALUATION, Prover, Win};
pub use proving::{GuidedProver, LEAST_TO_PROVE};
pub use registry::Registry;
pub use review::{Mark, Review, ReviewedMove};
pub use searcher::Searcher;
