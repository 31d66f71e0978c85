//! Training through libtorch. No other crate names tch.

mod batch;
pub mod bench;
mod checkpoint;
pub mod job;
mod learner;
mod net;
mod optimizer;
mod pool;
mod script;
mod settings;
pub mod tensorboard;

pub use checkpoint::Checkpoint;
pub use learner::{Learner, Losses};
pub use net::TorchNet;
pub use pool::Pool;
pub use script::ScriptNet;
pub use settings::{Optimizer, Precision, Settings};
