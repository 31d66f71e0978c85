//! The WebAssembly kernel. A module is built for one set of instructions, and a host that lacks
//! them refuses to load it, so nothing is detected here.
#![allow(unsafe_code)]

use std::arch::wasm32::*;
use std::array::from_fn;
use std::mem::transmute;

use super::convolution::{Convolve, Layer};
use super::forward::{Job, forward};
use super::kernel::Kernel;
use super::tiles;
use super::vectors::{Bytes, Chain, Floats, Quad};

#[derive(Clone, Copy)]
pub(super) struct Simd128;

#[target_feature(enable = "simd128")]
pub(super) fn run(job: Job) -> [f32; 3] {
    forward(Simd128, job)
}

/// Each instruction multiplies two inputs by their weights for four outputs, and adds the pairs.
#[inline(always)]
fn add_products(sums: &mut [v128; 4], inputs: &Bytes, weights: &Chain) {
    for (four, &quad) in inputs.as_chunks::<4>().0.iter().zip(weights) {
        let four = u16x8_extend_low_u8x16(u32x4_splat(u32::from_le_bytes(*four)));
        let first_pair = i32x4_shuffle::<0, 0, 0, 0>(four, four);
        let second_pair = i32x4_shuffle::<1, 1, 1, 1>(four, four);
        // SAFETY: both types are 128 bytes of plain numbers.
        let [for_first, for_second] = unsafe { transmute::<Quad, [[v128; 4]; 2]>(quad) };
        for i in 0..4 {
            sums[i] = i32x4_add(sums[i], i32x4_dot_i16x8(for_first[i], first_pair));
            sums[i] = i32x4_add(sums[i], i32x4_dot_i16x8(for_second[i], second_pair));
        }
    }
}

impl Convolve for Simd128 {
    #[inline(always)]
    fn convolve(layer: &mut Layer<Self>) {
        tiles::convolve::<Self, 1, 1>(layer);
    }
}

impl Kernel for Simd128 {
    type Sums = [v128; 4];
    type Floats = [v128; 4];

    #[inline(always)]
    fn zero(self) -> Self::Sums {
        [i32x4_splat(0); 4]
    }

    #[inline(always)]
    fn dot<const N: usize>(self, mut sums: Self::Sums, terms: [(&Bytes, &Chain); N]) -> Self::Sums {
        for (inputs, weights) in terms {
            add_products(&mut sums, inputs, weights);
        }
        sums
    }

    #[inline(always)]
    fn to_floats(self, sums: Self::Sums) -> Self::Floats {
        from_fn(|i| f32x4_convert_i32x4(sums[i]))
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::Floats {
        [f32x4_splat(value); 4]
    }

    #[inline(always)]
    fn load(self, lanes: &Floats) -> Self::Floats {
        // SAFETY: both types are 64 bytes of plain numbers.
        unsafe { transmute::<Floats, [v128; 4]>(*lanes) }
    }

    #[inline(always)]
    fn store(self, lanes: Self::Floats) -> Floats {
        // SAFETY: both types are 64 bytes of plain numbers.
        unsafe { transmute::<[v128; 4], Floats>(lanes) }
    }

    #[inline(always)]
    fn add(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        from_fn(|i| f32x4_add(a[i], b[i]))
    }

    #[inline(always)]
    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        from_fn(|i| f32x4_mul(a[i], b[i]))
    }

    #[inline(always)]
    fn max(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        // This gives its second operand where that is greater, else its first.
        from_fn(|i| f32x4_pmax(b[i], a[i]))
    }

    #[inline(always)]
    fn largest(self, [a, b, c, d]: Self::Floats) -> f32 {
        let four = f32x4_pmax(f32x4_pmax(a, b), f32x4_pmax(c, d));
        let two = f32x4_pmax(four, i32x4_shuffle::<2, 3, 2, 3>(four, four));
        f32x4_extract_lane::<0>(f32x4_pmax(two, i32x4_shuffle::<1, 1, 1, 1>(two, two)))
    }

    #[inline(always)]
    fn round(self, lanes: Self::Floats) -> Bytes {
        // Adding 2^23 leaves the rounded integer in the lowest bits.
        let integer =
            |lanes| v128_and(f32x4_add(lanes, f32x4_splat(8_388_608.0)), u32x4_splat(0xff));
        let [a, b, c, d] = from_fn(|i| integer(lanes[i]));
        let bytes = u8x16_narrow_i16x8(i16x8_narrow_i32x4(a, b), i16x8_narrow_i32x4(c, d));
        // SAFETY: both types are 16 bytes of plain numbers.
        unsafe { transmute::<v128, Bytes>(bytes) }
    }
}
