//! An engine plays itself, and the games go to shards.
//!
//! A game's random stream comes from the seed, the generation and its number alone, so a dataset is
//! the same however the work is split.

mod batched;
mod game;
mod job;
mod manifest;
mod part;
mod shards;

pub use game::{Recipe, play};
pub use job::Job;
#[doc(hidden)]
pub use manifest::Manifest;
pub use part::Part;
