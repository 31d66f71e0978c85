//! The two seams of the learning loop, and what every trainer shares.
//!
//! A [`Trainer`] takes batches and gives checkpoints. A [`ModelSource`] turns a checkpoint into
//! evaluators. A [`Backend`] makes a pair of them. Nothing here knows libtorch.

mod backend;
mod losses;
mod models;
mod rows;
mod saved;
mod settings;
mod shared;
pub mod student;
pub mod tensorboard;
pub mod torchscript;
mod trainer;

pub use backend::{Backend, Start};
pub use losses::Losses;
pub use models::{Answers, BatchNet, ModelSource, OneAtATime};
pub use rows::{SteadyRows, rows_on_a_gpu};
pub use saved::{Progress, Saved};
pub use settings::{Optimizer, Precision, Settings};
pub use shared::SharedNets;
pub use trainer::{Notes, Trainer, TrainerState, batch_threads, diverged};
