//! AlphaZero: self-play, the replay window and training.

pub mod replay;
pub mod selfplay;
pub mod train;
