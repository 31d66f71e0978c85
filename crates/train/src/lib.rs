//! Training through libtorch. No other crate names tch.

mod batch;
pub mod bench;
mod checkpoint;
mod device;
mod inference;
mod input;
pub mod job;
mod layout;
mod learner;
mod lines;
mod loss;
mod net;
mod optimizer;
mod plain;
mod pool;
mod revive;
mod script;
mod settings;
pub mod tensorboard;

pub use checkpoint::Checkpoint;
pub use device::Device;
pub use inference::TorchNet;
pub use learner::Learner;
pub use loss::Losses;
pub use pool::Pool;
pub use script::ScriptNet;
pub use settings::{Optimizer, Precision, Settings};

/// The one libtorch that tch is built for.
pub const LIBTORCH_VERSION: &str = "2.13.0";
