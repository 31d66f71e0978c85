//! The policy/value network without libtorch: input planes, the model file, and inference.
//!
//! ```
//! use inarow_game::{Position, Rules};
//! use inarow_net::{Architecture, Int8Net, Model, Network};
//!
//! let model = Model::from_fn(Rules::CONNECT4, Architecture::default(), |_, _| 0.0)?;
//! let position = Position::new(Rules::CONNECT4);
//! let moves: Vec<_> = position.legal_moves().collect();
//! let mut logits = vec![0.0; moves.len()];
//! let wdl = Int8Net::new(&model).evaluate(&position, &moves, &mut logits);
//! assert_eq!(wdl.value(), 0.0);
//! # Ok::<(), inarow_net::ModelError>(())
//! ```

mod architecture;
mod cost;
#[doc(hidden)]
pub mod design;
mod float;
mod int8;
mod model;
mod network;
pub mod onnx;
pub mod planes;
#[doc(hidden)]
pub mod sparse;

pub use architecture::{Architecture, NetKind};
pub use cost::Cost;
pub use design::TensorSpec;
pub use float::FloatNet;
pub use int8::{CpuPath, Int8Net};
pub use model::{Model, ModelError};
pub use network::{Network, Wdl};
