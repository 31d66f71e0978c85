//! An engine plays itself, and the games go to shards.
//!
//! A game's random stream comes from the seed, the generation and its number alone, so a dataset is
//! the same however the work is split.

mod batched;
mod game;
mod job;

pub use game::{Recipe, play};
pub use job::{Job, Part};
