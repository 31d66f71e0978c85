//! Monte Carlo tree search over any `Evaluator`, and a search for forced wins.
//!
//! ```
//! use inarow_game::{Position, Rules};
//! use inarow_search::{Mcts, Proof, Settings, Uniform};
//! use rand::SeedableRng;
//!
//! let position = Position::from_notation(Rules::CONNECT4, "4455")?;
//! let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
//! let result = Mcts::new(Settings::default()).search(&position, 500, &mut Uniform, &mut rng)?;
//! assert_eq!(result.proof, Some(Proof::Win(3)));
//! # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//! ```

mod cache;
mod evaluator;
mod forcing;
mod mcts;
mod proof;
mod softmax;

#[doc(hidden)]
pub use cache::Cache;
pub use cache::Cached;
pub use evaluator::{
    BatchEvaluator, Batching, EvalError, Evaluation, Evaluator, Evaluators, Rollouts, Uniform,
};
pub use forcing::ForcedWins;
pub use mcts::{Mcts, MoveStats, SearchResult, Selection, Settings, Step};
pub use proof::Proof;
pub use softmax::softmax;
