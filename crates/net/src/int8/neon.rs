//! The NEON kernels, for 64-bit ARM. Every such CPU has NEON; a kernel with the dot-product
//! instructions is made only after they have been detected.
#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::array::from_fn;
use std::mem::transmute;

use super::convolution::{Convolve, Layer};
use super::forward::{Job, forward};
use super::kernel::Kernel;
use super::tiles;
use super::vectors::{Bytes, Chain, Floats, Quad};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Neon<const HAS_DOT: bool>(());

impl Neon<false> {
    pub const PLAIN: Self = Neon(());

    pub fn run(self, job: Job) -> [f32; 3] {
        forward(self, job)
    }
}

impl Neon<true> {
    pub fn detect() -> Option<Self> {
        is_aarch64_feature_detected!("dotprod").then_some(Neon(()))
    }

    pub fn run(self, job: Job) -> [f32; 3] {
        #[target_feature(enable = "dotprod")]
        fn enabled(kernel: Neon<true>, job: Job) -> [f32; 3] {
            forward(kernel, job)
        }
        // SAFETY: `self` proves the instructions.
        unsafe { enabled(self, job) }
    }
}

/// Adds to each lane its four weights times the four inputs at `QUAD`. The intrinsic for this is
/// not yet in stable Rust.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot<const QUAD: usize>(
    mut sums: int32x4_t,
    weights: int8x16_t,
    inputs: int8x16_t,
) -> int32x4_t {
    // SAFETY: the instruction is enabled here, and touches only these registers.
    unsafe {
        asm!(
            "sdot {sums:v}.4s, {weights:v}.16b, {inputs:v}.4b[{quad}]",
            sums = inout(vreg) sums,
            weights = in(vreg) weights,
            inputs = in(vreg) inputs,
            quad = const QUAD,
            options(pure, nomem, nostack),
        );
    }
    sums
}

#[inline]
#[target_feature(enable = "dotprod")]
fn add_dot_products(sums: [int32x4_t; 4], inputs: &Bytes, weights: &Chain) -> [int32x4_t; 4] {
    // SAFETY: the casts are between plain numbers of one size. Inputs below 128 are the same signed.
    let (inputs, weights) = unsafe {
        (transmute::<Bytes, int8x16_t>(*inputs), transmute::<Chain, [[int8x16_t; 4]; 4]>(*weights))
    };
    let mut sums = sums;
    for (part, sum) in sums.iter_mut().enumerate() {
        *sum = sdot::<0>(*sum, weights[0][part], inputs);
        *sum = sdot::<1>(*sum, weights[1][part], inputs);
        *sum = sdot::<2>(*sum, weights[2][part], inputs);
        *sum = sdot::<3>(*sum, weights[3][part], inputs);
    }
    sums
}

/// Adds in 16 bits, four lanes for each output. The weights are scaled so that a kernel row fits.
#[inline(always)]
fn add_products(short: &mut [int16x8_t; 8], inputs: &Bytes, weights: &Chain) {
    // SAFETY: every such CPU has NEON; the casts are between plain numbers of one size.
    unsafe {
        for (&four, &quad) in inputs.as_chunks().0.iter().zip(weights) {
            let four = vreinterpret_s8_s32(vdup_n_s32(i32::from_le_bytes(four)));
            for (sum, weights) in short.iter_mut().zip(transmute::<Quad, [int8x8_t; 8]>(quad)) {
                *sum = vmlal_s8(*sum, weights, four);
            }
        }
    }
}

impl<const HAS_DOT: bool> Convolve for Neon<HAS_DOT> {
    #[inline(always)]
    fn convolve(layer: &mut Layer<Self>) {
        tiles::convolve::<Self, 3, 1>(layer);
    }
}

impl<const HAS_DOT: bool> Kernel for Neon<HAS_DOT> {
    type Sums = [int32x4_t; 4];
    type Floats = [float32x4_t; 4];

    #[inline(always)]
    fn zero(self) -> Self::Sums {
        // SAFETY: every such CPU has NEON.
        unsafe { [vdupq_n_s32(0); 4] }
    }

    #[inline(always)]
    fn dot<const N: usize>(self, mut sums: Self::Sums, terms: [(&Bytes, &Chain); N]) -> Self::Sums {
        // SAFETY: `self` proves the instructions.
        unsafe {
            if HAS_DOT {
                for (inputs, weights) in terms {
                    sums = add_dot_products(sums, inputs, weights);
                }
                return sums;
            }
            let mut short = [vdupq_n_s16(0); 8];
            for (inputs, weights) in terms {
                add_products(&mut short, inputs, weights);
            }
            from_fn(|i| {
                let totals = vpaddq_s32(vpaddlq_s16(short[2 * i]), vpaddlq_s16(short[2 * i + 1]));
                vaddq_s32(sums[i], totals)
            })
        }
    }

    #[inline(always)]
    fn to_floats(self, sums: Self::Sums) -> Self::Floats {
        // SAFETY: every such CPU has NEON.
        unsafe { from_fn(|i| vcvtq_f32_s32(sums[i])) }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::Floats {
        // SAFETY: every such CPU has NEON.
        unsafe { [vdupq_n_f32(value); 4] }
    }

    #[inline(always)]
    fn load(self, lanes: &Floats) -> Self::Floats {
        // SAFETY: both types are 64 bytes of plain numbers.
        unsafe { transmute::<Floats, [float32x4_t; 4]>(*lanes) }
    }

    #[inline(always)]
    fn store(self, lanes: Self::Floats) -> Floats {
        // SAFETY: both types are 64 bytes of plain numbers.
        unsafe { transmute::<[float32x4_t; 4], Floats>(lanes) }
    }

    #[inline(always)]
    fn add(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        // SAFETY: every such CPU has NEON.
        unsafe { from_fn(|i| vaddq_f32(a[i], b[i])) }
    }

    #[inline(always)]
    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        // SAFETY: every such CPU has NEON.
        unsafe { from_fn(|i| vmulq_f32(a[i], b[i])) }
    }

    #[inline(always)]
    fn max(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        // SAFETY: every such CPU has NEON.
        unsafe { from_fn(|i| vmaxnmq_f32(a[i], b[i])) }
    }

    #[inline(always)]
    fn largest(self, [a, b, c, d]: Self::Floats) -> f32 {
        // SAFETY: every such CPU has NEON.
        unsafe { vmaxvq_f32(vmaxq_f32(vmaxq_f32(a, b), vmaxq_f32(c, d))) }
    }

    #[inline(always)]
    fn round(self, lanes: Self::Floats) -> Bytes {
        // SAFETY: every such CPU has NEON; the cast is between plain numbers of one size.
        unsafe {
            let [a, b, c, d] = from_fn(|i| vmovn_u32(vcvtnq_u32_f32(lanes[i])));
            let halves = [vmovn_u16(vcombine_u16(a, b)), vmovn_u16(vcombine_u16(c, d))];
            transmute::<uint8x16_t, Bytes>(vcombine_u8(halves[0], halves[1]))
        }
    }
}
