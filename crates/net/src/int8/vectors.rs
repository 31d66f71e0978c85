//! The units that the kernels work in.

use crate::planes;
pub(super) use crate::sparse::TILE;

/// Channels travel in groups of this many.
pub(super) const GROUP: usize = 16;
pub(super) const PLANE_GROUPS: usize = planes::COUNT / GROUP;
pub(super) type Floats = [f32; GROUP];
pub(super) type Bytes = [u8; GROUP];

/// Keeps a 64-byte vector within one cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Aligned<T>(pub T);

/// WebAssembly multiplies nothing narrower than 16 bits, so its weights are widened beforehand.
#[cfg(all(target_arch = "wasm32", feature = "simd128"))]
pub(super) type Weight = i16;
#[cfg(not(all(target_arch = "wasm32", feature = "simd128")))]
pub(super) type Weight = i8;

/// Four input channels for each of 16 output channels. As bytes, that is one `vpdpbusd` operand.
pub(super) type Quad = Aligned<[Weight; 4 * GROUP]>;

/// An output's weights lie together as far as they fit its 32-bit lane.
#[inline(always)]
pub(super) fn place_in_quad(output: usize, input: usize) -> usize {
    let together = 4 / size_of::<Weight>();
    (input / together * GROUP + output) * together + input % together
}

/// The weights from 16 inputs to 16 outputs.
pub(super) type Chain = [Quad; 4];

pub(super) fn grouped(values: &[f32]) -> Vec<Floats> {
    values.as_chunks().0.to_vec()
}
