//! An engine plays itself, and the games go to shards.
//!
//! A game's random stream comes from the seed, the generation and its number alone, so a dataset is
//! the same however the work is split.

mod batched;
mod game;
mod hindsight;
mod job;
mod manifest;
mod opponents;
mod part;
mod recipe;
mod request;
mod shards;
mod variety;

pub use game::play;
pub(crate) use game::{DEAD_DRAW, label, resignation_was_false};
pub use job::Job;
pub(crate) use opponents::Opponents;
pub use part::Part;
pub use recipe::{Recipe, Repeats};
#[doc(hidden)]
pub use request::Request;
