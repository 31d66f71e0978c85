//! Training and inference through libtorch. No other crate names tch.

mod auxiliary;
mod backend;
pub mod bench;
mod dense;
mod device;
mod heads;
mod inference;
mod init;
pub mod job;
mod layout;
mod learner;
mod line_net;
mod loss;
mod net;
mod optimizer;
mod outputs;
mod own;
mod plain;
mod revive;
mod scaling;
mod script;
mod tensors;
mod threads;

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
