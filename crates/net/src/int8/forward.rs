//! One evaluation, by either kind of net.

use inarow_game::{Cell, Position};

use super::convolution::Convolve;
use super::pack::Packed;
use super::{line_net, plain};
use crate::NetKind;

#[derive(Clone)]
pub(super) enum Buffers {
    Plain(Box<plain::Buffers>),
    Lines(Box<line_net::Buffers>),
}

impl Buffers {
    pub fn new(net: NetKind) -> Buffers {
        match net {
            NetKind::Plain => Buffers::Plain(Box::default()),
            NetKind::Lines => Buffers::Lines(Box::default()),
        }
    }
}

pub(super) struct Job<'a> {
    pub net: &'a Packed,
    pub buffers: &'a mut Buffers,
    pub position: &'a Position,
    pub moves: &'a [Cell],
    pub logits: &'a mut [f32],
}

/// Returns the win, draw and loss logits.
#[inline(always)]
pub(super) fn forward<K: Convolve>(
    kernel: K,
    Job { net, buffers, position, moves, logits }: Job,
) -> [f32; 3] {
    match buffers {
        Buffers::Plain(buffers) => {
            buffers.load(position, net.groups);
            plain::forward(kernel, net, buffers, moves, logits)
        }
        Buffers::Lines(buffers) => {
            buffers.load(position, net.groups);
            line_net::forward(kernel, net, buffers, moves, logits)
        }
    }
}
