//! Inference in 8-bit integers, one position at a time.
//!
//! Weights have a scale for each output channel. Activations are scaled to 0..=127 by their own
//! maximum in this position, which needs no calibration. Floats are summed in one fixed order without
//! fused multiply-add. So every CPU path gives the same bits.
//!
//! The forward passes are written once over `Kernel`, and inlined into the caller that enables an
//! instruction set.

mod heads;
mod lines;
mod pack;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
mod pairs;
mod plain;
mod rounding;
mod simd;
mod tiles;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::Arc;

use inarow_game::{Cell, Position};

pub use simd::CpuPath;

use crate::{Model, NetKind, Network, Wdl, planes};

/// Channels travel in groups of this many.
const GROUP: usize = 16;
const PLANE_GROUPS: usize = planes::COUNT / GROUP;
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
    buffers: Buffers,
    path: CpuPath,
}

impl Int8Net {
    pub fn new(model: &Model) -> Int8Net {
        Int8Net::with_path(model, CpuPath::chosen())
    }

    pub fn with_path(model: &Model, path: CpuPath) -> Int8Net {
        let buffers = match model.architecture().kind {
            NetKind::Plain => Buffers::Plain(Box::default()),
            NetKind::Lines => Buffers::Lines(Box::default()),
        };
        Int8Net { weights: Arc::new(pack::Packed::new(model)), buffers, path }
    }
}

impl Network for Int8Net {
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl {
        match &mut self.buffers {
            Buffers::Plain(buffers) => buffers.load(position, self.weights.groups),
            Buffers::Lines(buffers) => buffers.load(position, self.weights.groups),
        }
        let job = Job { net: &self.weights, buffers: &mut self.buffers, moves, logits };
        Wdl::from_logits(self.path.run(job))
    }
}

#[derive(Clone)]
enum Buffers {
    Plain(Box<plain::Buffers>),
    Lines(Box<lines::Buffers>),
}

struct Job<'a> {
    net: &'a pack::Packed,
    buffers: &'a mut Buffers,
    moves: &'a [Cell],
    logits: &'a mut [f32],
}

/// Returns the win, draw and loss logits.
#[inline(always)]
fn forward<K: simd::Kernel>(kernel: K, Job { net, buffers, moves, logits }: Job) -> [f32; 3] {
    match buffers {
        Buffers::Plain(buffers) => plain::forward(kernel, net, buffers, moves, logits),
        Buffers::Lines(buffers) => lines::forward(kernel, net, buffers, moves, logits),
    }
}
