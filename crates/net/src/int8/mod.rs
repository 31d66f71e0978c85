//! Inference in 8-bit integers, one position at a time.
//!
//! Weights have a scale for each output channel. Activations are scaled to 0..=127 by each layer's
//! own maximum for this position, which needs no calibration; seven bits also keep AVX2's pairwise
//! sums from saturating. Floats are summed in one fixed order without fused multiply-add. So every
//! CPU path gives the same bits.

mod forward;
mod pack;
mod simd;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::Arc;

use inarow_game::{Cell, Position};

pub use simd::CpuPath;

use crate::{Model, Network, Wdl};

/// Channels travel in groups of this many.
const GROUP: usize = 16;
type Floats = [f32; GROUP];
type Bytes = [u8; GROUP];

/// Keeps a 64-byte vector within one cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Aligned<T>(T);

/// A quantised model. Clones share the weights and have their own working memory.
#[derive(Clone)]
pub struct Int8Net {
    weights: Arc<pack::Packed>,
    buffers: forward::Buffers,
    path: CpuPath,
}

impl Int8Net {
    pub fn new(model: &Model) -> Int8Net {
        Int8Net::with_path(model, CpuPath::chosen())
    }

    pub fn with_path(model: &Model, path: CpuPath) -> Int8Net {
        Int8Net { weights: Arc::new(pack::Packed::new(model)), buffers: Default::default(), path }
    }
}

impl Network for Int8Net {
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl {
        self.buffers.load(position, self.weights.groups);
        let job = forward::Job { net: &self.weights, buffers: &mut self.buffers, moves, logits };
        Wdl::from_logits(self.path.run(job))
    }
}
