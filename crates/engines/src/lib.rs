//! The `Engine` trait, the registry that builds engines from text, and every built-in player.
//!
//! ```
//! use inarow_engines::{Limits, Registry};
//! use inarow_game::{Position, Rules};
//!
//! let position = Position::from_notation(Rules::CONNECT4, "44556")?;
//! let mut engine = Registry::standard().prepare("alphabeta:depth=4", Rules::CONNECT4)?.build();
//! let mut rng = inarow_support::seed::stream("example", &[1]);
//! let analysis = engine.think(&position, &Limits::default(), &mut rng)?;
//! assert!(position.is_legal(analysis.best));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alphabeta;
mod book;
mod engine;
mod hybrid;
mod limits;
mod net;
mod perfect;
mod registry;
mod searcher;
pub mod shipped;
mod simple;
pub mod starts;
mod table;

pub use book::BookBuilder;
pub use engine::{Analysis, Candidate, Engine, EngineError, Forfeit};
pub use limits::Limits;
pub use net::{ModelLoader, NetEvaluator, NetSearch, NetSource, read_model};
pub use perfect::Solver;
pub use registry::{Blueprint, Kind, OptionInfo, Registry};
pub use searcher::Searcher;
