//! Training and inference through libtorch. No other crate names tch.

mod backend;
pub mod bench;
mod built_in;
mod device;
mod distillation;
mod growth;
mod inference;
mod layout;
mod learner;
mod line_step;
mod loss;
mod optimizer;
mod outputs;
mod own;
mod script;
mod stepwise;
mod tensors;
mod threads;
mod trainee;
mod weights;

pub use backend::BuiltIn;
pub use device::Device;
pub use inference::TorchNet;
pub use learner::Learner;
pub use loss::Targets;
pub use own::{Net, OwnNet};
pub use script::ScriptNet;
pub use tch;

/// The one libtorch that tch is built for.
pub const LIBTORCH_VERSION: &str = "2.13.0";
