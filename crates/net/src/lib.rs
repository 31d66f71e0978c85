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
mod float;
mod int8;
mod model;
pub mod onnx;
pub mod planes;
#[doc(hidden)]
pub mod sparse;

pub use architecture::{Architecture, NetKind, TensorSpec};
pub use float::FloatNet;
pub use int8::{CpuPath, Int8Net};
pub use model::{Model, ModelError};

use inarow_game::{Cell, Position};

/// The chances of a win, a draw and a loss for the side to move.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wdl(pub [f32; 3]);

impl Wdl {
    pub fn from_logits(logits: [f32; 3]) -> Wdl {
        let top = logits[0].max(logits[1]).max(logits[2]);
        let weights = logits.map(|logit| libm::expf(logit - top));
        let sum = weights[0] + weights[1] + weights[2];
        Wdl(weights.map(|weight| weight / sum))
    }

    /// Win less loss, from -1 to 1.
    pub fn value(self) -> f32 {
        self.0[0] - self.0[2]
    }
}

/// A model ready to run on any board size.
pub trait Network {
    /// Writes one policy logit for each of `moves`.
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl;
}
