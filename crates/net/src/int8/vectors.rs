//! The units that the kernels work in.

use crate::planes;

/// Channels travel in groups of this many.
pub(super) const GROUP: usize = 16;
pub(super) const PLANE_GROUPS: usize = planes::COUNT / GROUP;
pub(super) type Floats = [f32; GROUP];
pub(super) type Bytes = [u8; GROUP];

/// Keeps a 64-byte vector within one cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Aligned<T>(pub T);

/// Four input channels for each of 16 output channels: one `vpdpbusd` operand.
pub(super) type Quad = Aligned<[i8; 4 * GROUP]>;

/// The weights from 16 inputs to 16 outputs.
pub(super) type Chain = [Quad; 4];

pub(super) fn grouped(values: &[f32]) -> Vec<Floats> {
    values.as_chunks().0.to_vec()
}
