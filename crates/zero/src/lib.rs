//! AlphaZero: a net plays itself, learns from those games, and so plays the next ones better.
//!
//! ```text
//!             checkpoint n - lag            batches
//!   self-play <------------- trainer <---------------- replay window
//!       |                                                ^
//!       +------- shards ---------------------------------+
//! ```
//!
//! Start reading at [`Loop::run`]. It knows its net only as a [`train::Trainer`] and a
//! [`train::ModelSource`], and leaves pacing to a [`Pacer`], and resuming and reporting to a [`Keeper`].

mod checkpoints;
mod compute;
pub mod epochs;
mod generation;
mod growth;
mod learn;
mod method;
mod overlap;
mod own_search;
mod pacer;
pub mod relabel;
pub mod replay;
mod roster;
pub mod selfplay;
mod steps;
pub mod train;

pub use checkpoints::{Checkpoint, Checkpoints, generation_name, is_landmark};
pub use compute::FLOPS_OF_A_MULTIPLY_ADD;
pub use generation::{GenerationGames, NewGames, player_of, read_back, shard_folder};
pub use growth::Growth;
pub use learn::{Keeper, Learned, Loop};
pub use method::{Given, Method, SelfPlay};
pub use own_search::{OwnSearch, SearchNet};
pub use pacer::Pacer;
