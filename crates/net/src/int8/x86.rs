//! The AVX-512 VNNI and AVX2 kernels. Intrinsics are unsafe to call where the compiler cannot see
//! that the CPU has them; each kernel's value is made only after that has been detected.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::convolution::{Convolve, Layer};
use super::forward::{Job, forward};
use super::kernel::Kernel;
use super::pair_rows::PairRow;
use super::pairs::{self, PairKernel};
use super::tiles;
use super::vectors::{Aligned, Bytes, Chain, Floats, GROUP, Quad, TILE};

/// They speed up the reading of a position.
fn has_bit_instructions() -> bool {
    is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Avx512> {
        (is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512vnni")
            && has_bit_instructions())
        .then_some(Avx512(()))
    }

    pub fn run(self, job: Job) -> [f32; 3] {
        #[target_feature(enable = "avx512f,avx512vnni,bmi1,bmi2")]
        fn enabled(kernel: Avx512, job: Job) -> [f32; 3] {
            forward(kernel, job)
        }
        // SAFETY: `self` proves the instructions.
        unsafe { enabled(self, job) }
    }
}

impl Convolve for Avx512 {
    #[inline(always)]
    fn convolve(layer: &mut Layer<Self>) {
        tiles::convolve::<Self, 8, 2>(layer);
    }
}

impl Kernel for Avx512 {
    type Sums = __m512i;
    type Floats = __m512;
    const HOLDS_A_TILE: bool = true;

    #[inline(always)]
    fn zero(self) -> __m512i {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm512_setzero_si512() }
    }

    #[inline(always)]
    fn dot<const N: usize>(self, sums: __m512i, terms: [(&Bytes, &Chain); N]) -> __m512i {
        // SAFETY: `self` proves the instructions; the casts are between plain numbers of one size.
        unsafe {
            let mut sums = sums;
            for (inputs, weights) in terms {
                for (&four, &quad) in inputs.as_chunks().0.iter().zip(weights) {
                    let four = _mm512_set1_epi32(i32::from_le_bytes(four));
                    sums = _mm512_dpbusd_epi32(sums, four, transmute::<Quad, __m512i>(quad));
                }
            }
            sums
        }
    }

    #[inline(always)]
    fn to_floats(self, sums: __m512i) -> __m512 {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm512_cvtepi32_ps(sums) }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> __m512 {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm512_set1_ps(value) }
    }

    #[inline(always)]
    fn load(self, lanes: &Floats) -> __m512 {
        // SAFETY: both types are 64 bytes of plain numbers.
        unsafe { transmute::<Floats, __m512>(*lanes) }
    }

    #[inline(always)]
    fn store(self, lanes: __m512) -> Floats {
        // SAFETY: both types are 64 bytes of plain numbers.
        unsafe { transmute::<__m512, Floats>(lanes) }
    }

    #[inline(always)]
    fn add(self, a: __m512, b: __m512) -> __m512 {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm512_add_ps(a, b) }
    }

    #[inline(always)]
    fn mul(self, a: __m512, b: __m512) -> __m512 {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm512_mul_ps(a, b) }
    }

    #[inline(always)]
    fn max(self, a: __m512, b: __m512) -> __m512 {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm512_max_ps(a, b) }
    }

    #[inline(always)]
    fn largest(self, lanes: __m512) -> f32 {
        // SAFETY: `self` proves the instructions.
        unsafe { _mm512_reduce_max_ps(lanes) }
    }

    /// Each step halves the lanes that are left of a row, and so makes room for more rows in a vector.
    #[inline(always)]
    fn largest_of_each(self, [a, b, c, d]: [__m512; TILE]) -> [f32; TILE] {
        // SAFETY: `self` proves the instructions; the cast is between plain numbers of one size.
        unsafe {
            let ab = _mm512_max_ps(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
            let cd = _mm512_max_ps(_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
            let all =
                _mm512_max_ps(_mm512_shuffle_ps::<0x44>(ab, cd), _mm512_shuffle_ps::<0xee>(ab, cd));
            let [low, high] = transmute::<__m512, [__m256; 2]>(all);
            let [low, high] = transmute::<__m256, [__m128; 2]>(_mm256_max_ps(low, high));
            transmute::<__m128, [f32; TILE]>(_mm_max_ps(low, high))
        }
    }

    #[inline(always)]
    fn round(self, lanes: __m512) -> Bytes {
        // SAFETY: `self` proves the instructions; the casts are between plain numbers of one size.
        unsafe { transmute::<__m128i, Bytes>(_mm512_cvtepi32_epi8(_mm512_cvtps_epi32(lanes))) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Avx2> {
        (is_x86_feature_detected!("avx2") && has_bit_instructions()).then_some(Avx2(()))
    }

    pub fn run(self, job: Job) -> [f32; 3] {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn enabled(kernel: Avx2, job: Job) -> [f32; 3] {
            forward(kernel, job)
        }
        // SAFETY: `self` proves the instructions.
        unsafe { enabled(self, job) }
    }

    /// Adds in 16 bits, two lanes for each output. The weights are scaled so that a kernel row fits.
    #[inline(always)]
    fn add_products(
        self,
        mut short: [__m256i; 2],
        inputs: &Bytes,
        weights: &Chain,
    ) -> [__m256i; 2] {
        // SAFETY: `self` proves the instructions; the casts are between plain numbers of one size.
        unsafe {
            for (&four, &quad) in inputs.as_chunks().0.iter().zip(weights) {
                let four = _mm256_set1_epi32(i32::from_le_bytes(four));
                let [low, high] = transmute::<Quad, [__m256i; 2]>(quad);
                short[0] = _mm256_add_epi16(short[0], _mm256_maddubs_epi16(four, low));
                short[1] = _mm256_add_epi16(short[1], _mm256_maddubs_epi16(four, high));
            }
            short
        }
    }

    #[inline(always)]
    fn add_widened(self, sums: [__m256i; 2], short: [__m256i; 2]) -> [__m256i; 2] {
        // SAFETY: `self` proves the instructions.
        unsafe {
            let ones = _mm256_set1_epi16(1);
            [
                _mm256_add_epi32(sums[0], _mm256_madd_epi16(short[0], ones)),
                _mm256_add_epi32(sums[1], _mm256_madd_epi16(short[1], ones)),
            ]
        }
    }
}

impl PairKernel for Avx2 {
    /// The parts may wrap around in 16 bits, since each cell's total does not.
    #[inline(always)]
    fn dot_pair(
        self,
        sums: [Self::Sums; 2],
        inputs: &[Bytes; 4],
        row: &PairRow,
    ) -> [Self::Sums; 2] {
        // SAFETY: `self` proves the instructions; the casts are between plain numbers of one size.
        unsafe {
            let [mut left, mut right] =
                transmute::<[Aligned<[i16; 2 * GROUP]>; 2], [[__m256i; 2]; 2]>(row.starts);
            left = self.add_products(left, &inputs[0], &row.chains[0]);
            right = self.add_products(right, &inputs[3], &row.chains[3]);
            let same = self.add_products(self.zero(), &inputs[1], &row.chains[1]);
            let opposite = self.add_products(self.zero(), &inputs[2], &row.chains[2]);
            for half in 0..2 {
                left[half] =
                    _mm256_add_epi16(left[half], _mm256_add_epi16(same[half], opposite[half]));
                right[half] =
                    _mm256_add_epi16(right[half], _mm256_sub_epi16(same[half], opposite[half]));
            }
            [self.add_widened(sums[0], left), self.add_widened(sums[1], right)]
        }
    }
}

impl Convolve for Avx2 {
    #[inline(always)]
    fn convolve(layer: &mut Layer<Self>) {
        if layer.weights.pair_rows.is_empty() {
            // A kernel row's 16-bit sums take the registers, so weights come straight from memory.
            tiles::convolve::<Self, 1, 2>(layer);
        } else {
            pairs::convolve(layer);
        }
    }
}

impl Kernel for Avx2 {
    type Sums = [__m256i; 2];
    type Floats = [__m256; 2];

    #[inline(always)]
    fn zero(self) -> Self::Sums {
        // SAFETY: `self` proves the instructions.
        unsafe { [_mm256_setzero_si256(); 2] }
    }

    #[inline(always)]
    fn dot<const N: usize>(self, sums: Self::Sums, terms: [(&Bytes, &Chain); N]) -> Self::Sums {
        let mut short = self.zero();
        for (inputs, weights) in terms {
            short = self.add_products(short, inputs, weights);
        }
        self.add_widened(sums, short)
    }

    #[inline(always)]
    fn to_floats(self, sums: Self::Sums) -> Self::Floats {
        // SAFETY: `self` proves the instructions.
        unsafe { [_mm256_cvtepi32_ps(sums[0]), _mm256_cvtepi32_ps(sums[1])] }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::Floats {
        // SAFETY: `self` proves the instructions.
        unsafe { [_mm256_set1_ps(value); 2] }
    }

    #[inline(always)]
    fn load(self, lanes: &Floats) -> Self::Floats {
        // SAFETY: both types are 64 bytes of plain numbers.
        unsafe { transmute::<Floats, [__m256; 2]>(*lanes) }
    }

    #[inline(always)]
    fn store(self, lanes: Self::Floats) -> Floats {
        // SAFETY: both types are 64 bytes of plain numbers.
        unsafe { transmute::<[__m256; 2], Floats>(lanes) }
    }

    #[inline(always)]
    fn add(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        // SAFETY: `self` proves the instructions.
        unsafe { [_mm256_add_ps(a[0], b[0]), _mm256_add_ps(a[1], b[1])] }
    }

    #[inline(always)]
    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        // SAFETY: `self` proves the instructions.
        unsafe { [_mm256_mul_ps(a[0], b[0]), _mm256_mul_ps(a[1], b[1])] }
    }

    #[inline(always)]
    fn max(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        // SAFETY: `self` proves the instructions.
        unsafe { [_mm256_max_ps(a[0], b[0]), _mm256_max_ps(a[1], b[1])] }
    }

    #[inline(always)]
    fn largest(self, lanes: Self::Floats) -> f32 {
        // SAFETY: `self` proves the instructions.
        unsafe {
            let eight = _mm256_max_ps(lanes[0], lanes[1]);
            let four = _mm_max_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
            let two = _mm_max_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)))
        }
    }

    #[inline(always)]
    fn round(self, lanes: Self::Floats) -> Bytes {
        // SAFETY: `self` proves the instructions; the casts are between plain numbers of one size.
        unsafe {
            let words =
                _mm256_packs_epi32(_mm256_cvtps_epi32(lanes[0]), _mm256_cvtps_epi32(lanes[1]));
            // Packing interleaves the halves; this puts the lanes back in order.
            let words = _mm256_permute4x64_epi64::<0b11_01_10_00>(words);
            let bytes = _mm_packus_epi16(
                _mm256_castsi256_si128(words),
                _mm256_extracti128_si256::<1>(words),
            );
            transmute::<__m128i, Bytes>(bytes)
        }
    }
}
