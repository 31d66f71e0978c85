//! Inference in 8-bit integers, one position at a time.
//!
//! Weights have a scale for each output channel. Activations are scaled to 0..=127 by their own
//! maximum in this position, which needs no calibration. Floats are summed in one fixed order without
//! fused multiply-add. So every CPU path gives the same bits.
//!
//! The forward passes are written once over `Kernel`, and inlined into the caller that enables an
//! instruction set.

mod convolution;
mod cpu_path;
mod forward;
mod heads;
mod kernel;
mod line_net;
#[cfg(target_arch = "aarch64")]
mod neon;
mod pack;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
mod pair_rows;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
mod pairs;
mod plain;
mod portable;
mod rounding;
mod rows;
mod self_check;
#[cfg(all(target_arch = "wasm32", feature = "simd128"))]
mod simd128;
mod tiles;
mod vectors;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::Arc;

use inarow_game::{Cell, Position};

use crate::{Model, Network, Wdl};
use forward::{Buffers, Job};

pub use cpu_path::CpuPath;

/// A quantised model. Clones share the weights and have their own working memory.
#[derive(Clone)]
pub struct Int8Net {
    weights: Arc<pack::Packed>,
    buffers: Buffers,
    path: CpuPath,
}

impl Int8Net {
    /// On the chosen path, unless that fails a check against the portable one.
    pub fn new(model: &Model) -> Int8Net {
        let net = Int8Net::with_path(model, CpuPath::chosen());
        Int8Net { path: self_check::trusted_path(&net.weights, &net.buffers, net.path), ..net }
    }

    /// The kernel that it runs on.
    pub fn path(&self) -> CpuPath {
        self.path
    }

    pub fn with_path(model: &Model, path: CpuPath) -> Int8Net {
        let buffers = Buffers::new(model.architecture().kind);
        Int8Net { weights: Arc::new(pack::Packed::new(model)), buffers, path }
    }
}

impl Network for Int8Net {
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl {
        let job = Job { net: &self.weights, buffers: &mut self.buffers, position, moves, logits };
        Wdl::from_logits(self.path.run(job))
    }
}
